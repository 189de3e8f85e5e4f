"""--format, read back by VTK, whose readers ParaView uses, and by h5py."""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from harness import EXAMPLES, ROOT, read_series, settings, write_problem

sys.path.append(str(ROOT / ".cache/vtk"))
xml = pytest.importorskip("vtkmodules.vtkIOXML")
from vtkmodules.util.numpy_support import vtk_to_numpy  # noqa: E402
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline  # noqa: E402
from vtkmodules.vtkFiltersCore import vtkCellCenters  # noqa: E402
from vtkmodules.vtkFiltersVerdict import vtkCellSizeFilter  # noqa: E402
from vtkmodules.vtkIOXdmf2 import vtkXdmfReader  # noqa: E402

BOTH = ("--format", "vtk,hdf5")


@pytest.fixture
def simctl(shared_daemon):
    return shared_daemon.simctl


def read_pvd(folder):
    frames = {}
    for entry in ElementTree.parse(f"{folder}/fields.pvd").iter("DataSet"):
        reader = xml.vtkXMLGenericDataObjectReader()
        reader.SetFileName(f"{folder}/{entry.get('file')}")
        reader.Update()
        frames[float(entry.get("timestep"))] = reader.GetOutput()
    return frames


def read_xdmf(folder):
    def reader_at(time=None):
        reader = vtkXdmfReader()
        reader.SetFileName(f"{folder}/fields.xdmf")
        reader.UpdateInformation() if time is None else reader.UpdateTimeStep(time)
        return reader

    index = reader_at()
    times = index.GetOutputInformation(0).Get(vtkStreamingDemandDrivenPipeline.TIME_STEPS())
    frames = {time: reader_at(time) for time in times}
    return {time: reader.GetOutputDataObject(0) for time, reader in frames.items()}


def through(step, data):
    step.SetInputData(data)
    step.Update()
    return step.GetOutput()


def centres_of(data):
    return vtk_to_numpy(through(vtkCellCenters(), data).GetPoints().GetData())


def values(data, name):
    return vtk_to_numpy(data.GetCellData().GetArray(name) or data.GetPointData().GetArray(name))


def write_ramp(cells):
    """Its field at step 0 tells where each cell is."""
    count = len(cells)
    Path("ramp.txtpb").write_text(
        f"grid {{ cells: {cells} spacing: {[0.5, 1, 2][:count]} origin: {[1, -2, 3][:count]} }}\n"
        "time { step: 0.01 steps: 5 } output { snapshot_every: 2 }\n"
        'phase_field { field { name: "c" kappa { constant: 1 }\n'
        f'initial {{ formula: "{" + ".join(["x", "10*y", "100*z"][:count])}" }} }} }}'
    )
    return "ramp.txtpb"


@pytest.mark.parametrize("cells", [[6], [301, 203], [6, 5, 4]], ids=str)
def test_each_value_of_a_grid_lies_at_its_cell_and_its_time(simctl, cells):
    simctl("submit", write_ramp(cells), "--out", "out", *BOTH)
    for frames in read_pvd("out"), read_xdmf("out"):
        assert list(frames) == pytest.approx([0, 0.02, 0.04, 0.05])
        first, *_, last = frames.values()
        assert values(first, "c") == pytest.approx(centres_of(first) @ [1, 10, 100])
        assert np.array_equal(values(last, "c"), np.load("out/c.npy").ravel())


def test_a_slice_keeps_its_place(simctl):
    job = simctl.detach(write_ramp([6, 5, 4]))
    simctl("get", job, "--slice", "y=3", "--step", 0, "--out", "out", *BOTH)
    for frames in read_pvd("out"), read_xdmf("out"):
        (plane,) = frames.values()
        assert centres_of(plane)[:, 1] == pytest.approx([1.5] * 24)
        assert values(plane, "c") == pytest.approx(centres_of(plane) @ [1, 10, 100])


def test_the_hdf5_file_has_all_the_results(simctl):
    job = simctl.json("submit", write_ramp([6, 5, 4]), "--set", "output.precision=FLOAT32", "--out", "out", *BOTH)
    with h5py.File("out/fields.h5") as file:
        assert (file.attrs["job"], json.loads(file.attrs["problem"])) == (job["id"], job["problem"])
        assert (list(file.attrs["origin"]), list(file.attrs["spacing"])) == ([1, -2, 3], [0.5, 1, 2])
        assert dict(file["snapshots/000000002"].attrs) == {"step": 2, "time": 0.02}
        assert file["fields/c"].dtype == np.float32
        assert np.array_equal(file["fields/c"], np.load("out/c.npy"))
        assert np.array_equal(file["snapshots/000000004/c"], np.load("out/snapshots/c_000000004.npy"))
        series = read_series("out/series.csv")
        assert {name: list(column) for name, column in file["series"].items()} == {
            name: list(series[name]) for name in series.dtype.names
        }
    simctl("compare", "out/fields.h5:fields/c", "out/c.npy", "--tolerance", 0)


@pytest.mark.parametrize("element", ["TRIANGLE", "QUADRILATERAL", "TETRAHEDRON", "PYRAMID", "PRISM", "HEXAHEDRON"])
def test_a_mesh_keeps_its_cells(simctl, element):
    count = 2 if element in ("TRIANGLE", "QUADRILATERAL") else 3
    Path("mesh.txtpb").write_text(
        f"mesh {{ box {{ cells: {[3, 2, 2][:count]} length: {[3, 2, 1][:count]} element: {element} }} }}\n"
        'time { step: 0.1 steps: 2 } output { snapshot_every: 1 } transport { initial { formula: "x + 10*y" } }'
    )
    simctl("submit", "mesh.txtpb", "--out", "out", *BOTH)
    for frames in read_pvd("out"), read_xdmf("out"):
        assert list(frames) == pytest.approx([0, 0.1, 0.2])
        sizes = values(through(vtkCellSizeFilter(), frames[0]), "Area" if count == 2 else "Volume")
        assert sizes.min() > 0
        assert (sizes.sum(), sizes @ values(frames[0], "phi")) == pytest.approx((6, 6 * 11.5))
        assert np.array_equal(values(frames[max(frames)], "phi"), np.load("out/phi.npy"))


def test_a_steady_flow_has_vectors_at_its_points_and_iterations_for_times(simctl):
    changes = settings("mesh.airfoil.cells=[32,8]", "euler.max_iterations=4", "output.snapshot_every=2")
    simctl("submit", EXAMPLES / "airfoil.txtpb", *changes, "--no-check", "--out", "out", *BOTH, status=3)
    for frames in read_pvd("out"), read_xdmf("out"):
        assert list(frames) == [0, 2, 4]
        assert np.array_equal(values(frames[4], "velocity"), np.pad(np.load("out/velocity.npy"), [(0, 0), (0, 1)]))


def test_atoms_are_points_that_move(simctl):
    changes = settings("time.steps=4", "output.snapshot_every=2", "molecular_dynamics.rdf={}")
    simctl("submit", EXAMPLES / "melt.txtpb", *changes, "--no-check", "--out", "out", *BOTH)
    for frames in read_pvd("out"), read_xdmf("out"):
        first, _, last = frames.values()
        assert np.array_equal(
            vtk_to_numpy(first.GetPoints().GetData()), np.load("out/snapshots/position_000000000.npy")
        )
        assert centres_of(last) == pytest.approx(np.load("out/position.npy"), abs=1e-5)
        assert np.array_equal(values(last, "force"), np.load("out/force.npy"))


def test_each_job_of_a_sweep_gets_its_series(simctl):
    simctl("submit", write_ramp([6]), "--sweep", "time.steps=2,4", "--out", "out", "--format", "vtk")
    assert [len(read_pvd(f"out/00{index}")) for index in (0, 1)] == [2, 3]


def test_exports_of_another_job_are_cleared_but_a_users_own_hdf5_file_is_not(simctl):
    simctl("submit", write_ramp([6]), "--out", "out", *BOTH)
    simctl("submit", write_problem(), "--out", "out", "--force")
    assert not list(Path("out").rglob("fields*"))
    simctl("submit", write_problem(), "--out", "out", "--force", *BOTH)
    Path("out/fields.h5").write_text("mine")
    simctl("submit", write_problem(), "--out", "out", "--force")
    assert "would replace out/fields.h5" in simctl.refusal("submit", write_problem(), "--out", "out", "--force", *BOTH)
    assert Path("out/fields.h5").read_text() == "mine"
