"""What the data folder keeps, drops and refuses to serve."""

import contextlib
import re
import shutil
import sqlite3
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import ENDLESS, ROOT, contents, refused_start, wait_until, write_problem


def job_ids(simctl):
    return [job["id"] for job in simctl.json("list")["jobs"]]


@pytest.mark.parametrize("part", [[], ["--slice", "y=3"]], ids=["whole", "slice"])
def test_a_damaged_result_is_never_served(daemon, simctl, part):
    job = simctl.json("submit", write_problem())
    stored = daemon.file_of(job["fields"]["ink"])
    stored.write_bytes(bytes(stored.stat().st_size))
    assert simctl.json("get", job["id"], "--out", "out", *part, status=3)["error"]["reason"] == "CORRUPT_DATA"
    assert not list(Path("out").glob("*ink*"))
    assert "1 stored array is damaged" in simctl("doctor", status=3).stdout
    simctl("delete", job["id"])
    simctl("doctor")


@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(b"rot"), Path.unlink], ids=["changed", "missing"])
def test_a_damaged_snapshot_spares_the_rest_and_is_mended_from_a_backup(daemon, simctl, damage):
    job = simctl.json("submit", write_problem(more="output { snapshot_every: 5 }"), "--out", "whole")["id"]
    expected = contents("whole")
    values = expected.pop("snapshots/ink_000000005.npy")[128:]
    (stored,) = (path for path in daemon.arrays() if path.read_bytes() == values)
    damage(stored)
    assert "snapshots/ink_000000005.npy is damaged or lost" in simctl("get", job, "--out", "out", status=3).stderr
    assert contents("out") == expected | {"snapshots/index.csv": b"step,time\n0,0\n10,0.1\n"}
    assert f"these: {job}" in simctl("doctor", status=3).stdout

    stored.write_bytes(values)
    simctl("get", job, "--out", "out")
    assert contents("out") == contents("whole")
    simctl("doctor")


@pytest.mark.parametrize("damage", [bytes(16 * 24 * 8), bytes(100), b""], ids=["changed", "cut", "empty"])
def test_a_damaged_input_is_replaced_by_the_next_submit(daemon, simctl, damage):
    np.save("u", np.ones((16, 24)))
    problem = write_problem(u='file: "u.npy"')
    first = simctl.json("submit", problem)
    daemon.file_of(first["problem"]["advection"]["u"]["array"]).write_bytes(damage)
    assert re.search("advection.u.* damaged .* submit the problem again", simctl("submit", problem, status=3).stderr)
    assert simctl.json("submit", problem)["fields"] == first["fields"]


def test_a_damaged_reference_passes_no_job(daemon, simctl):
    simctl("reference", "add", "kept", simctl.json("submit", write_problem())["id"])
    stored = daemon.data / "references/kept/ink.npy"
    np.save(stored, np.load(stored) * np.float32(1.00001))
    assert simctl.json("submit", write_problem(), status=3)["error"]["reason"] == "CORRUPT_DATA"


def test_deleting_frees_only_what_nothing_else_uses(daemon, simctl):
    np.save("u", np.ones((16, 24)))
    problem = write_problem(u='file: "u.npy"', more="output { snapshot_every: 5 }")
    first, second = (simctl.json("submit", problem, "--out", name)["id"] for name in ["first", "second"])
    simctl("reference", "add", "kept", first)
    running = simctl.detach(write_problem("endless.txtpb", **ENDLESS))
    assert "cancel it first" in simctl.refusal("delete", first, running)
    assert "no job" in simctl.refusal("delete", first, "nosuchid")

    assert simctl.json("delete", first) == {"deleted": [first]}
    assert "no job" in simctl.refusal("show", first)
    simctl("get", second, "--out", "again")
    assert contents("again") == contents("second")

    simctl("cancel", running)
    simctl("delete", second, running)
    wait_until(lambda: not daemon.arrays())
    assert simctl.json("submit", problem)["verdict"] == "PASSED"


def test_retention_by_age_spares_references_and_running_jobs(start_daemon):
    daemon = start_daemon(config="retention { days: 3e-5 unused_hours: 1e-4 }")
    simctl = daemon.simctl
    simctl("reference", "add", "kept", simctl.json("submit", write_problem())["id"])
    running = simctl.detach(write_problem("endless.txtpb", **ENDLESS))
    wait_until(lambda: job_ids(simctl) == [running] and not daemon.arrays())
    assert "older than retention.days" in daemon.log.read_text()
    simctl("cancel", running)
    assert simctl.json("submit", write_problem())["verdict"] == "PASSED"


def test_retention_by_size_deletes_the_oldest_jobs(start_daemon):
    simctl = start_daemon(config=f"retention {{ gibibytes: {2.5 / 1024} }}").simctl
    mebibyte = {"cells": "[512, 512]", "time": "step: 1e-4 steps: 1"}
    ids = [simctl.json("submit", write_problem(**mebibyte, ink=f"constant: {n}"))["id"] for n in range(4)]
    wait_until(lambda: job_ids(simctl) == [ids[3], ids[2]])
    assert 2 << 20 < int(simctl.json("status")["stored_bytes"]) < 2.5 * (1 << 20)


def test_unused_arrays_and_abandoned_uploads_are_collected(start_daemon):
    daemon = start_daemon(config="retention { unused_hours: 3e-4 }")
    daemon.simctl("submit", write_problem())
    used = daemon.arrays()
    np.save("ink", np.ones((16, 24)))
    daemon.simctl("reference", "add", "ones", "ink.npy")
    abandoned = daemon.data / "uploads/local" / ("a" * 32)
    abandoned.write_bytes(b"half of an array")
    wait_until(lambda: daemon.arrays() == used and not abandoned.exists())
    daemon.simctl("submit", write_problem(ink="constant: 1", more='check { reference: "ones" }'))


@pytest.mark.parametrize("lose", [Path.unlink, lambda path: path.write_bytes(b"")], ids=["missing", "empty"])
def test_arrays_outlive_a_lost_database(daemon, simctl, lose):
    simctl("submit", write_problem())
    daemon.stop()
    lose(daemon.data / "simserve.db")
    before = contents(daemon.data)
    assert "missing or empty" in refused_start("--data", daemon.data)
    assert contents(daemon.data) == before


def test_a_crash_while_a_reference_is_replaced_leaves_the_old_one(daemon, simctl):
    simctl("reference", "add", "kept", simctl.json("submit", write_problem())["id"])
    daemon.crash()
    (daemon.data / "references/.replaced").mkdir()
    (daemon.data / "references/kept").rename(daemon.data / "references/.replaced/kept")
    daemon.start()
    assert simctl.json("submit", write_problem(more='check { reference: "kept" }'))["verdict"] == "PASSED"


def test_a_newer_format_is_refused_untouched(daemon, simctl):
    simctl("submit", write_problem())
    daemon.stop()
    with contextlib.closing(sqlite3.connect(daemon.data / "simserve.db")) as database:
        database.execute("PRAGMA user_version = 6")
    (daemon.data / ".drafts/of a newer daemon").write_text("kept")
    before = contents(daemon.data)
    assert "version 6, and this simserve reads up to 5" in refused_start("--data", daemon.data)
    assert contents(daemon.data) == before


def test_the_manuals_backup_of_a_running_daemon_restores(start_daemon):
    if not shutil.which("sqlite3") or not shutil.which("rsync"):
        pytest.skip("sqlite3 or rsync is missing")
    daemon = start_daemon(config="checkpoint_seconds: 0.05")
    job = daemon.simctl.json("submit", write_problem(more="output { snapshot_every: 5 }"), "--out", "before")
    daemon.simctl("reference", "add", "kept", job["id"])
    running = daemon.simctl.detach(write_problem("endless.txtpb", **ENDLESS))
    daemon.simctl.wait_for_checkpoint(running)
    (script,) = re.findall(r"```sh\n(.*?\.backup.*?)```", (ROOT / "docs/storage.md").read_text(), re.DOTALL)
    subprocess.run(
        ["bash", "-ec", script.replace("/var/lib/simserve", "data").replace("/backup/simserve", "copy")], check=True
    )
    daemon.crash()

    restored = start_daemon("copy").simctl
    restored("get", job["id"], "--out", "after")
    assert contents("after") == contents("before")
    restored.wait_for_steps(running, attempt=2)
    restored("cancel", running)
    assert restored.json("submit", write_problem())["verdict"] == "PASSED"
