"""Starting, stopping and losing the daemon and its workers."""

import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import numpy as np
import psutil
import pytest
from harness import ENDLESS, SIMSERVE, Daemon, Simctl, read_until, wait_until, write_problem


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def refused_start(*arguments):
    done = subprocess.run([SIMSERVE, *arguments], capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    return done.stderr


def test_a_job_is_tried_three_times_when_its_worker_is_killed(daemon_on_device, device):
    simctl = daemon_on_device.simctl
    job = simctl.detach(write_problem(**ENDLESS))
    following = simctl.detach(write_problem())
    for attempt in [1, 2, 3]:
        simctl.wait_for_steps(job, attempt)
        os.kill(daemon_on_device.worker_of(job), signal.SIGKILL)
    assert simctl.json("wait", job, status=3)["error"]["reason"] == "WORKER_LOST"
    assert simctl.json("wait", following)["device"]["kind"] == device


def test_cancelling_keeps_the_worker_for_the_next_job(daemon_on_device, device):
    simctl = daemon_on_device.simctl
    running, queued = (simctl.detach(write_problem(**ENDLESS)) for _ in range(2))
    simctl.wait_for_steps(running)
    worker = daemon_on_device.worker_of(running)
    for job in [queued, running, running]:
        assert simctl.json("cancel", job)["state"] == "CANCELLED"
    done = simctl.json("submit", write_problem())
    assert done["device"]["kind"] == device
    assert worker in [status["pid"] for status in simctl.json("status")["workers"]]
    assert "already SUCCEEDED" in simctl.refusal("cancel", done["id"])


def test_a_worker_that_ignores_a_cancel_is_replaced(daemon, simctl):
    job = simctl.detach(write_problem(**ENDLESS))
    simctl.wait_for_steps(job)
    os.kill(daemon.worker_of(job), signal.SIGSTOP)
    simctl("cancel", job)
    assert simctl.json("submit", write_problem())["state"] == "SUCCEEDED"


@pytest.mark.parametrize("end", [Daemon.stop, Daemon.crash])
def test_jobs_and_results_survive_a_restart(daemon, simctl, end):
    finished = simctl.json("submit", write_problem(more="output { snapshot_every: 5 }"), "--out", "before")
    simctl("reference", "add", "kept", finished["id"])
    running = simctl.detach(write_problem(**ENDLESS))
    queued = simctl.detach(write_problem())
    simctl.wait_for_steps(running)
    worker = psutil.Process(daemon.worker_of(running))
    watch = simctl.start("watch", running)
    read_until(watch.stderr, "Running on")

    end(daemon)
    assert f"`simctl watch {running}`" in read_until(watch.stderr, "cannot reach")
    assert watch.wait() == 4
    wait_until(lambda: has_ended(worker))
    daemon.start()

    assert simctl.json("get", finished["id"], "--out", "after") == finished
    for name in ["ink.npy", "series.csv", "snapshots/ink_000000005.npy", "snapshots/index.csv"]:
        assert Path("after", name).read_bytes() == Path("before", name).read_bytes()
    simctl.wait_for_steps(running, attempt=2)
    simctl("cancel", running)
    assert simctl.json("wait", queued)["verdict"] == "PASSED"


def test_a_damaged_stored_array_is_noticed(daemon, simctl):
    job = simctl.json("submit", write_problem())
    (stored,) = daemon.data.glob("arrays/*/" + job["fields"]["ink"]["digest"].split(":")[1])
    stored.write_bytes(bytes(stored.stat().st_size))
    assert simctl.json("get", job["id"], "--out", "out", status=3)["error"]["reason"] == "CORRUPT_DATA"
    assert not Path("out/ink.npy").exists()


@pytest.mark.parametrize("damage", [bytes(16 * 24 * 8), bytes(100), b""], ids=["changed", "cut", "empty"])
def test_a_damaged_input_is_replaced_by_the_next_submit(daemon, simctl, damage):
    np.save("u", np.ones((16, 24)))
    problem = write_problem(u='file: "u.npy"')
    first = simctl.json("submit", problem)
    (stored,) = daemon.data.glob("arrays/*/" + first["problem"]["advection"]["u"]["array"]["digest"].split(":")[1])
    stored.write_bytes(damage)
    assert re.search("advection.u.* damaged .* submit the problem again", simctl("submit", problem, status=3).stderr)
    assert simctl.json("submit", problem)["fields"] == first["fields"]


def test_loopback_works_and_ignores_a_proxy(tmp_path, monkeypatch):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with socket.socket() as deaf_proxy, Daemon(tmp_path / "data", listen=address) as daemon:
        deaf_proxy.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{deaf_proxy.getsockname()[1]}")
        daemon.simctl("submit", write_problem())
        assert "in use" in refused_start("--data", "other", "--listen", address)


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0"])
def test_other_addresses_are_refused(address):
    assert "no authentication" in refused_start("--data", "data", "--listen", address)
    assert not Path("data").exists()


def test_a_second_daemon_takes_neither_the_data_nor_the_socket(daemon, simctl):
    assert "another simserve" in refused_start("--data", daemon.data, "--listen", "unix:other.sock")
    assert "another program" in refused_start("--data", "other", "--listen", daemon.address)
    assert simctl.json("status")["pid"] == daemon.process.pid


def test_a_server_that_is_down_is_never_replaced_by_a_local_one():
    assert Simctl()("submit", write_problem(), status=4).stderr.endswith("nobody.sock: No such file or directory\n")
    assert "empty" in Simctl().refusal("submit", write_problem(), "--server", "")
    assert not Path("home").exists()


def test_the_users_own_daemon_starts_once_and_leaves_when_idle(tmp_path, monkeypatch):
    monkeypatch.delenv("SIMCTL_SERVER")
    home = tmp_path / ("too long for a socket " * 6)
    simctl = Simctl(XDG_DATA_HOME=str(home), SIMCTL_LOCAL_IDLE_SECONDS="2", CUDA_VISIBLE_DEVICES="")
    problem = write_problem()
    for submit in [simctl.start("submit", problem) for _ in range(3)]:
        assert "to local (your own daemon" in submit.communicate()[1]
        assert submit.returncode == 0
    for _ in range(2):
        daemon = psutil.Process(simctl.json("status")["pid"])
        assert len(simctl.json("list")["jobs"]) == 3
        wait_until(lambda process=daemon: has_ended(process))
