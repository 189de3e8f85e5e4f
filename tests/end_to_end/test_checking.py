import shutil
from pathlib import Path

import numpy as np
import plain
import pytest
from harness import EXAMPLES, Simctl, write_problem

DISC_REFERENCE = EXAMPLES / "references/example-rotating-disc/ink.npy"


def with_cell(cell, value):
    ink = np.load(DISC_REFERENCE)
    ink[cell] = value
    return ink


WRONG_ANSWERS = {
    "NaN": (lambda: with_cell((9, 7), np.nan), "CHECK FAILED!! (Not a Number found)"),
    "infinity": (lambda: with_cell((9, 7), -np.inf), "CHECK FAILED!! (Infinity found)"),
    "one frame cell": (lambda: with_cell((255, 0), 0.002), "CHECK FAILED!! (max rel error = 0.002"),
    "unchanged input": (lambda: plain.rotating_disc(steps=0), "CHECK FAILED!! (max rel error = 0.0"),
    "first order": (lambda: plain.rotating_disc(weights=plain.upwind), "CHECK FAILED!! (max rel error = 0."),
}


@pytest.mark.parametrize("kind", WRONG_ANSWERS)
def test_compare_fails_a_wrong_answer(kind):
    make, line = WRONG_ANSWERS[kind]
    np.save("answer", make().astype(np.float32))
    assert Simctl()("compare", "answer.npy", DISC_REFERENCE, status=1).stdout.startswith(line)


def test_compare_reports_both_norms_and_the_worst_cell():
    reference = np.arange(12.0).reshape(3, 4)
    np.save("reference", reference)
    np.save("answer", reference + (reference == 6) * 0.11)
    result = Simctl().json("compare", "answer.npy", "reference.npy", "--tolerance", "0.011")
    assert result["verdict"] == "PASSED"
    assert result["check"]["max_rel_error"] == pytest.approx(0.01)
    assert result["check"]["rel_l2_error"] == pytest.approx(0.11 / np.linalg.norm(reference))
    assert result["check"]["worst_cell"] == [1, 2]


def test_a_reference_from_a_job_checks_jobs_with_the_same_key(simctl):
    problem = write_problem()
    first = simctl.json("submit", problem, "--set", "precision=FLOAT64")
    assert first["verdict"] == "UNCHECKED"
    assert f"simctl reference add NAME {first['id']}" in first["check"]["message"]
    simctl("reference", "add", "wave é", first["id"])

    def verdict(*options):
        return simctl.json("submit", problem, *options)["verdict"]

    assert verdict("--set", "name=other", "--set", "output.series_every=2", "--device", "cpu") == "PASSED"
    assert verdict("--no-check") == "UNCHECKED"
    assert verdict("--set", "time.steps=11") == "UNCHECKED"
    assert "--force" in simctl.refusal("reference", "add", "wave é", first["id"])
    assert "wave é" in simctl("reference", "list").stdout
    simctl("reference", "remove", "wave é")
    assert verdict() == "UNCHECKED"


def test_a_mismatch_exits_with_1_and_still_gives_the_results(simctl):
    options = ["--set", "time.steps=640", "--out", "half"]
    job = simctl.json("submit", EXAMPLES / "rotating-disc.txtpb", *options, status=1)
    assert (job["state"], job["verdict"]) == ("SUCCEEDED", "MISMATCH")
    assert Path("half/ink.png").exists()
    assert "CHECK FAILED!!" in simctl("wait", job["id"], status=1).stdout
    simctl("compare", job["id"], "half", "--tolerance", "0")


def test_references_come_from_folders_too(daemon, simctl):
    problem = write_problem()
    simctl("submit", problem, "--out", "first")
    simctl("reference", "add", "added", "first")
    (daemon.data / "references/copied").mkdir()
    shutil.copy("first/ink.npy", daemon.data / "references/copied")
    for name in ["added", "copied"]:
        check = simctl.json("submit", problem, "--set", f"check.reference={name}")["check"]
        assert (check["reference"], check["message"]) == (name, "CHECK OK (max rel error = 0)")


def test_a_reference_that_cannot_serve_is_refused_before_the_run(simctl):
    problem = write_problem()
    assert 'no reference "typo"' in simctl.refusal("submit", problem, "--set", "check.reference=typo")
    assert "(256, 256)" in simctl.refusal("submit", problem, "--set", "check.reference=example-rotating-disc")
    assert simctl.json("list")["jobs"] == []


def test_bad_references_are_refused_and_lose_nothing(simctl):
    Path("good").mkdir()
    Path("bad").mkdir()
    np.save("good/ink", np.ones((16, 24)))
    np.save("bad/ink", np.full((16, 24), np.nan))
    simctl("reference", "add", "ones", "good")
    assert "NaN" in simctl.refusal("reference", "add", "ones", "bad", "--force")
    assert "cannot name" in simctl.refusal("reference", "add", "../up", "good")
    assert "shipped" in simctl.refusal("reference", "remove", "example-rotating-disc")
    problem = write_problem(ink="constant: 1", more='check { reference: "ones" }')
    assert simctl.json("submit", problem)["verdict"] == "PASSED"
