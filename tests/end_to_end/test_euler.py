"""Gas flows on meshes, as a user meets them."""

import base64
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import EXAMPLES, contents, read_series, read_until, settings
from PIL import Image

RAMP = [EXAMPLES / "ramp.txtpb", "--no-check", *settings("mesh.box.cells=[18,6]")]
DUCT = """
    mesh { file: "duct.su2" } time { step: 0.01 steps: 5 }
    euler { mach: 0.5 wall: "floor" far_field: "ends" symmetry: "roof" initial { pressure { formula: "1 + x/9" } } }"""
POINTS = [(2, 1), (0, 0), (1, 0), (5, 5), (2, 0), (0, 1), (1, 1)]
CELLS = [(1, 2, 6, 5), (2, 4, 0), (2, 6, 0)]
GROUPS = {"floor": [(1, 2), (2, 4)], "ends": [(1, 5), (4, 0)], "roof": [(5, 6), (6, 0)]}


def write_su2(cells=CELLS):
    def lines(elements):
        return [" ".join(map(str, [{2: 3, 3: 5, 4: 9}[len(corners)], *corners])) for corners in elements]

    text = ["NDIME= 2", f"NELEM= {len(cells)}", *lines(cells), f"NPOIN= {len(POINTS)}"]
    text += [f"{x} {y}" for x, y in POINTS] + [f"NMARK= {len(GROUPS)}"]
    for name, faces in GROUPS.items():
        text += [f"MARKER_TAG= {name}", f"MARKER_ELEMS= {len(faces)}", *lines(faces)]
    Path("duct.su2").write_text("\n".join(text))


def write_gmsh():
    def tag(point):
        return 900 - 7 * point

    text = ["$MeshFormat", "2.2 0 8", "$EndMeshFormat", "$PhysicalNames", len(GROUPS)]
    text += [f'1 {number} "{name}"' for number, name in enumerate(GROUPS, 1)] + ["$EndPhysicalNames"]
    text += ["$Nodes", len(POINTS), *(f"{tag(point)} {x} {y} 0" for point, (x, y) in enumerate(POINTS)), "$EndNodes"]
    elements = [(group, corners) for group, part in enumerate([*GROUPS.values(), CELLS], 1) for corners in part]
    text += ["$Elements", len(elements)]
    for number, (group, corners) in enumerate(elements, 1):
        text.append(" ".join(map(str, [number, len(corners) - 1, 2, group, group, *map(tag, corners)])))
    Path("duct.msh").write_text("\n".join(map(str, [*text, "$EndElements"])))


@pytest.fixture
def duct():
    write_su2()
    Path("duct.txtpb").write_text(DUCT)
    return "duct.txtpb"


def vtu_array(path, name, dtype=np.float64):
    text = ElementTree.parse(path).find(f".//DataArray[@Name='{name}']").text
    return np.frombuffer(base64.b64decode(text), dtype, offset=8)


def test_both_formats_give_the_same_fields_in_the_files_order(daemon_on_device, duct):
    write_gmsh()
    su2, gmsh = (
        daemon_on_device.simctl.json("submit", duct, "--out", kind, *settings(f"mesh.file=duct.{kind}"))
        for kind in ("su2", "msh")
    )
    assert (su2["key"], su2["warnings"]) == (gmsh["key"], [])
    assert contents("su2") == contents("msh")
    pressure = np.load("su2/pressure.npy")
    np.testing.assert_allclose(pressure, [1 + x / 9 for x, _ in POINTS], atol=0.03)
    assert (vtu_array("su2/fields.vtu", "pressure") == pressure).all()
    assert vtu_array("su2/fields.vtu", "Points").reshape(-1, 3)[:, :2].tolist() == list(map(list, POINTS))
    assert (vtu_array("su2/fields.vtu", "velocity").reshape(-1, 3)[:, :2] == np.load("su2/velocity.npy")).all()
    width, height = Image.open("su2/pressure.png").size
    assert width / height == pytest.approx(2, rel=0.01)


def test_a_job_runs_again_from_its_record_without_the_file(simctl, duct):
    job = simctl.json("submit", duct, "--out", "first")
    Path("duct.su2").unlink()
    simctl("get", job["id"], "--out", "fetched")
    simctl("get", job["id"], "--out", "fetched", "--field", "mach")
    assert "submit it anew" in simctl.refusal("resume", job["id"], *settings("mesh.file=other.su2"))
    simctl("resume", job["id"], "--steps", "9", "--out", "resumed")
    write_su2()
    simctl("submit", duct, "--out", "whole", *settings("time.steps=9"))
    assert contents("fetched") == contents("first")
    assert (np.load("resumed/density.npy") == np.load("whole/density.npy")).all()


def test_a_wrong_group_or_element_is_refused_by_name(simctl, duct):
    message = simctl.refusal("submit", duct, *settings('euler.wall=["Floor"]'))
    assert all(word in message for word in ["euler.wall", '"Floor"', '"floor"', '"ends"', '"roof"'])
    for last, words in ((2, 6, 7), ["duct.su2", "7"]), ((1, 2, 4), ["duct.su2", "element 2"]):
        write_su2([*CELLS[:2], last])
        for command in "validate", "submit":
            message = simctl.refusal(command, duct)
            assert all(word in message for word in words), message
    assert simctl.json("list")["jobs"] == []


def test_the_report_has_the_costs_apart_and_the_forces(daemon_on_device):
    choice = settings("reduction.strategy=partitioned", "reduction.partitioner=metis", "reduction.parts=3")
    report = daemon_on_device.simctl("submit", *RAMP, *choice, "--out", "out").stdout
    assert "PARTITIONED over METIS parts" in report
    assert re.search(r"3, which cut \d+\.\d% of the edges; .* to partition and .* to reorder", report)
    series = read_series("out/series.csv")
    assert f"lift {series['lift'][-1]:.6g}, drag {series['drag'][-1]:.6g}" in report
    assert series["relative_residual"][-1] <= 1e-8 < series["relative_residual"][-2]


def test_the_residual_and_forces_stream_as_progress(simctl):
    running = simctl.start("submit", *RAMP, *settings("mesh.box.cells=[300,200]"))
    assert re.search(r"residual .* lift .* drag ", read_until(running.stderr, "iteration"))


def test_a_negative_pressure_fails_the_job_with_its_place(daemon_on_device):
    job = daemon_on_device.simctl.json("submit", *RAMP, *settings("euler.cfl=30"), "--out", "out", status=3)
    assert job["error"]["reason"] == "BLOW_UP"
    assert re.search(r"negative \w+, .* at point \d+, where x = .*, y = .*euler.cfl", job["error"]["message"])
    assert np.load("out/pressure.npy").min() > 0


def test_a_steady_flow_starts_from_another_jobs_result(simctl):
    first = simctl.json("submit", *RAMP)
    assert "euler.max_iterations" in simctl.refusal("resume", first["id"], "--steps", "5000")
    start = (
        f'euler.initial.{name}={{result {{job: "{first["id"]}" field: "{name}"}}}}'
        for name in ("density", "pressure", "velocity")
    )
    assert (
        simctl.json("submit", *RAMP, *settings(*start))["metrics"]["iterations"] == 0 < first["metrics"]["iterations"]
    )


def test_a_sweep_of_the_angle_turns_the_lift_of_a_symmetric_section(simctl):
    coarse = settings("mesh.airfoil.cells=[32,8]", "euler.mach=0.5")
    sweep = ["--sweep", "euler.angle_of_attack_degrees=-2,0,2"]
    table = simctl("submit", EXAMPLES / "airfoil.txtpb", "--no-check", *coarse, *sweep).stdout
    down, level, up = map(float, re.findall(r"lift (.*),", table))
    assert (down, level) == pytest.approx((-up, 0), abs=1e-5)
    assert up > 0.2


def test_a_3d_job_gives_a_vtu_of_each_snapshot_that_is_asked_for(simctl):
    Path("cube.txtpb").write_text("""
        mesh { box { cells: [3, 3, 3] element: PYRAMID } } time { step: 0.001 steps: 4 } output { snapshot_every: 2 }
        euler { initial { pressure { formula: "1 + z" } } }""")
    job = simctl.json("submit", "cube.txtpb", "--out", "out")
    assert not list(Path("out").glob("*.png"))
    assert set(vtu_array("out/fields.vtu", "types", np.uint8)) == {14}
    simctl("get", job["id"], "--step", "2", "--out", "out")
    pressure = np.load("out/snapshots/pressure_000000002.npy")
    assert (vtu_array("out/snapshots/fields_000000002.vtu", "pressure") == pressure).all()
    assert "mesh" in simctl.refusal("get", job["id"], "--slice", "z=1")


@pytest.mark.parametrize("name", ["annulus", "box", "square", "square_bin_physnames"])
def test_gmshs_own_files_hold_a_gas_and_its_mass(simctl, outside_data, name):
    Path("vessel.txtpb").write_text(f"""
        mesh {{ file: "{outside_data}/gmsh/{name}.msh" }} time {{ step: 0.001 steps: 20 }}
        euler {{ initial {{ pressure {{ formula: "2 + sin(3*x)" }} }} }}""")
    simctl("submit", "vessel.txtpb", "--out", "out")
    mass = read_series("out/series.csv")["mass"]
    assert mass[-1] == pytest.approx(mass[0], rel=1e-13)
    assert np.load("out/mach.npy").max() > 0.01
