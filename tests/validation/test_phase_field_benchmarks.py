"""PFHub's benchmarks and a crystal's lattice, through the whole product, against published results."""

from itertools import pairwise

import numpy as np
import pytest
from harness import EXAMPLES, read_series, settings

long = pytest.mark.long
BY_DIFFERENCES = ["phase_field.discretization=FINITE_DIFFERENCE", "time.step=0.0025", "output.series_every=400"]


@pytest.fixture
def run(daemon_on_device):
    """Runs an example with changes, into out/, and returns the job."""

    def run_example(name, *changes):
        return daemon_on_device.simctl.json(
            "submit", EXAMPLES / f"{name}.txtpb", "--out", "out", "--force", "--no-check", *settings(*changes)
        )

    return run_example


def energy_at(times, path="out/series.csv"):
    series = read_series(path)
    return np.interp(times, series["time"], series["free_energy"])


def expect_near(times, expected, tolerances):
    energies = energy_at(times)
    print(f"F at {times}: {energies}, off by {np.round(100 * (energies / expected - 1), 3)}%")
    assert np.all(np.abs(energies / expected - 1) <= tolerances)


def expect_the_gates_of_1a():
    expect_near([1, 10, 100, 1000], np.array([318.86, 298, 136.7, 85.3]), [0.05 / 318.86, 0.01, 0.01, 0.02])


@pytest.mark.parametrize(
    "changes",
    [
        [],
        pytest.param(["precision=FLOAT32"], marks=long),
        pytest.param(["grid.cells=[251,257]"], marks=long),
        pytest.param(["phase_field.scheme=ETDRK2"], marks=long),
        pytest.param(["phase_field.scheme=ETDRK4"], marks=long),
    ],
    ids=str,
)
def test_1a(run, changes):
    assert run("pfhub-1a", *changes)["warnings"] == []
    expect_the_gates_of_1a()


@pytest.mark.long
def test_1a_on_the_grid_of_meumapps(run, outside_data):
    run("pfhub-1a", "grid.cells=[128,128]", "grid.origin=[-0.78125,-0.78125]")
    times = [100, 200, 500, 1000]
    expect_near(times, energy_at(times, outside_data / "pfhub/1a_meumapps_fft.csv"), 0.001)


@long
@pytest.mark.parametrize("precision", ["FLOAT64", "FLOAT32"])
def test_1a_to_a_million(run, precision):
    job = run("pfhub-1a-coarsening", f"precision={precision}")
    print(job["progress"]["step"], "steps in", job["timings"], "to", job["metrics"])
    assert job["warnings"] == []
    expect_the_gates_of_1a()
    assert 30 <= energy_at(1e4) <= 43
    # One stripe, with two flat interfaces, is the state of least energy. MEUMAPPS and MEMPHIS end in a disc.
    assert 2 * 200 * 0.047703 - 1e-3 < job["metrics"]["free_energy"] < 24.1


@long
@pytest.mark.parametrize("changes", [[], BY_DIFFERENCES, [*BY_DIFFERENCES, "precision=FLOAT32"]], ids=str)
def test_1b(run, outside_data, changes):
    assert run("pfhub-1b", *changes)["warnings"] == []
    drift = np.ptp(read_series("out/series.csv")["mean_c"])
    print("the mean drifts by", drift)
    assert drift < (1e-8 if "precision=FLOAT32" in changes else 1e-13)
    times = [10, 100, 1000]
    expect_near(times, energy_at(times, outside_data / "pfhub/1b_memphis.csv"), [0.01, 0.02, 0.03])


@long
def test_2a(run, outside_data):
    assert run("pfhub-2a")["warnings"] == []
    times = [1, 10, 100]
    expect_near(times, energy_at(times, outside_data / "pfhub/2a_moose_jokisaari.csv"), [0.01, 0.05, 0.1])


def test_2a_warns_of_a_step_that_diverges_before_any_nan(run):
    job = run("pfhub-2a", "time={step:0.025 steps:2}")
    assert job["state"] == "SUCCEEDED"
    assert ["the free energy rose" in warning for warning in job["warnings"]] == [True]


def l2_norm(field):
    return np.sqrt(0.5 * np.mean(field**2))


def test_7a(run):
    run("pfhub-7a")
    x, y = np.meshgrid((np.arange(160) + 0.5) / 160, (np.arange(80) + 0.5) / 160)
    middle = 0.25 + 0.0075 * 8 * np.sin(8 * np.pi * x) + 0.03 * np.sin(22 * np.pi * x + 0.0625 * np.pi * 8)
    error = l2_norm(np.load("out/eta.npy") - (1 - np.tanh((y - middle) / np.sqrt(0.0008))) / 2)
    print("L2 error:", error)
    assert error < 1e-4


@pytest.mark.parametrize(("scheme", "least"), [("SEMI_IMPLICIT", 0.9), ("ETDRK2", 1.8), ("ETDRK4", 3.5)])
def test_7a_orders(run, scheme, least):
    answers = []
    for step in [0.025, 0.0125, 0.00625]:
        run("pfhub-7a", "grid.cells=[128,64]", f"phase_field.scheme={scheme}", f"time.step={step}")
        answers.append(np.load("out/eta.npy"))
    coarse, fine = (l2_norm(a - b) for a, b in pairwise(answers))
    print("order:", np.log2(coarse / fine))
    assert np.log2(coarse / fine) >= least


def lattice_constant(psi, spacing):
    """Of a hexagonal crystal, from the mean wavenumber of the first ring in its spectrum."""
    power = np.abs(np.fft.fft2(psi - psi.mean())) ** 2
    k = np.hypot(*np.meshgrid(*(2 * np.pi * np.fft.fftfreq(n, spacing) for n in psi.shape)))
    ring = abs(k - 1) < 0.3
    return 4 * np.pi / np.sqrt(3) / np.average(k[ring], weights=power[ring])


@long
@pytest.mark.parametrize("precision", ["FLOAT64", "FLOAT32"])
def test_a_crystal_from_noise_has_its_lattice_constant(run, precision):
    start = "phase_field.field.psi.initial.formula=-0.25 + 0.05*normal()"
    job = run("crystal-seeds", "grid.cells=[512,512]", "time.end=2000", start, f"precision={precision}")
    psi = np.load("out/psi.npy")
    print("lattice constant:", lattice_constant(psi, 0.785398))
    assert job["warnings"] == []
    assert lattice_constant(psi, 0.785398) == pytest.approx(7.26, abs=0.02)
    # Stripes or squares of that wavenumber would have another number of peaks.
    neighbours = [np.roll(psi, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j]
    peaks = np.sum((psi > np.max(neighbours, axis=0)) & (psi > 0))
    assert peaks * np.sqrt(3) / 2 * 7.26**2 == pytest.approx((512 * 0.785398) ** 2, rel=0.03)
