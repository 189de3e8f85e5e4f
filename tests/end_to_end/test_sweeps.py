"""Groups of jobs, and jobs whose inputs are other jobs' results."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from api_client import Api, Job, failure, jobs, problem
from harness import ENDLESS, contents, settings, write_problem

INK = np.random.default_rng(8).random((16, 24), dtype=np.float32)
SPEEDS = ["--sweep", "parameters.speed=1,0,-1"]


@pytest.fixture
def shift():
    """Each step moves the ink by exactly `speed` cells."""
    np.save("ink", INK)
    grid = "spacing: [1, 1] periodic: [true, true]"
    more = 'parameters { key: "speed" value: 1 }'
    parts = {"ink": 'file: "ink.npy"', "u": 'formula: "speed"', "v": "constant: 0"}
    return write_problem("shift.txtpb", grid=grid, time="step: 1 steps: 2", more=more, **parts)


def after(job):
    return ["--set", f"advection.ink.result.job={job}"]


def table(folder):
    return list(csv.DictReader(Path(folder, "sweep.csv").read_text().splitlines()))


def shifts_in(folder):
    inks = [np.load(path) for path in sorted(Path(folder).glob("[0-9]*/ink.npy"))]
    return [next(cells for cells in range(-12, 12) if np.array_equal(ink, np.roll(INK, cells, 1))) for ink in inks]


def test_a_sweep_is_the_product_with_a_folder_and_a_row_for_each(simctl, shift):
    group = simctl.json("submit", shift, *SPEEDS, "--sweep", "time.steps=2,3", "--out", "out")
    assert shifts_in("out") == [2, 3, 0, 0, -2, -3]
    rows = table("out")
    assert [(row["index"], row["parameters.speed"], row["time.steps"]) for row in rows[3:5]] == [
        ("003", "0", "3"),
        ("004", "-1", "2"),
    ]
    for row, job in zip(rows, group["jobs"], strict=True):
        assert json.loads(Path("out", row["index"], "result.json").read_text()) == simctl.json("show", row["id"])
        assert {name: float(row[name]) for name in job["metrics"]} == job["metrics"]
    assert json.loads(Path("out/result.json").read_text()) == simctl.json("show", group["id"]) == group


def test_a_groups_id_works_wherever_a_jobs_does(simctl, shift):
    group = simctl.detach(shift, *SPEEDS, "--set", "output.snapshot_every=1")
    assert simctl.json("wait", group)["group"]["succeeded"] == 3
    assert [job["id"] for job in simctl.json("list")["jobs"]] == [group]
    assert [job["group_index"] for job in simctl.json("list", group)["jobs"]] == [0, 1, 2]
    simctl("get", group)
    simctl("watch", group, "--out", "watched")
    assert contents("watched") == contents(f"shift-{group}")
    assert "002/snapshots/ink_000000001.npy" in contents("watched")
    simctl("get", group, "--step", "last", "--slice", "y=3", "--out", "row")
    assert np.array_equal(np.load("row/002/ink.npy"), np.roll(INK[3], -2))

    simctl("compare", group, "watched")
    verdicts = [each["verdict"] for each in simctl.json("compare", group, "ink.npy", status=1)["jobs"]]
    assert verdicts == ["MISMATCH", "PASSED", "MISMATCH"]
    simctl("reference", "add", "speeds", group)
    again = simctl.json("submit", shift, "--sweep", "parameters.speed=-1,1")
    assert (again["verdict"], again["jobs"][0]["check"]["reference"]) == ("PASSED", "speeds-002")
    assert "has no job 002" in simctl.refusal("compare", group, again["id"])

    simctl("resume", group, "--steps", "5", "--out", "longer")
    assert shifts_in("longer") == [5, 0, -5]
    simctl("submit", shift, *after(group), "--out", "chained")
    assert shifts_in("chained") == [4, 2, 0]
    assert [row["from.parameters.speed"] for row in table("chained")] == ["1", "0", "-1"]
    assert len(simctl.json("reference", "remove", "speeds-000", "speeds-001")["references"]) == 2
    assert "already SUCCEEDED" in simctl.refusal("cancel", group)
    member = simctl.json("list", group)["jobs"][0]["id"]
    simctl("delete", group)
    assert "no job" in simctl.refusal("show", member)


def test_one_failure_spares_the_rest_and_only_it_is_resumed(simctl, shift):
    steps = ["--sweep", "time.steps=2,999999999,3", "--time-limit", "0.2s"]
    group = simctl.json("submit", shift, *steps, "--out", "out", status=3)
    assert [row["state"] for row in table("out")] == ["SUCCEEDED", "FAILED", "SUCCEEDED"]
    assert "time limit" in table("out")[1]["error"]
    (resumed,) = simctl.json("resume", group["id"], "--out", "out", "--force", status=3)["jobs"]
    assert (resumed["group_index"], resumed["start_step"]) == (1, group["jobs"][1]["checkpoint_step"])
    assert shifts_in("out") == [2, (int(resumed["checkpoint_step"]) + 12) % 24 - 12, 3]
    assert [row["id"] for row in table("out")] == [group["jobs"][0]["id"], resumed["id"], group["jobs"][2]["id"]]


def test_a_group_that_has_lost_jobs_says_so_and_keeps_its_outcome(simctl, shift):
    simctl("reference", "add", "still", "ink.npy")
    group = simctl.json("submit", shift, *SPEEDS, *settings("check.reference=still"), "--out", "early", status=1)
    rows = table("early")
    simctl("delete", group["jobs"][0]["id"], group["jobs"][2]["id"])
    assert simctl.json("wait", group["id"], status=1)["group"] == group["group"] | {"deleted": 2}
    assert "has lost 2 of its 3 jobs" in simctl.refusal("get", group["id"], "--out", "late")
    assert shifts_in("late") == [0]
    simctl("get", group["id"], "--out", "early", status=1)
    assert table("early") == rows


def test_a_mismatch_is_the_groups_verdict(simctl, shift):
    simctl("reference", "add", "still", "ink.npy")
    done = simctl("submit", shift, *SPEEDS, *settings("check.reference=still"), "--out", "out", status=1)
    assert (done.stdout.count("CHECK OK"), done.stdout.count("CHECK FAILED!!")) == (1, 2)
    assert [float(row["max_rel_error"]) > 0.1 for row in table("out")] == [True, False, True]


def test_a_bad_member_queues_nothing(daemon, simctl, shift):
    for command in ["validate", "submit"]:
        refusal = simctl.refusal(command, shift, "--sweep", "parameters.speed=1,2")
        assert "job 001 (parameters.speed=2): time.step" in refusal
    assert "no such parameter" in simctl.refusal("submit", shift, "--sweep", "parameters.sped=1,2")
    assert "job 001 (device=gpu)" in simctl.refusal("submit", shift, "--sweep", "device=cpu,gpu")
    assert (simctl.json("list")["jobs"], daemon.arrays()) == ([], set())


def test_a_sweep_replaces_another_only_by_force_and_then_leaves_none_of_it(simctl, shift):
    simctl("submit", shift, *SPEEDS, "--out", "out")
    Path("out/001/notes.txt").write_text("mine")
    assert "holds the results of group" in simctl.refusal("submit", shift, "--sweep", "seed=1", "--out", "out")
    for sweep in [SPEEDS, ["--sweep", "seed=1"], []]:
        own_input = settings("advection.ink.file=out/002/ink.npy")
        assert "the input of" in simctl.refusal("submit", shift, *own_input, *sweep, "--out", "out", "--force")
    simctl("submit", shift, "--sweep", "time.steps=7", "--out", "out", "--force")
    assert (shifts_in("out"), len(table("out"))) == ([7], 1)
    assert sorted(path.name for path in Path("out").glob("00[12]/*")) == ["notes.txt"]


def test_values_may_hold_commas_and_stay_text_in_the_table(simctl, shift):
    formulas = "advection.u.formula=-min(1,2),if(x<0,0,1)"
    simctl("submit", shift, "--sweep", formulas, "--sweep", 'name="=cmd(),1"', "--out", "out")
    assert shifts_in("out") == [-2, 2]
    assert [(row["advection.u.formula"], row["name"]) for row in table("out")] == [
        ("'-min(1,2)", "'=cmd(),1"),
        ("if(x<0,0,1)", "'=cmd(),1"),
    ]


def test_the_api_queues_a_group_whole_and_once(daemon):
    with Api(daemon.address) as api:
        assert "header has 3, and 2 members came" in failure(lambda: api.submit_group([problem()] * 2, size=3))
        assert "1 to 10000 jobs" in failure(lambda: api.submit_group([]))
        assert "job 001: time.step" in failure(lambda: api.submit_group([problem(), problem(time="steps: 1")]))
        assert "each of the header's paths" in failure(lambda: api.submit_group([problem()], paths=["seed"]))
        assert not api.list().jobs
        members = [problem(), problem(**ENDLESS), problem()]
        group = api.submit_group(members, request_id="once")
        assert api.submit_group(members, request_id="once").id == group.id
        assert "ALREADY_EXISTS" in failure(lambda: api.submit_group(members[:2], request_id="once"))

        next(event for event in api.watch(group) if event.job.group.succeeded == 1)
        daemon.simctl("cancel", group.id)
        resumed = api.call("unary_unary", "JobService/ResumeJob", jobs.ResumeJobRequest(id=group.id), Job)
        first = api.list(group_id=resumed.id, page_size=1)
        second = api.list(group_id=resumed.id, page_token=first.next_page_token)
        assert [job.group_index for job in [*first.jobs, *second.jobs]] == [1, 2]


def test_a_job_waits_for_its_input_through_a_crash_and_outlives_its_source(daemon, simctl, shift):
    simctl("drain")
    first = simctl.detach(shift)
    second = simctl.detach(shift, *after(first), "--priority", "9")
    third = simctl.detach(shift, *after(second), "--set", "advection.ink.result.field=ink")
    daemon.crash()
    daemon.start()
    assert simctl.json("show", third)["waiting_reason"] == f"it needs the result of job {second}"
    simctl("undrain")
    job = simctl.json("get", third, "--out", "out")
    assert np.array_equal(np.load("out/ink.npy"), np.roll(INK, 6, 1))

    simctl("get", second, "--out", "between")
    assert simctl.json("submit", shift, *settings("advection.ink.file=between/ink.npy"))["key"] == job["key"]
    simctl("delete", first, second)
    Path("again.json").write_text(json.dumps(job["problem"]))
    assert simctl.json("submit", "again.json")["fields"] == job["fields"]
    assert "no job" in simctl.refusal("submit", "again.json", *after(first))


def test_a_job_fails_with_the_reason_of_the_one_that_it_needs(simctl, shift):
    simctl("drain")
    first = simctl.detach(shift, *settings("time.steps=999999999"), "--time-limit", "0.05")
    early = simctl.detach(shift, *after(simctl.detach(shift, *after(first))))
    simctl("undrain")
    waited = simctl.json("wait", early, status=3)
    for job in [waited, simctl.json("submit", shift, *after(first), status=3)]:
        assert (job["error"]["reason"], job["attempts"]) == ("DEPENDENCY_FAILED", 0)
        assert job["error"]["message"].startswith(f"it depends on job {first}, which failed: it reached its time limit")


def test_a_chain_can_be_mended(simctl, shift):
    simctl("drain")
    first = simctl.detach(shift)
    second = simctl.detach(shift, *after(first))
    simctl("cancel", first)
    simctl("undrain")
    assert "this one with --set advection.ink.result.job=NEW" in simctl.refusal("resume", second)
    simctl("resume", second, *after(simctl.json("resume", first)["id"]), "--out", "out")
    assert np.array_equal(np.load("out/ink.npy"), np.roll(INK, 4, 1))


def test_a_result_that_cannot_fit_is_refused_before_it_exists(simctl, shift):
    simctl("drain")
    first = simctl.detach(shift)
    assert "shape is (16, 24), expected (8, 8)" in simctl.refusal(
        "submit", shift, *after(first), *settings("grid.cells=[8,8]")
    )
    assert "choose from ink" in simctl.refusal(
        "submit", shift, *after(first), *settings("advection.ink.result.field=c")
    )
    assert "another job's result" in simctl("validate", shift, *after(first)).stderr


def test_inputs_from_one_group_come_from_the_same_job(simctl, shift):
    group = simctl.detach(shift, *SPEEDS)
    both = simctl.json("submit", shift, *after(group), *settings(f"advection.v.result.job={group}"), "--detach")
    assert [job["settings"]["advection.v.result.job"] for job in both["jobs"]] == [
        job["settings"]["advection.ink.result.job"] for job in both["jobs"]
    ]
    assert len(both["jobs"]) == 3
