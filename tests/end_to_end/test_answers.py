"""Answers from the whole product, on each device, against the plain loop."""

import re
from pathlib import Path

import numpy as np
import plain
import pytest
from harness import ENDLESS, EXAMPLES, write_problem

DISC = EXAMPLES / "rotating-disc.txtpb"
DISC_REFERENCE = EXAMPLES / "references/example-rotating-disc/ink.npy"
TOLERANCES = {"FLOAT32": 1e-4, "FLOAT64": 1e-12}


def test_the_shipped_reference_is_the_plain_loops_answer():
    reference = np.load(DISC_REFERENCE)
    assert plain.max_rel_error(reference, plain.rotating_disc()) < 1e-12
    assert plain.max_rel_error(reference, plain.rotating_disc(steps=0)) == pytest.approx(0.057, abs=0.001)


def test_the_quickstart_example_passes_in_every_format(daemon_on_device, device):
    simctl = daemon_on_device.simctl
    summary = simctl("submit", DISC, "--out", "text").stdout
    assert float(re.search(r"^CHECK OK \(max rel error = (.*)\)$", summary, re.MULTILINE)[1]) < 1e-4
    assert re.search(rf"device +{device} .*\n +time .*\n +speed +[\d.]+ [kMGT] updates/s\n +results +text/", summary)
    for name in ["disc.pb", "disc.json"]:
        simctl("convert", DISC, name)
        assert simctl.json("submit", name, "--out", "other", "--force")["verdict"] == "PASSED"
        assert Path("other/ink.npy").read_bytes() == Path("text/ink.npy").read_bytes()


def test_the_other_example_keeps_its_symmetry(daemon_on_device):
    job = daemon_on_device.simctl.json("submit", EXAMPLES / "vortices.txtpb", "--out", "out")
    assert (job["state"], job["snapshot_count"], job["warnings"]) == ("SUCCEEDED", 3, [])
    ink = np.load("out/ink.npy")
    assert plain.max_rel_error(ink, -ink[::-1, ::-1]) < 1e-3
    x, y = plain.centres(768, 768, 1 / 768, 1 / 768)
    assert plain.max_rel_error(ink, np.sin(8 * np.pi * (x + y))) > 1


@pytest.mark.parametrize("precision", TOLERANCES)
def test_files_of_awkward_size(daemon_on_device, precision):
    random = np.random.default_rng(1)
    for nx, ny in [(5, 5), (131, 67), (1030, 517)]:
        ink, u, v = random.uniform(-1, 1, (3, ny, nx))
        for name, values in {"ink": ink, "u": 3 * u, "v": 7 * v}.items():
            np.save(name, values)
        problem = write_problem(
            cells=f"[{nx}, {ny}]",
            grid="spacing: [0.3, 0.7]",
            time="step: 0.1 steps: 20",
            more=f"precision: {precision}",
            **{name: f'file: "{name}.npy"' for name in ["ink", "u", "v"]},
        )
        daemon_on_device.simctl("submit", problem, "--out", "out", "--force")
        answer = np.load("out/ink.npy")
        assert answer.dtype == precision.lower()
        assert plain.max_rel_error(answer, plain.advect(ink, u, v, 20)) < TOLERANCES[precision]


@pytest.mark.parametrize("precision", TOLERANCES)
def test_a_measured_flow(daemon_on_device, outside_data, precision):
    files = {name: outside_data / f"piv/{name}.npy" for name in "uv"}
    problem = write_problem(
        cells="[50, 64]",
        grid="spacing: [48, 32]",
        time="step: 0.1 end: 10",
        ink='formula: "sin(x/150)^2"',
        **{name: f'file: "{path}"' for name, path in files.items()},
    )
    daemon_on_device.simctl("submit", problem, "--set", f"precision={precision}", "--out", "out")
    x, _ = plain.centres(50, 64, 48, 32)
    u, v = (np.load(path).astype(float) for path in files.values())
    expected = plain.advect(np.sin(x / 150) ** 2, u * 0.1 / 48, v * 0.1 / 32, 100)
    assert plain.max_rel_error(np.load("out/ink.npy"), expected) < TOLERANCES[precision]


def test_rough_velocities_warn_and_then_blow_up(daemon_on_device):
    simctl = daemon_on_device.simctl
    rough = 'formula: "2*uniform() - 1"'
    problem = write_problem(
        cells="[60, 60]", grid="spacing: [1, 1]", time="step: 1 steps: 200", ink=rough, u=rough, v=rough
    )
    assert re.search("Warning: .* far outside its first range", simctl("submit", problem).stderr)
    error = simctl.json("submit", problem, "--set", "time.steps=100000", status=3)["error"]
    assert error["reason"] == "BLOW_UP"
    assert re.match(r"ink is not finite at index \(\d+, \d+\) by step \d+", error["message"])


def test_refusals_by_the_device(daemon_on_device, device):
    simctl = daemon_on_device.simctl
    message = simctl.refusal("submit", write_problem(cells="[1200, 600]", v="constant: 0", u="constant: 0.1"))
    assert re.search(
        r"problem.txtpb: time.step: .* Courant number of 1.2, .* largest valid step is 0.00833333$", message
    )
    message = simctl.refusal(
        "submit", write_problem(**ENDLESS | {"cells": "[600, 600]"}, ink='formula: "log(x - 0.5)"')
    )
    assert re.search(r"problem.txtpb: advection.ink.*: NaN at index \(0, 0\), where x = 0.00083", message)
    message = simctl.refusal("submit", write_problem(cells="[1000000, 1000000]"))
    assert re.search(
        rf"problem.txtpb: grid.cells: .* {device} .* 16000000000000 bytes .* \d+ bytes .* available", message
    )
    assert [job["attempts"] for job in simctl.json("list")["jobs"]] == [1, 1]
    assert not list(Path().glob("problem-*"))
