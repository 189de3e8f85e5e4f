"""Phase-field jobs as a user meets them."""

from pathlib import Path

import numpy as np
import pytest
from harness import EXAMPLES, read_series, settings
from PIL import Image

SPINODAL = EXAMPLES / "pfhub-1a.txtpb"
SMALL = ["--no-check", *settings("grid.cells=[40,36]", "grid.length=[60,54]", "time.end=20")]


@pytest.mark.parametrize("cells", [[31], [13, 10], [7, 6, 5], [65, 33], [64, 5, 9]])
def test_files_give_what_a_plain_loop_gives(daemon_on_device, cells):
    shape = cells[::-1]
    random = np.random.default_rng(1)
    u, v, source = random.uniform(-1, 1, (3, *shape))
    for name, values in {"u": u, "v": v, "source": source, "mobility": np.full(shape, 2)}.items():
        np.save(name, values)
    Path("problem.txtpb").write_text(f"""
        grid {{ cells: {cells} spacing: {[1] * len(cells)} periodic: {[True] * len(cells)} }}
        time {{ step: 0.05 steps: 10 }}
        phase_field {{
          free_energy: "u^4/4 + u*v"
          field {{ name: "u" conserved: true kappa {{ constant: 1 }} initial {{ file: "u.npy" }}
                   source {{ file: "source.npy" }} }}
          field {{ name: "v" mobility {{ file: "mobility.npy" }} linear_term: "1 + k2^2" initial {{ file: "v.npy" }} }}
        }}""")
    job = daemon_on_device.simctl.json("submit", "problem.txtpb", "--out", "out")

    fft, ifft = np.fft.fftn, lambda modes: np.fft.ifftn(modes).real
    k2 = sum(k**2 for k in np.meshgrid(*(2 * np.pi * np.fft.fftfreq(n) for n in shape), indexing="ij"))
    for _ in range(10):
        u, v = (
            ifft((fft(u + 0.05 * source) - 0.05 * k2 * fft(u**3 + v)) / (1 + 0.05 * k2**2)),
            ifft(fft(v - 0.1 * u) / (1 + 0.1 * (1 + k2**2))),
        )
    energy = np.sum(u**4 / 4 + u * v + u * ifft(k2 * fft(u)) / 2 + v * ifft((1 + k2**2) * fft(v)) / 2)
    np.testing.assert_allclose(np.load("out/u.npy"), u, atol=1e-13)
    np.testing.assert_allclose(np.load("out/v.npy"), v, atol=1e-13)
    expected = {"step": 10, "time": 0.5, "free_energy": energy}
    for name, field in {"u": u, "v": v}.items():
        expected |= {f"mean_{name}": field.mean(), f"min_{name}": field.min(), f"max_{name}": field.max()}
    series = read_series("out/series.csv")
    assert list(series.dtype.names) == list(expected)
    assert list(series[-1]) == pytest.approx(list(expected.values()), rel=1e-12, abs=1e-12)
    assert job["metrics"]["free_energy"] == series["free_energy"][-1]
    assert len(Image.open("out/v.png").getcolors()) > 1


def test_adaptive_output_lands_on_its_times_and_leaves_the_answer_alone(daemon_on_device):
    simctl = daemon_on_device.simctl
    adaptive = [SPINODAL, *SMALL, *settings("time.tolerance=1e-4", "time.end=200", "phase_field.scheme=ETDRK2")]
    plain = simctl.json("submit", *adaptive, "--out", "plain", "--set", "output={}")
    output = "output={series_times:[0.25,3] snapshot_log{start:1 per_decade:1}}"
    assert simctl.json("submit", *adaptive, "--out", "out", "--set", output)["key"] == plain["key"]
    assert list(read_series("out/series.csv")["time"]) == [0, 0.25, 3, 200]
    index = read_series("out/snapshots/index.csv")
    assert list(index["time"]) == [1, 10, 100]
    assert np.load(f"out/snapshots/c_{int(index['step'][-1]):09}.npy").shape == (36, 40)
    assert Path("out/c.npy").read_bytes() == Path("plain/c.npy").read_bytes()


def test_a_blow_up_keeps_the_output_so_far(daemon_on_device):
    changes = settings("time={step:50 steps:1000}", "output={series_every:1 snapshot_every:1}")
    done = daemon_on_device.simctl("submit", SPINODAL, *SMALL, *changes, "--out", "out", status=3)
    assert "Warning: the free energy rose" in done.stderr
    series = read_series("out/series.csv")
    assert f"by step {len(series)}, time {50 * len(series)}; shorten time.step" in done.stderr
    assert " c " in done.stderr.splitlines()[-1]
    assert len(list(Path("out/snapshots").glob("c_*.npy"))) == len(series) > 2


def test_a_sweep_compiles_once(daemon_on_device, device):
    jobs = [
        daemon_on_device.simctl.json("submit", SPINODAL, *SMALL, "--set", change)
        for change in ["parameters.rho=5", "parameters.rho=4", "phase_field.field.c.kappa.constant=3"]
    ]
    assert [job["metrics"]["kernels_compiled"] > 0 for job in jobs] == [device == "GPU", False, False]
    assert len({job["metrics"]["free_energy"] for job in jobs}) == 3


def test_a_seed_gives_the_same_bits_after_a_restart(daemon_on_device):
    noisy = [SPINODAL, *SMALL, "--set", "phase_field.field.c.noise.constant=1e-5"]
    first = daemon_on_device.simctl.json("submit", *noisy)
    daemon_on_device.stop()
    daemon_on_device.start()
    assert daemon_on_device.simctl.json("submit", *noisy)["fields"] == first["fields"]
    assert daemon_on_device.simctl.json("submit", *noisy, "--set", "seed=1")["fields"] != first["fields"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("phase_field.free_energy=rho*eta^2", 'unknown name "eta"'),
        ("phase_field.field.c.mobility.formula=c - 0.5", "c.mobility: may not be negative"),
        ("phase_field.field.c.kappa.constant=-2", "ill-posed"),
    ],
)
def test_refusals_are_the_same_from_validate_and_from_a_large_job(daemon_on_device, change, cause):
    for command in ["validate", "submit"]:
        changes = settings(change, "grid.cells=[600,600]", "check.skip=true")
        assert cause in daemon_on_device.simctl.refusal(command, SPINODAL, *changes)


def test_finite_differences_take_a_mask_and_a_wall_from_files(daemon_on_device):
    inside = np.ones((4, 6), dtype=bool)
    inside[2] = False
    np.save("inside", inside)
    np.save("wall", [1.0, 1.0, 9.0, 4.0])
    Path("strips.txtpb").write_text("""
        grid { cells: [6, 4] spacing: [1, 1] } time { step: 1 end: 400 }
        phase_field { discretization: FINITE_DIFFERENCE mask { file: "inside.npy" }
          field { name: "u" kappa { constant: 1 } initial { constant: -1 }
                  boundary { on: "x_low" value { file: "wall.npy" } } } }""")
    simctl = daemon_on_device.simctl
    assert "the largest valid step is 0.25" in simctl.refusal("submit", "strips.txtpb")
    job = simctl.json("submit", "strips.txtpb", "--out", "out", "--set", "time.step=0.25")
    np.testing.assert_allclose(np.load("out/u.npy"), np.repeat([[1], [1], [-1], [4]], 6, axis=1), atol=1e-9)
    assert job["metrics"]["mean_u"] == pytest.approx(2)
