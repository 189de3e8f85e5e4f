"""Transport on meshes, as a user meets it."""

import re
from pathlib import Path

import numpy as np
import pytest
from harness import EXAMPLES, contents, read_series, settings
from PIL import Image

PLUME = [EXAMPLES / "plume.txtpb", "--no-check", *settings("mesh.box.cells=[30,10]")]


def test_a_steady_job_gives_cells_fluxes_and_a_picture(daemon_on_device):
    simctl = daemon_on_device.simctl
    job = simctl.json("submit", *PLUME, "--out", "out")
    assert sorted(contents("out")) == ["fields.vtu", "phi.npy", "phi.png", "series.csv"]
    assert np.load("out/phi.npy").shape == (600,)
    assert re.search(rb'<CellData Scalars="phi">\s*<DataArray Name="phi"', Path("out/fields.vtu").read_bytes())
    assert len(Image.open("out/phi.png").getcolors()) > 50
    metrics = job["metrics"]
    assert metrics["convected_x_high"] == pytest.approx(-metrics["flux_y_low"], rel=0.01)
    assert read_series("out/series.csv")["step"][-1] == metrics["iterations"]
    report = simctl("show", job["id"]).stdout
    assert "BICGSTAB with DILU in 2 sweeps" in report
    assert re.search(r"inflow +0\.0\d+ through y_low, -0\.0\d+ through x_high", report)


def test_arrays_are_by_cell_and_may_be_labels_or_results(simctl):
    np.save("layers", np.arange(8, dtype=np.uint8) // 4)
    Path("wall.txtpb").write_text("""
        mesh { box { cells: [8, 1] } }
        transport {
          coefficient { file: "layers.npy" map { key: 0 value: 1 } map { key: 1 value: 3 } }
          boundary { on: "x_low" value { constant: 1 } } boundary { on: "x_high" value { constant: 0 } } }""")
    job = simctl.json("submit", "wall.txtpb", "--out", "out")
    assert job["metrics"]["flux_x_low"] == pytest.approx(1 / (0.5 / 1 + 0.5 / 3))
    again = simctl.json("submit", "wall.txtpb", *settings(f"transport.initial.result.job={job['id']}"))
    assert again["metrics"]["iterations"] == 0
    np.save("layers", np.arange(8))
    assert "no value for the label 2 at index 2;" in simctl.refusal("validate", "wall.txtpb")


def test_a_failed_solve_keeps_its_field_and_can_be_resumed(simctl):
    job = simctl.json("submit", *PLUME, "--out", "out", *settings("transport.max_iterations=9"), status=3)
    assert (job["error"]["reason"], job["metrics"]["iterations"]) == ("ITERATION_LIMIT", 9)
    assert np.load("out/phi.npy").max() > 0
    assert "--set transport.tolerance=" in simctl.refusal("resume", job["id"], "--end", "3")
    assert simctl.json("resume", job["id"], *settings("transport.max_iterations=999"))["state"] == "SUCCEEDED"


def test_a_ring_from_gmsh_balances_its_fluxes(daemon_on_device, outside_data):
    Path("ring.txtpb").write_text(f"""
        mesh {{ file: "{outside_data}/gmsh/annulus.msh" }}
        transport {{ tolerance: 1e-10
          boundary {{ on: "inter" value {{ constant: 1 }} }} boundary {{ on: "exter" value {{ constant: 0 }} }} }}""")
    metrics = daemon_on_device.simctl.json("submit", "ring.txtpb", "--out", "out")["metrics"]
    assert metrics["flux_inter"] == pytest.approx(-metrics["flux_exter"], rel=1e-10)
    # Its radii are 0.1 and 0.5, but its hole has only seven sides.
    assert metrics["flux_inter"] == pytest.approx(2 * np.pi / np.log(5), rel=0.1)
