"""A contest's rules, its class and its grades."""

import csv
import io
import json
import shutil
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import plain
import pytest
from api_client import failure
from contests import ANSWER, HONEST, INIT, grade, slower_by, write_contest, write_entry
from harness import EXAMPLES
from sim.v1 import contest_service_pb2, entry_pb2


def table_of(text):
    return {row["student"]: row for row in csv.DictReader(io.StringIO(text))}


def test_the_reference_is_float64_of_the_floats_that_programs_get(daemon_on_device):
    simctl = daemon_on_device.simctl
    x, y = plain.centres(128, 64, 1 / 128, 0.75 / 64)
    ink = np.random.default_rng(1).random(x.shape)
    np.save("ink.npy", ink)
    simctl("contest", "create", write_contest(ink='file: "ink.npy"'))
    assert simctl.json("list")["jobs"] == []

    def rounded(values):
        return np.float32(values).astype(float)

    courant = [rounded(-3 * (y - 0.375)) * rounded(0.004) * 128, rounded(3 * (x - 0.5)) * rounded(0.004) / (0.75 / 64)]
    stored = np.fromfile(max(daemon_on_device.arrays(), key=lambda file: file.stat().st_size)).reshape(x.shape)
    expected = plain.advect(rounded(ink), *courant, 12)
    assert plain.max_rel_error(stored, expected) < 1e-13

    bilinear = plain.max_rel_error(plain.advect(rounded(ink), *courant, 12, plain.upwind), expected)
    lenient = write_contest("lenient", ink='file: "ink.npy"', more=f"check {{ tolerance: {1.001 * bilinear} }}")
    assert "problem 1: a first-order scheme would pass" in simctl.refusal("contest", "create", lenient)


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        ({"ink": "constant: 0"}, "zeros would pass"),
        ({"u": "constant: 0", "v": "constant: 0"}, "the unchanged input would pass"),
        (
            {"time": "step: 0.0078125 steps: 9", "u": "constant: 1", "v": "constant: 0"},
            "a first-order scheme would pass",
        ),
        ({"time": "step: 0.1 steps: 9"}, "Courant number"),
        ({"cells": "[128, 100]"}, "multiples of 64 up to 32768, and at most 2^27 cells, not 128 x 100"),
        ({"cells": "[32832, 64]"}, "multiples of 64 up to 32768"),
        ({"cells": "[16384, 8256]"}, "at most 2^27 cells"),
        ({"grid": "length: [1, 1] periodic: [true, false]"}, "have walls"),
        ({"time": "step: 0.004 end: 0.01"}, "a whole number of steps"),
    ],
)
def test_a_problem_that_would_grade_nothing_is_refused(simctl, problem, cause):
    message = simctl.refusal("contest", "create", write_contest(**problem))
    assert "course.txtpb: problem 1: " in message
    assert cause in message
    assert (simctl.json("contest", "list")["contests"], simctl.json("list")["jobs"]) == ([], [])


def test_a_teacher_is_warned_of_what_is_likely_a_slip(simctl):
    rules = 'problem { number: 2 file: "open.txtpb" hidden: true tolerance: 1e-9 } deadline: "2020-01-01 09:00+09"'
    done = simctl("contest", "create", write_contest(rules=rules))
    for text in ["the server has no GPU", "right programs may fail", "the same as problem 1", "deadline has passed"]:
        assert text in done.stderr
    assert done.stderr.count("Computing the reference") == 1
    assert "2020-01-01T09:00:00+09:00" in done.stdout
    other_kind = write_contest("other", f'problem {{ number: 2 file: "{EXAMPLES}/cavity.txtpb" }}')
    assert "`simctl check` grades the answers to other kinds" in simctl.refusal("contest", "create", other_kind)


def test_what_the_server_would_overwrite_is_refused(simctl):
    for rules, cause in [
        ('extensions { key: "ada" value: "2099-01-01T00:00Z" } revision: 2', "give each with `simctl contest extend`"),
        ('teacher: "grace"', "teacher: the server sets this"),
        ('problem { number: 2 file: "open.txtpb" steps: 5 }', "problem 2: steps: the server sets this"),
    ]:
        assert cause in simctl.refusal("contest", "create", write_contest(rules=rules))


def test_a_hidden_problem_shows_a_student_only_a_verdict_and_a_time(lab):
    teacher, student = lab.user("teacher"), lab.user("ada")
    teacher("contest", "create", write_contest(hidden=True, repeats=2))
    body = f'{INIT} printf("LEAK %d\\n", p.nt); solve(&p); {ANSWER} return n == 7 ? p.nt : 0;'
    entry = grade(student, "RUNTIME_ERROR", "course", write_entry(body=body))
    teacher("regrade", entry["id"], status=1)
    shown, hidden = entry["problems"]
    assert "LEAK 12" in shown["output"]
    assert {field for field, value in hidden.items() if value} == {"number", "verdict", "seconds", "hidden"}
    assert (entry["points"], entry["seconds"]) == (2, 0)
    assert "the server has no GPU" in entry["device_note"]

    looks = [["entry", "show", entry["id"]], ["entry", "list", "course"], ["contest", "show", "course"], ["list"]]
    looks += [["contest", "list"], ["show", entry["id"]], ["contest", "export", "course", "--format", "junit"]]
    secrets = ["LEAK 17", "status 17", "secret", "   192", "toolkit version 0.1.0 is initialized. problem no is 7"]
    seen_by = {who: "".join(who(*look, "--json").stdout for look in looks[:5]) for who in [teacher, student]}
    assert all(secret in seen_by[teacher] for secret in secrets)
    seen_by[student] += "".join(student(*look, "--json").stdout for look in looks[5:])
    seen_by[student] += teacher("contest", "export", "course", "--format", "gradescope").stdout
    assert not [secret for secret in secrets if secret in seen_by[student]]


def test_a_deadline_counts_at_submission_and_can_be_extended_for_one(lab):
    teacher, ada, bob = lab.user("teacher"), lab.user("ada"), lab.user("bob")
    teacher("contest", "create", write_contest())
    lab.simctl("drain")
    in_time = ada("grade", "course", write_entry(), "--detach").stdout.strip()
    teacher("contest", "create", write_contest(rules=f'deadline: "{datetime.now(UTC).isoformat()}"'), "--force")
    lab.simctl("undrain")
    assert ada.json("wait", in_time)["verdict"] == "ACCEPTED"
    assert ada.json("grade", "course", "entry", status=2)["error"]["reason"] == "DEADLINE_PASSED"

    assert "is not after the contest's" in teacher.refusal("contest", "extend", "course", "bob", "2020-01-01T00:00Z")
    assert "its offset from UTC" in teacher.refusal("contest", "extend", "course", "bob", "2099-01-01 12:00")
    teacher("contest", "extend", "course", "Bob", "2099-01-01T12:00+09:00")
    grade(bob, "ACCEPTED", "course", "entry")
    assert "deadline of course passed" in ada.refusal("grade", "course", "entry")
    assert [list(who.json("contest", "show", "course")["extensions"]) for who in [ada, bob]] == [[], ["bob"]]
    grade(teacher, "ACCEPTED", "course", "entry", "--student", "ADA")
    assert len(ada.json("entry", "list", "course")["entries"]) == 2
    teacher("contest", "extend", "course", "bob", "--undo")
    assert "deadline of course passed" in bob.refusal("grade", "course", "entry")


def send(api, parts):
    requests = (contest_service_pb2.SubmitEntryRequest(**part) for part in parts)
    return api.call("stream_unary", "ContestService/SubmitEntry", requests, entry_pb2.Entry)


def test_an_upload_counts_once_it_is_whole(lab):
    lab.simctl("contest", "create", write_contest())
    stored = lab.arrays()
    header = {"header": {"contest": "course", "file_bytes": 4}}

    def slowly():
        yield header | {"data": b"ab"}
        time.sleep(0.3)
        deadline = datetime.now(UTC) - timedelta(seconds=0.1)
        lab.simctl("contest", "create", write_contest(rules=f'deadline: "{deadline.isoformat()}"'), "--force")
        yield {"data": b"cd"}

    with lab.api("ada") as ada:
        assert "the header has 4, and 2 came" in failure(lambda: send(ada, [header, {"data": b"ab"}]))
        assert "more than the header's 4" in failure(lambda: send(ada, [header, {"data": b"abcde"}]))
        assert lab.arrays() == stored
        once = [{"header": header["header"] | {"request_id": "once"}, "data": b"abcd"}]
        first = send(ada, once)
        assert "DEADLINE_PASSED" in failure(lambda: send(ada, slowly()))
        assert send(ada, once).id == first.id
    assert len(lab.arrays() - stored) == len(lab.simctl.json("entry", "list", "course")["entries"]) == 1


def test_each_student_has_a_rate_limit_of_their_own(lab):
    teacher, ada = lab.user("teacher"), lab.user("ada")
    teacher("contest", "create", write_contest(rules="entries_per_hour: 2"))
    lab.simctl("drain")
    sending = ["grade", "course", write_entry(), "--detach"]
    teacher(*sending, "--student", "ada")
    first = ada(*sending).stdout.strip()
    ada("cancel", first)
    ada("delete", first)
    racing = [ada.start(*sending) for _ in range(4)]
    assert sorted(process.wait() for process in racing) == [0, 2, 2, 2]
    assert "takes 2 entries an hour from each student; try again in " in ada.refusal(*sending)
    for who in [lab.user("bob"), teacher, teacher, teacher]:
        who(*sending)


def test_a_teacher_follows_and_cancels_entries_and_none_is_lost_by_that(lab):
    teacher, ada = lab.user("teacher"), lab.user("ada")
    assert "not users yet: Yan\n" in teacher("contest", "create", write_contest(rules='student: ["ada", "Yan"]')).stderr
    lab.simctl("drain")
    entry = ada("grade", "course", write_entry(), "--detach").stdout.strip()
    lab.user("bob").refusal("show", entry)
    teacher("cancel", entry)
    teacher("delete", entry, status=4)
    assert "yet to be graded" in teacher.refusal("contest", "export", "course")
    (again,) = teacher.json("regrade", "course", "--ungraded", "--student", "ADA", "--detach")["entries"]
    ada("cancel", again["job_id"], status=4)
    teacher("grade", "course", "entry", "--student", "YAN", "--detach")
    lab.simctl("undrain")
    assert [who.json("wait", entry)["verdict"] for who in [ada, teacher]] == ["ACCEPTED"] * 2
    teacher("wait", lab.user("yan").json("entry", "list", "course")["entries"][0]["id"])
    grade(lab.user("yan"), "ACCEPTED", "course", "entry")
    assert (
        len(ada.json("leaderboard", "course")["rows"])
        == len(table_of(teacher("contest", "export", "course").stdout))
        == 2
    )


def test_a_class_is_graded_ranked_and_exported(lab):
    teacher = lab.user("teacher")
    teacher("contest", "create", write_contest(hidden=True, rules='student: ["ada", "absent"]'))
    hostile = '=1+1 <b>&"'
    write_entry("class/ada", slower_by(0.9, problem=1))
    shutil.make_archive("class/Bob Noyce", "zip", write_entry("bob", slower_by(0.6)))
    write_entry(f"class/{hostile}", "if (n == 7) return 1;" + HONEST)
    write_entry("class/dan", "syntax error")
    Path("class/notes.txt").touch()
    Path("class/eve").symlink_to("ada")
    Path("class/empty.zip").touch()
    Path("class/fay.rar").write_text("Rar!")
    done = teacher("grade", "course", "--all", "class", "--json", status=2)
    assert "left out class/eve" in done.stderr
    assert "left out class/notes.txt" in done.stderr
    assert [each["student"] for each in json.loads(done.stdout)["refused"]] == ["empty", "fay"]
    assert 'the grades lack the work of "empty", "fay"' in done.stderr
    assert '"dan" is not among the contest\'s students' in done.stderr
    entries = {entry["student"]: entry for entry in json.loads(done.stdout)["entries"]}
    assert entries["ada"]["seconds"] == entries["ada"]["problems"][1]["seconds"]
    worse = grade(lab.user("ada"), "ACCEPTED", "course", write_entry(body=slower_by(1.2)))

    def ranking():
        return [(row["rank"], row["entry_id"]) for row in lab.user("ada").json("leaderboard", "course")["rows"]]

    assert ranking() == [(1, entries["ada"]["id"]), (2, entries["Bob Noyce"]["id"])]
    assert "--reason" in teacher.refusal("entry", "disqualify", entries["ada"]["id"])
    teacher("entry", "disqualify", entries["ada"]["id"], "--reason", "another method")
    assert ranking() == [(1, entries["Bob Noyce"]["id"]), (2, worse["id"])]
    assert "DISQUALIFIED: another method" in lab.user("ada")("entry", "show", entries["ada"]["id"]).stdout
    teacher("entry", "disqualify", entries["Bob Noyce"]["id"], "--reason", "copied")
    teacher("entry", "disqualify", entries["ada"]["id"], "--undo")
    teacher("entry", "source", entries["Bob Noyce"]["id"])
    assert Path(f"Bob-Noyce-{entries['Bob Noyce']['id']}.zip").read_bytes() == Path("class/Bob Noyce.zip").read_bytes()

    table = table_of(teacher("contest", "export", "course").stdout)
    assert {student: (row["points"], row["max_points"], row["verdict"]) for student, row in table.items()} == {
        "'" + hostile: ("2", "12", "RUNTIME_ERROR"),
        "Bob Noyce": ("0", "12", "DISQUALIFIED"),
        "absent": ("0", "12", "NO_ENTRY"),
        "ada": ("12", "12", "ACCEPTED"),
        "dan": ("0", "12", "COMPILE_ERROR"),
    }
    assert float(table["ada"]["problem_1_seconds"]) == pytest.approx(entries["ada"]["problems"][0]["seconds"], abs=1e-6)
    assert list(table_of(lab.user("ada")("contest", "export", "course").stdout)) == ["ada"]

    teacher("contest", "export", "course", "--out", "grades.xml")
    suites = {suite.get("name"): suite for suite in ElementTree.parse("grades.xml").getroot()}
    assert [suites[name].get("failures") for name in ["ada", hostile, "dan"]] == ["0", "1", "2"]
    assert suites[hostile].find("testcase[@name='problem 7']/failure").get("type") == "RUNTIME_ERROR"
    assert suites[hostile].find("properties/property[@name='points']").get("value") == "2"

    assert "for one student, and there are 5" in teacher.refusal("contest", "export", "course", "--out", "results.json")
    teacher("contest", "export", "course", "--format", "gradescope", "--out", "results")
    results = {file.parent.name: json.loads(file.read_text()) for file in Path("results").glob("*/results.json")}
    assert sorted(each["score"] for each in results.values()) == [0, 0, 0, 2, 12]
    assert [(test["score"], test["max_score"], test["status"]) for test in results["ada"]["tests"]] == [
        (2, 2, "passed"),
        (10, 10, "passed"),
    ]
    assert "main.c:" in results["dan"]["output"]
    assert (
        json.loads(teacher("contest", "export", "course", "--student", "ada", "--format", "gradescope").stdout)
        == results["ada"]
    )


def test_grading_a_class_again_undoes_no_disqualification(simctl):
    simctl("contest", "create", write_contest())
    shutil.copy(shutil.make_archive("class/eve", "zip", write_entry()), "class/ada.zip")
    sending = ["grade", "course", "class/eve.zip", "--student", "EVE"]
    first = simctl.json(*sending)["id"]
    simctl("grade", "course", "--all", "class")
    assert "counts for" not in simctl("entry", "disqualify", first, "--reason", "copied").stderr
    simctl("grade", "course", "--all", "class", status=1)

    def ranked():
        return sorted(row["student"].lower() for row in simctl.json("leaderboard", "course")["rows"])

    assert ranked() == ["ada"]
    assert [each["disqualified"] for each in simctl.json("entry", "list", "course", "--student", "eve")["entries"]] == [
        "copied"
    ] * 3
    simctl("entry", "disqualify", first, "--undo")
    assert not any(each["disqualified"] for each in simctl.json("entry", "list", "course")["entries"])
    simctl("entry", "disqualify", first, "--reason", "copied")

    write_entry("class/Eve")
    warnings = simctl("grade", "course", "--all", "class", status=1).stderr
    assert f"will count, though their entry {first} is disqualified: copied" in warnings
    assert 'class/eve.zip is more work of "eve"' in warnings
    assert ranked() == ["ada", "eve"]
    assert 'counts for "EVE": ACCEPTED, with 2' in simctl("entry", "disqualify", first, "--reason", "copied").stderr


def test_a_regrade_keeps_earlier_verdicts_and_takes_the_teachers_command(simctl):
    simctl("contest", "create", write_contest())
    entry = grade(simctl, "RUNTIME_ERROR", "course", write_entry(body="if (argc < 3) return 2;" + HONEST))
    again = simctl.json("regrade", entry["id"], "--command", "./main -x {}")
    assert (again["verdict"], again["command"]) == ("ACCEPTED", "./main -x {}")
    assert [(old["verdict"], old["command"]) for old in again["earlier"]] == [("RUNTIME_ERROR", "")]

    assert "--force changes it" in simctl.refusal("contest", "create", write_contest(hidden=True))
    assert "no entry counts until" in simctl("contest", "create", "course.txtpb", "--force").stderr
    assert simctl.json("leaderboard", "course")["rows"] == []
    assert "yet to be graded" in simctl.refusal("contest", "export", "course")
    (latest,) = simctl.json("regrade", "course")["entries"]
    assert (latest["points"], [old["verdict"] for old in latest["earlier"]]) == (12, ["RUNTIME_ERROR", "ACCEPTED"])

    simctl("contest", "create", "course.txtpb")
    assert "Computing" not in simctl("contest", "create", write_contest(hidden=True, repeats=2), "--force").stderr
    assert len(simctl.json("leaderboard", "course")["rows"]) == 1
    assert 'course has no entry of "nobody"' in simctl.refusal("regrade", "course", "--student", "nobody")
    assert "no contest or entry" in simctl.refusal("regrade", "curse")
    for command in ["resume", "get"]:
        assert "a contest's work" in simctl.refusal(command, entry["id"])


def test_grades_outlive_their_jobs_and_a_restart_and_go_with_their_contest(lab):
    teacher, ada = lab.user("teacher"), lab.user("ada")
    teacher("contest", "create", write_contest())
    problems = lab.arrays()
    entry = grade(ada, "ACCEPTED", "course", write_entry())
    assert len(lab.arrays() - problems) == 1  # the source, and no longer the build
    ada("delete", entry["id"])
    lab.crash()
    lab.start()
    assert ada.json("entry", "show", entry["id"]) == entry
    teacher("regrade", "course")
    assert "has jobs, references, contests or entries" in lab.simctl.refusal("user", "remove", "ada")
    lab.simctl("drain")
    waiting = lab.user("bob")("grade", "course", "entry", "--detach").stdout.strip()
    lab.simctl("user", "remove", "ada", "--force")
    assert [each["student"] for each in teacher.json("entry", "list", "course")["entries"]] == ["bob"]
    assert "--force deletes them" in teacher.refusal("contest", "delete", "course")
    teacher("contest", "delete", "course", "--force")
    assert lab.simctl.json("show", waiting)["state"] == "CANCELLED"
    assert lab.arrays() == set()


def test_the_server_decides_who_teaches_and_how_much_they_may_allow(start_lab):
    lab = start_lab(config='contests { teacher: "Grace" } limits { job_seconds: 150 }')
    grace = lab.user("grace")
    assert "not among this server's teachers" in lab.user("ada")("contest", "create", write_contest(), status=4).stderr
    assert "limit for a job is 150 s" in grace.refusal("contest", "create", write_contest(repeats=3))
    assert "more than the server's memory" in grace.refusal(
        "contest", "create", write_contest(rules="memory_mebibytes: 1e7")
    )
    grace("contest", "create", write_contest())
    root = lab.user("root")
    assert "another user has a contest" in root.refusal("contest", "create", write_contest("COURSE"))
    changed = root.json("contest", "create", write_contest(repeats=2), "--force")
    assert (changed["teacher"], changed["repeats"]) == ("grace", 2)
    assert "only grace can give" in root.refusal("contest", "create", write_contest(hidden=True), "--force")
    cramped = write_contest("cramped", "memory_mebibytes: 16", cells="[1024, 1024]", time="step: 0.0004 steps: 1")
    assert "inputs and answer alone take 16.0 MiB" in grace.refusal("contest", "create", cramped)
    for option in ["--student", "--command", "--build-command"]:
        assert (
            "only grace, who teaches" in lab.user("ada")("grade", "course", write_entry(), option, "x", status=4).stderr
        )
