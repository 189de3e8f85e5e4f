"""Dumps of intermediate arrays, and finding where two runs part."""

import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import EXAMPLES, Simctl, contents, settings, write_problem

SPINODAL = """
grid { cells: [32, 16] spacing: [1, 1] periodic: [true, true] }
time { step: 0.125 steps: 20 }
parameters { key: "slip" value: 0 }
phase_field {
  free_energy: "(c^2 - 1)^2 / 4 + slip * c * (t > 1) * (abs(x - 7.5) < 0.1) * (abs(y - 3.5) < 0.1)"
  field { name: "c" conserved: true kappa { constant: 1 } initial { formula: "uniform() - 0.5" } }
}
"""


@pytest.fixture
def spinodal():
    Path("spinodal.txtpb").write_text(SPINODAL)
    return "spinodal.txtpb"


def test_a_dump_has_each_stage_of_its_step_in_order(daemon_on_device, spinodal):
    daemon_on_device.simctl("submit", spinodal, "--dump-every", 1, *settings("time.steps=2"), "--out", "out")
    assert sorted(path.name for path in Path("out/stages").iterdir()) == [f"{step:09}" for step in range(3)]
    names = sorted(path.name for path in Path("out/stages/000000002").iterdir())
    assert names == ["000_inverse.c.npy", "001_cells.c.npy", "002_forward.c.npy", "003_modes.c.npy"]
    before, cells, forward = (np.load(f"out/stages/000000002/{name}") for name in names[:3])
    assert before == pytest.approx(np.load("out/snapshots/c_000000001.npy"), abs=1e-14)
    assert cells == pytest.approx(before**3 - before, abs=1e-14)
    assert forward.view(complex) == pytest.approx(np.fft.rfft2(cells), abs=1e-12)


def test_a_planted_error_is_traced_to_its_step_stage_and_cell(daemon_on_device, spinodal):
    simctl = daemon_on_device.simctl
    dumps = [spinodal, "--dump-every", 1]
    sound = simctl.json("submit", *dumps, "--device", "cpu", "--out", "sound")["id"]
    faulty = simctl.json("submit", *dumps, *settings("parameters.slip=0.5"), "--out", "faulty")["id"]
    for operands in ("faulty", "sound"), (faulty, sound), (faulty, "sound"):
        parting = simctl.json("compare", *operands, "--plot", "plot.svg", status=1)["parting"]
        assert [parting[key] for key in ("step", "name", "first_cell", "cells")] == [10, "cells.c", [3, 7], 1]
        assert parting["answer_value"] - parting["reference_value"] == pytest.approx(0.5)
    text = Simctl()("compare", "faulty", "sound", status=1).stdout
    assert "The runs part by step 10, in stage cells.c" in text
    assert "plot: compare-faulty-sound.svg" in text
    assert "cells.c" in "".join(ElementTree.parse("compare-faulty-sound.svg").getroot().itertext())


def test_the_norms_are_those_of_numpy(simctl):
    for name, speed in ("a", 1), ("b", 1.001):
        simctl("submit", write_problem(u=f"constant: {speed}"), "--dump-every", 5, "--out", name)
    result = simctl.json("compare", "a", "b", "--tolerance", 0.01)
    rows = [row for row in result["arrays"] if not row["is_stage"]]
    assert [row["step"] for row in rows] == [0, 5, 10]
    for row in rows:
        a, b = (np.load(f"{name}/snapshots/ink_{row['step']:09}.npy").astype(float) for name in "ab")
        assert row["rel_l2_error"] == pytest.approx(np.linalg.norm(a - b) / np.linalg.norm(b))
        assert row["max_rel_error"] == pytest.approx(abs(a - b).max() / abs(b).max())
    assert simctl.json("compare", "a", "b", "--tolerance", 1e-5, status=1)["parting"]["name"] == "input.advection.u"


def test_runs_that_part_fail_though_they_end_alike(simctl, twins):
    np.save("a/snapshots/ink_000000005.npy", np.full((16, 24), np.nan))
    text = simctl("compare", "a", "b", status=1).stdout
    assert re.search(r"CHECK OK.*part by step 5, in field ink.*NaN", text, re.DOTALL)


@pytest.fixture
def twins(simctl):
    simctl("submit", write_problem(), "--dump-every", 5, "--out", "a")
    shutil.copytree("a", "b")


def test_a_stage_alone_is_reported_and_does_not_fail_the_runs(simctl, twins):
    file = next(Path("a/stages/000000000").iterdir())
    np.save(file, np.load(file) + 1)
    assert "The fields agree, though stage input.advection" in simctl("compare", "a", "b").stdout


def test_what_cannot_be_compared_is_named_and_never_passes(simctl, twins):
    Path("a/snapshots/ink_000000005.npy").write_bytes(b"cut")
    result = simctl.json("compare", "a", "b", status=2)
    assert (result["verdict"], result["arrays"][-1]["step"]) == ("UNCHECKED", 10)
    assert "step 5, ink" in result["not_compared"]
    for name in "ink.npy", "snapshots/ink_000000005.npy":
        Path("a", name).unlink()
    text = simctl("compare", "a", "b", status=2).stdout
    assert re.search(r"agree up to step 10.*as a has none; 1 step that only one run", text, re.DOTALL)
    assert ".svg" in simctl.refusal("compare", "a", "b", "--plot", "b/ink.npy")


def test_an_index_that_was_saved_again_or_lost_changes_nothing(simctl, twins):
    clean = simctl.json("compare", "a", "b")
    index = Path("a/snapshots/index.csv")
    text = index.read_text()
    quoted = re.sub(r"[^,\n]+", r'"\g<0>"', text)
    european = text.replace(",", ";").replace(".", ",")
    for variant in "\ufeff" + text.replace("\n", "\r\n"), quoted, european, text.replace("\n", ",note\n"), "":
        index.write_text(variant)
        assert simctl.json("compare", "a", "b") == clean
    index.write_text(text.replace(".", ","))
    assert "index.csv: line 3" in simctl.refusal("compare", "a", "b")
    index.unlink()
    assert simctl.json("compare", "a", "b") == clean


def test_dumps_may_start_late(simctl, spinodal):
    simctl("submit", spinodal, "--dump-every", 2, "--dump-from", 15, "--out", "out")
    assert sorted(int(path.name) for path in Path("out/stages").iterdir()) == [15, 17, 19]
    long = ["validate", spinodal, *settings("time.steps=200010", "output.dump_every=1")]
    assert "dump_from" in simctl.refusal(*long)
    simctl(*long, *settings("output.dump_from=200000"))


def test_stages_stop_at_the_limit_of_snapshots(start_daemon, spinodal):
    simctl = start_daemon(config=f"limits {{ snapshot_gibibytes: {2**-12} }}").simctl
    (warning,) = simctl.json("submit", spinodal, "--dump-every", 1, "--out", "out")["warnings"]
    assert "keeps no more stages" in warning
    assert 2**18 - 5000 < sum(np.load(file).nbytes for file in Path("out").glob("s*/**/*.npy")) <= 2**18


def test_a_blow_up_keeps_its_last_stages(simctl, spinodal):
    job = simctl.json("submit", spinodal, "--dump-every", 1, *settings("parameters.slip=1e300"), "--out", "o", status=3)
    assert job["error"]["reason"] == "BLOW_UP"
    assert np.load(max(Path("o/stages").iterdir()) / "001_cells.c.npy")[3, 7] == 1e300


def test_a_resumed_job_has_the_dumps_of_an_unbroken_one(start_daemon, spinodal):
    simctl = start_daemon(config="checkpoint_seconds: 0.001").simctl
    first = simctl.json("submit", spinodal, "--dump-every", 5, *settings("time.steps=10"), "--out", "first")
    assert simctl.json("resume", first["id"], "--steps", 20, "--out", "resumed")["start_step"] == 10
    simctl("submit", spinodal, "--dump-every", 5, "--out", "unbroken")
    assert contents("resumed") == contents("unbroken")


def test_stages_go_with_their_job_and_folder(daemon, spinodal):
    job = daemon.simctl.json("submit", spinodal, "--dump-every", 10, "--profile", "--out", "out")
    daemon.simctl("delete", job["id"])
    assert daemon.arrays() == set()
    daemon.simctl("submit", spinodal, "--out", "out", "--force")
    assert {path.name for path in Path("out").rglob("*.*")} == {"c.npy", "c.png", "series.csv", "result.json"}


@pytest.mark.parametrize(
    ("example", "changes"),
    [
        ("rotating-disc", ["time.steps=30"]),
        ("pfhub-1a", ["time={step:0.1 steps:10}", "grid.cells=[64,64]", "output={}"]),
        ("pfhub-1a", ["time={step:0.1 end:2 tolerance:1e-3}", "grid.cells=[50,50]", "output={}"]),
        ("cavity", ["time={step:0.001 steps:3}", "grid.cells=[32,32]"]),
        ("conduction", []),
    ],
)
def test_every_kind_verifies(daemon_on_device, device, example, changes):
    simctl = daemon_on_device.simctl
    options = ["--no-check", "--device", device.lower(), "--verify", "--out", "out", *settings(*changes)]
    options += settings("precision=FLOAT32") if device == "CPU" else []
    verification = simctl.json("submit", EXAMPLES / f"{example}.txtpb", *options)["verification"]
    assert verification["verdict"] == "PASSED"
    assert any(row["is_stage"] for row in verification["arrays"])
    twin = simctl.json("show", verification["reference_job"])
    assert (twin["device"]["kind"], twin["problem"]["precision"]) == ("CPU", "FLOAT64")
    assert Path("out/verify.svg").exists() == (len({row["step"] for row in verification["arrays"]}) > 1)


def test_verify_finds_rounding_past_a_tight_tolerance(daemon_on_device, device):
    options = ["--device", device.lower(), "--verify", "--tolerance", 1e-12]
    text = daemon_on_device.simctl("submit", write_problem(), *options, status=1).stdout
    assert "The runs part by step 0, in stage input.advection.ink" in text


def test_verify_needs_a_gpu_unless_told_otherwise(simctl):
    assert "GPU" in simctl.refusal("submit", write_problem(), "--verify")
    options = ["--verify", "--device", "cpu", *settings("precision=FLOAT64")]
    assert "with itself" in simctl.refusal("submit", write_problem(), *options)
    assert simctl.json("list")["jobs"] == []
