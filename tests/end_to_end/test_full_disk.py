"""A daemon whose data folder is a small file system in its own mount namespace."""

import contextlib
import subprocess
from pathlib import Path

import numpy as np
import pytest
from api_client import Api
from harness import ENDLESS, contents, settings, wait_until, write_problem

MEBIBYTE = {"cells": "[512, 512]", "time": "step: 0.001 steps: 100"}


@pytest.fixture
def daemon(start_daemon, tmp_path):
    (tmp_path / "data").mkdir()
    wrapper = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=24m none data && exec "$@"', "sh"]
    if subprocess.run([*wrapper, "true"], capture_output=True).returncode != 0:
        pytest.skip("a private file system cannot be mounted here")
    return start_daemon(wrapper=wrapper, listen=f"unix:{tmp_path}/s.sock", config="checkpoint_seconds: 0.1")


@contextlib.contextmanager
def filled_by_another_program(daemon):
    folder = Path(f"/proc/{daemon.process.pid}/root{daemon.data}")
    wait_until((folder / ".reserve").exists)
    with (folder / "ballast").open("wb", buffering=0) as ballast, contextlib.suppress(OSError):
        while True:
            ballast.write(bytes(65536))
    yield
    (folder / "ballast").unlink()


def test_a_job_that_fills_the_disk_fails_alone(simctl):
    earlier = simctl.json("submit", write_problem(), "--out", "before")
    problem = write_problem("flood.txtpb", **MEBIBYTE, more="output { snapshot_every: 1 }")
    flood = simctl.json("submit", problem, "--out", "flood", status=3)
    assert flood["error"]["reason"] == "DISK_FULL"
    assert (flood["attempts"], "disk is full" in flood["error"]["message"]) == (1, True)
    assert len(list(Path("flood/snapshots").glob("*.npy"))) == flood["snapshot_count"] > 10

    simctl("get", earlier["id"], "--out", "after")
    assert contents("after") == contents("before")
    simctl("delete", flood["id"])
    simctl("submit", problem, *settings("time.steps=5"))


def test_jobs_wait_for_room_for_their_results_rather_than_fail(simctl):
    blocker = simctl.detach(write_problem("endless.txtpb", **ENDLESS, ink="constant: 0"))
    flood = simctl.detach(write_problem("flood.txtpb", **MEBIBYTE, more="output { snapshot_every: 1 }"))
    problem = write_problem(cells="[1024, 512]", time="step: 1e-4 steps: 2")
    behind = simctl.detach(problem)
    simctl("cancel", blocker)
    assert simctl.json("wait", flood, status=3)["error"]["reason"] == "DISK_FULL"
    wait_until(lambda: "result needs 2" in simctl.json("show", behind)["waiting_reason"])
    assert "result needs 2" in simctl("doctor", status=3).stdout
    assert "result needs 2" in simctl("submit", problem, status=3).stderr
    simctl("delete", flood)
    assert simctl.json("wait", behind)["attempts"] == 1
    assert simctl.json("status")["healthy"]


def test_an_upload_that_does_not_fit_is_refused_and_leaves_nothing(simctl):
    np.save("ink", np.ones((2048, 2048)))
    problem = write_problem(cells="[2048, 2048]", time="step: 1e-4 steps: 1", ink='file: "ink.npy"')
    free = simctl.json("status")["free_disk_bytes"]
    error = simctl.json("submit", problem, status=3)["error"]
    assert (error["reason"], "an array needs 32" in error["message"]) == ("DISK_FULL", True)
    assert int(free) - int(simctl.json("status")["free_disk_bytes"]) < 1 << 20
    simctl("submit", write_problem())


def test_while_the_disk_is_full_jobs_run_on_or_wait_and_can_be_cancelled(daemon, simctl):
    running = simctl.detach(write_problem("endless.txtpb", **ENDLESS))
    queued = simctl.detach(write_problem())
    simctl.wait_for_steps(running)
    with Api(daemon.address) as api:
        with filled_by_another_program(daemon):
            (warning,) = wait_until(lambda: simctl.json("show", running)["warnings"])
            assert "was not stored: the server's disk is full" in warning
            assert simctl.json("submit", write_problem(), status=3)["error"]["reason"] == "DISK_FULL"
            assert "disk is full" in simctl("doctor", status=3).stdout
            wait_until(lambda: not api.is_serving())
            simctl("cancel", running)
            assert "disk is full" in simctl.json("show", queued)["waiting_reason"]
        assert simctl.json("wait", queued)["attempts"] == 1
        wait_until(api.is_serving)
