"""Storing and fetching a part of the results."""

import re
from pathlib import Path

import numpy as np
import pytest
from harness import ENDLESS, contents, read_series, settings, write_problem
from PIL import Image

TWO_FIELDS = """
grid { cells: [12, 8, 6] length: [1, 2, 4] periodic: [true, true, true] }
time { step: 0.01 steps: 10 }
phase_field {
  field { name: "a" kappa { constant: 0.01 } initial { formula: "uniform()" } }
  field { name: "b" source { formula: "a" } initial { formula: "normal()" } }
}
output { snapshot_every: 4 }
"""


@pytest.fixture
def job(simctl):
    Path("two.txtpb").write_text(TWO_FIELDS)
    return simctl.json("submit", "two.txtpb", "--out", "all")["id"]


def arrays_in(folder):
    return sorted(name for name in contents(folder) if name.endswith(".npy"))


def test_output_limits_what_is_stored_and_not_the_run(simctl, job):
    simctl("reference", "add", "both", job)
    stored = int(simctl.json("status")["stored_bytes"])
    changes = settings('output.fields=["b"]', "output.precision=FLOAT32")
    assert simctl.json("submit", "two.txtpb", *changes, "--out", "part")["verdict"] == "PASSED"
    assert arrays_in("part") == ["b.npy", *(f"snapshots/b_{step:09}.npy" for step in [0, 4, 8])]
    for name in arrays_in("part"):
        assert np.load(f"part/{name}").tobytes() == np.load(f"all/{name}").astype(np.float32).tobytes()
    assert contents("part")["series.csv"] == contents("all")["series.csv"]
    assert int(simctl.json("status")["stored_bytes"]) - stored == 4 * 12 * 8 * 6 * 4
    assert "choose from a, b" in simctl.refusal("submit", "two.txtpb", *settings('output.fields=["c"]'))


def test_a_reference_with_fewer_fields_does_not_weaken_the_check(simctl, job):
    only_a, only_b = (["two.txtpb", *settings(f'output.fields=["{name}"]')] for name in "ab")
    simctl("reference", "add", "both", job)
    simctl("reference", "add", "part", simctl.json("submit", *only_b)["id"])
    chosen = [simctl.json("submit", *problem)["check"]["reference"] for problem in [["two.txtpb"], only_a, only_b]]
    assert chosen == ["both", "both", "part"]


@pytest.mark.parametrize(
    ("cut", "part", "aspect"),
    [("z=5", np.s_[5], 1 / 2), ("y=0", np.s_[:, 0], 1 / 4), ("x=3", np.s_[:, :, 3], 2 / 4)],
)
def test_one_field_at_one_step_in_one_plane(simctl, job, cut, part, aspect):
    simctl("get", job, "--field", "a", "--step", 4, "--slice", cut, "--out", "out")
    (name,) = arrays_in("out")
    assert name == "snapshots/a_000000004.npy"
    assert np.array_equal(np.load(f"out/{name}"), np.load(f"all/{name}")[part])
    assert not Path("out/series.csv").exists()
    width, height = Image.open("out/snapshots/a_000000004.png").size
    assert width / height == pytest.approx(aspect, rel=0.05)


def test_two_slices_give_a_line(simctl, job):
    simctl("get", job, "--step", "last", "--slice", "z=1", "--slice", "x=2")
    assert np.array_equal(np.load(f"two-{job}-x2-z1/b.npy"), np.load("all/b.npy")[1, :, 2])


def test_parts_add_up_in_one_folder(simctl, job):
    simctl("get", job, "--step", "8,10", "--out", "out")
    assert arrays_in("out") == ["a.npy", "b.npy", "snapshots/a_000000008.npy", "snapshots/b_000000008.npy"]
    simctl("get", job, "--step", 0, "--out", "out")
    assert read_series("out/snapshots/index.csv")["step"].tolist() == [0, 8]
    simctl("get", job, "--out", "out")
    assert contents("out").items() > contents("all").items()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
        str.strip,
    ],
)
def test_parts_add_up_after_a_spreadsheet_has_saved_their_index(simctl, job, saved):
    simctl("get", job, "--step", 8, "--out", "out")
    simctl("get", job, "--step", "0,8", "--out", "clean")
    index = Path("out/snapshots/index.csv")
    index.write_text(saved(index.read_text()))
    simctl("get", job, "--step", 0, "--out", "out")
    assert index.read_text() == Path("clean/snapshots/index.csv").read_text()


def test_an_index_that_cannot_be_read_is_left_as_it_is(simctl, job):
    simctl("get", job, "--step", 8, "--out", "out")
    index = Path("out/snapshots/index.csv")
    index.write_text("step,time\n8,late\n")
    assert "index.csv: line 2 is not a step and its time" in simctl.refusal("get", job, "--step", 0, "--out", "out")
    assert index.read_text() == "step,time\n8,late\n"


def test_slices_and_whole_fields_never_mix(simctl, job):
    assert "holds the whole fields" in simctl.refusal("get", job, "--slice", "z=1", "--out", "all")
    simctl("get", job, "--slice", "z=1", "--field", "a", "--out", "all", "--force")
    assert {np.load(f"all/{name}").shape for name in arrays_in("all")} == {(8, 12)}
    assert "holds the slice z=1" in simctl.refusal("get", job, "--out", "all")


def test_a_snapshot_is_fetched_while_the_job_runs(simctl):
    job = simctl.detach(write_problem(**ENDLESS, more="output { snapshot_times: [0.01, 0.02] }"))
    assert simctl.json("get", job, "--step", 10, "--out", "out")["state"] == "RUNNING"
    assert arrays_in("out") == ["snapshots/ink_000000010.npy"]


def test_a_part_that_the_job_lacks_is_refused(simctl, job):
    for option, value, complaint in [
        ("--field", "c", "choose from a, b"),
        ("--step", "5", "try 4 or 8"),
        ("--step", "first", "neither a step's number"),
        ("--slice", "z=6", "z goes from 0 to 5"),
        ("--slice", "z=0.5", "such as z=32"),
        ("--slice", "x=0,y=0,z=0", "no axis"),
    ]:
        assert complaint in simctl.refusal("get", job, option, value, "--out", "out")
    assert not Path("out").exists()
    assert "has no z axis" in simctl.refusal("get", simctl.detach(write_problem()), "--slice", "z=0")
