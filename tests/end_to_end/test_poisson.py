"""Poisson jobs, and flows that need them, as a user meets them."""

from pathlib import Path

import numpy as np
import plain_poisson
import pytest
from harness import EXAMPLES, read_series, read_until, settings

CONDUCTION = [EXAMPLES / "conduction.txtpb", "--no-check", "--out", "out"]
LABELLED = """
    grid { cells: [3, 2] spacing: [1, 1] }
    poisson {
      coefficient { file: "labels.npy" map { key: -1 value: 2 } map { key: 85 value: 8 } }
      boundary { on: "x_low" value { constant: 1 } }
      boundary { on: "x_high" value { constant: 0 } }
    }"""


@pytest.mark.parametrize("cells", [[37, 23], [11, 7, 13]])
def test_files_give_what_a_sparse_solve_gives(daemon_on_device, cells):
    shape, spacing = cells[::-1], [0.5, 0.7, 0.3][: len(cells)]
    random = np.random.default_rng(2)
    a, c, source = 100 ** random.random(shape), random.random(shape), random.normal(size=shape)
    value, flux = (random.normal(size=plain_poisson.side_of(a, side).shape) for side in ("x_high", "y_low"))
    for name, values in {"a": a, "c": c, "source": source, "value": value, "flux": flux}.items():
        np.save(name, values)
    Path("problem.txtpb").write_text(f"""
        grid {{ cells: {cells} spacing: {spacing} }}
        poisson {{
          coefficient {{ file: "a.npy" }} absorption {{ file: "c.npy" }} source {{ file: "source.npy" }}
          boundary {{ on: "x_high" value {{ file: "value.npy" }} }}
          boundary {{ on: "y_low" flux {{ file: "flux.npy" }} }}
          tolerance: 1e-11
        }}""")
    job = daemon_on_device.simctl.json("submit", "problem.txtpb", "--out", "out")

    phi, terms = np.load("out/phi.npy"), {"fluxes": {"y_low": flux}, "source": source, "absorption": c}
    np.testing.assert_allclose(phi, plain_poisson.solve(a, spacing, {"x_high": value}, **terms), atol=1e-8)
    matrix, b, _ = plain_poisson.assemble(a, spacing, {"x_high": value}, **terms)
    residual = np.linalg.norm(b - matrix @ phi.ravel()) / np.linalg.norm(b)
    assert job["metrics"]["relative_residual"] == pytest.approx(residual, rel=1e-2, abs=0)
    assert job["metrics"]["flux_x_high"] + job["metrics"]["flux_y_low"] == pytest.approx(
        np.sum(source + c * phi) * np.prod(spacing), rel=1e-7
    )


def test_the_report_says_how_it_was_solved(simctl):
    report = simctl("submit", *CONDUCTION).stdout
    assert all(word in report for word in ["MULTIGRID", "iterations", "to set up", "conductivity"])
    series = read_series("out/series.csv")
    assert list(series["step"]) == list(range(len(series)))
    assert series["relative_residual"][-1] <= 1e-8 < series["relative_residual"][-2]


def test_the_residual_streams_as_progress(simctl):
    slow = settings("grid.cells=[2000,2000]", "poisson.coefficient.constant=1", "poisson.method=additive_correction")
    assert "residual" in read_until(simctl.start("submit", *CONDUCTION, *slow).stderr, "iteration")


@pytest.mark.parametrize(
    ("change", "reason"), [("poisson.max_iterations=2", "ITERATION_LIMIT"), ("poisson.tolerance=1e-18", "STAGNATED")]
)
def test_a_failed_solve_keeps_its_history_and_last_iterate(daemon_on_device, change, reason):
    job = daemon_on_device.simctl.json("submit", *CONDUCTION, "--set", change, status=3)
    assert (job["state"], job["error"]["reason"]) == ("FAILED", reason)
    assert len(read_series("out/series.csv")) == job["metrics"]["iterations"] + 1
    expected = np.load(EXAMPLES / "references/example-conduction/phi.npy")
    np.testing.assert_allclose(np.load("out/phi.npy"), expected, atol=0.1)


def test_float32_only_rounds_the_result(simctl):
    job = simctl.json("submit", EXAMPLES / "conduction.txtpb", "--out", "out", "--set", "precision=FLOAT32")
    assert np.load("out/phi.npy").dtype == np.float32
    assert job["check"]["max_rel_error"] < 1e-6
    too_large = settings("precision=FLOAT32", "poisson.boundary.x_low.value.constant=1e60")
    assert "use precision: FLOAT64" in simctl("submit", *CONDUCTION, "--force", *too_large, status=3).stderr


def test_a_map_turns_labels_into_values_in_every_format(simctl):
    np.save("labels", np.array([[-1, 85, 85]] * 2, np.int8))
    Path("problem.txtpb").write_text(LABELLED)
    keys = set()
    for name in "problem.txtpb", "copy.json", "copy.pb":
        if name != "problem.txtpb":
            simctl("convert", "problem.txtpb", name)
        job = simctl.json("submit", name)
        assert job["metrics"]["effective_conductivity"] == pytest.approx(3 / (1 / 2 + 2 / 8))
        keys.add(job["key"])
    changed = simctl.json("submit", "problem.txtpb", "--set", "poisson.coefficient.map.85=2")
    assert changed["metrics"]["effective_conductivity"] == pytest.approx(2)
    assert len(keys) == 1
    assert changed["key"] not in keys


def test_a_map_must_have_each_label_once(simctl):
    np.save("labels", np.array([[-1, 85, 85], [85, 170, 85]], np.int16))
    Path("problem.txtpb").write_text(LABELLED)
    message = simctl.refusal("submit", "problem.txtpb")
    assert "poisson.coefficient (labels.npy): the map has no value for the label 170 at index (1, 1)" in message
    assert "whole number" in simctl.refusal("validate", "problem.txtpb", "--set", "poisson.coefficient.map.pore=1")
    simctl("convert", "problem.txtpb", "copy.json")
    Path("copy.json").write_text(Path("copy.json").read_text().replace('"85": 8', '"85": null'))
    assert "is null" in simctl.refusal("validate", "copy.json")
    Path("problem.txtpb").write_text(LABELLED.replace("key: -1", "key: 85"))
    assert "poisson.coefficient.map.85 is given twice" in simctl.refusal("validate", "problem.txtpb")


def test_projecting_a_projection_changes_nothing(daemon_on_device):
    random = np.random.default_rng(3)
    for name in "uv":
        np.save(name, random.normal(size=(20, 31)))
    text = """
        grid { cells: [31, 20] spacing: [1, 2] periodic: [true, false] }
        poisson { divergence_of { u { file: "u.npy" } v { file: "v.npy" } } tolerance: 1e-12 }"""
    Path("first.txtpb").write_text(text)
    Path("second.txtpb").write_text(text.replace('"u.', '"first/u_faces.').replace('"v.', '"first/v_faces.'))
    for name in "first", "second":
        job = daemon_on_device.simctl.json("submit", f"{name}.txtpb", "--out", name)
        assert job["warnings"] == []
    u, v = np.load("first/u_faces.npy"), np.load("first/v_faces.npy")
    assert np.abs(np.diff(u, axis=1) + np.diff(v, axis=0) / 2).max() < 1e-11 < 0.1 < u.std()
    np.testing.assert_allclose(np.load("second/u_faces.npy"), u, atol=1e-10)


def test_a_flow_takes_its_start_force_and_inflow_from_files(daemon_on_device):
    x, y = np.meshgrid(np.arange(24) + 0.5, np.arange(16) + 0.5)
    for name, values in {"start": 1 + x * y / 400, "force": (x - y) / 100, "inflow": 1 + y[:, 0] / 16}.items():
        np.save(name, values)
    text = """
        grid { cells: [24, 16] spacing: [1, 1] } time { step: 0.1 steps: 20 }
        incompressible_flow {
          viscosity: 0.5 initial { u { %s } } force { v { %s } }
          boundary { on: "x_low" u { %s } } boundary { on: "x_high" outflow: true }
        }"""
    Path("files.txtpb").write_text(text % ('file: "start.npy"', 'file: "force.npy"', 'file: "inflow.npy"'))
    Path("formulas.txtpb").write_text(text % ('formula: "1+x*y/400"', 'formula: "(x-y)/100"', 'formula: "1+y/16"'))
    for name in "files", "formulas":
        assert "for the pressure" in daemon_on_device.simctl("submit", f"{name}.txtpb", "--out", name).stdout
    for field in "u", "v", "pressure":
        np.testing.assert_allclose(np.load(f"files/{field}.npy"), np.load(f"formulas/{field}.npy"), atol=1e-11)


def test_an_unstable_step_is_refused_with_one_that_works(daemon_on_device):
    # Too large for the client to check by itself, so the worker does.
    cavity = [EXAMPLES / "cavity.txtpb", "--no-check", *settings("grid.cells=[256,256]", "time.steps=300")]
    message = daemon_on_device.simctl.refusal("submit", *cavity)
    assert "time.step: 0.01 is too large to be stable" in message
    job = daemon_on_device.simctl.json("submit", *cavity, "--set", f"time.step={message.split()[-1]}")
    assert job["metrics"]["max_speed"] < 1
    assert job["warnings"] == []
