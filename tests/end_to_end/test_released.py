"""What a release has promised still holds: its API, its flags, and its data."""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from contests import grade, write_entry
from harness import ROOT, wait_until
from interface import describe_api, facts_of, present_names
from lab import with_site_certificate
from released import RELEASED, format_of, present_format, released_facts, released_names
from stored_folder import digests_of_results

needs_sources = pytest.mark.skipif(not (ROOT / "CMakeLists.txt").exists(), reason="a bundle's host may lack protoc")
FORMATS = sorted(int(path.name.split("-")[1].split(".")[0]) for path in RELEASED.glob("format-*"))
RECORD_IT = "these are new; record them with tests/end_to_end/released.py"


@needs_sources
def test_the_api_keeps_all_that_it_has_had():
    present = facts_of(describe_api())
    assert sorted(released_facts() - present) == [], "a program written against a release would break"
    assert sorted(present - released_facts()) == [], RECORD_IT


def test_the_commands_and_the_python_package_keep_their_names():
    present = present_names()
    assert {"simctl user add --quota", "simctl compare takes argument 2", "simserve --web"} <= present
    python = ["Client.__init__(ca_file)", "Group.__getitem__", "Job.id", "Progress.step", "Snapshot.step"]
    assert {f"simserve.{name}" for name in python} <= present
    assert sorted(released_names() - present) == [], "a script written against a release would break"
    assert sorted(present - released_names()) == [], RECORD_IT


@needs_sources
@pytest.mark.parametrize(
    ("file", "old", "new", "breaks"),
    [
        ("job", "string owner = 3;", "", True),
        ("job", "string owner = 3;", "string user = 3;", True),
        ("job", "string owner = 3;", "string owner = 99;", True),
        ("job", "string owner = 3;", "bytes owner = 3;", True),
        ("job", "string owner = 3;", "repeated string owner = 3;", True),
        ("job", "string owner = 3;", "oneof who { string owner = 3; }", True),
        ("job", "string owner = 3;", 'string owner = 3 [json_name = "user"];', True),
        ("job", "optional double seconds_left", "double seconds_left", True),
        ("job", "MISMATCH = 2;", "WRONG = 2;", True),
        ("job", "MISMATCH = 2;", "MISMATCH = 9;", True),
        ("job_service", "rpc GetJob(", "rpc FetchJob(", True),
        ("job_service", "(stream WatchJobResponse)", "(WatchJobResponse)", True),
        ("job_service", "GetJob(GetJobRequest)", "GetJob(CancelJobRequest)", True),
        ("job", "string owner = 3;", "string owner = 3; optional string team = 99;", False),
        ("job", "MISMATCH = 2;", "MISMATCH = 2; CLOSE = 9;", False),
        ("job_service", "rpc GetJob(", "rpc Peek(GetJobRequest) returns (Job); rpc GetJob(", False),
    ],
)
def test_a_breaking_change_is_told_from_an_addition(file, old, new, breaks):
    shutil.copytree(ROOT / "proto/sim", "proto/sim")
    path = Path(f"proto/sim/v1/{file}.proto")
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    assert bool(released_facts() - facts_of(describe_api(Path("proto")))) == breaks


def test_there_is_a_stored_folder_of_every_format():
    assert list(range(1, present_format() + 1)) == FORMATS


def unpack(version):
    with tarfile.open(RELEASED / f"format-{version}.tar.xz") as tar:
        tar.extractall()
    assert format_of(Path("data")) == version


def without_additions(now, before):
    """A later release may say more."""
    if isinstance(now, dict) and isinstance(before, dict):
        return {name: without_additions(value, before[name]) for name, value in now.items() if name in before}
    if isinstance(now, list) and len(now) == len(before):
        return [without_additions(*pair) for pair in zip(now, before, strict=True)]
    return now


@pytest.mark.parametrize("version", FORMATS[:2])
def test_a_folder_from_before_users_opens_whole(start_daemon, version):
    """That daemon crashed with a job finished and kept as a reference, a job running and a job queued."""
    unpack(version)
    unused = Path("data/arrays/local", "a" * 32)
    unused.write_text("of no job")
    daemon = start_daemon(config="retention { unused_hours: 1e-4 }")
    wait_until(lambda: not unused.exists())

    *unfinished, old = [job["id"] for job in daemon.simctl.json("list")["jobs"]]
    assert [daemon.simctl.json("wait", job)["check"]["message"][:8] for job in unfinished] == ["CHECK OK"] * 2
    daemon.simctl("delete", *unfinished)
    daemon.simctl("get", old, "--out", "out")
    ink = np.arange(30).reshape(5, 6)
    assert np.array_equal(np.load("out/snapshots/ink_000000001.npy"), np.roll(ink, 1, axis=1))
    assert np.array_equal(np.load("out/ink.npy"), np.roll(ink, 2, axis=1))
    daemon.simctl("delete", old)
    assert not daemon.arrays()


@pytest.mark.parametrize("version", FORMATS[2:])
def test_a_stored_folder_opens_whole_and_its_work_goes_on(start_lab, version):
    unpack(version)
    record = json.loads(Path("record.json").read_text())
    lab = start_lab(config=with_site_certificate(), OMP_NUM_THREADS="1")
    lab.tokens["ada"] = record["token"]
    ada = lab.user("ada", SIMCTL_CA_FILE="site.pem")
    assert ada.json("status")["caller"]["quota_bytes"] == str(1 << 30)
    for words, answer in record["answers"]:
        if words[0] != "reference":
            assert without_additions(lab.simctl.json(*words), answer) == answer
            continue
        kept = {each["name"]: each for each in lab.simctl.json(*words)["references"]}
        assert all(without_additions(kept[each["name"]], each) == each for each in answer["references"])
    assert [each["name"] for each in lab.simctl.json("worker", "list")["tokens"]] == record.get("worker_tokens", [])
    for job, digests in record["results"].items():
        assert digests_of_results(ada, job) == digests

    assert "stored" in ada.json("show", record["queued"])["waiting_reason"]
    lab.simctl("undrain")
    assert ada.json("wait", record["queued"])["verdict"] == "PASSED"
    for job in record["checkpointed"]:
        resumed = ada.json("resume", job, "--time-limit", "1h", "--out", f"{job}-resumed")
        assert resumed["start_step"] == 2
        Path("whole.json").write_text(json.dumps(resumed["problem"]))
        ada("submit", "whole.json", "--out", f"{job}-whole")
        assert "CHECK OK" in ada("compare", f"{job}-resumed", f"{job}-whole").stdout
    if version >= 4:
        grade(ada, "ACCEPTED", "course", write_entry())
