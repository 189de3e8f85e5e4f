"""Starting, stopping and losing the daemon and its workers."""

import os
import signal
import socket
from pathlib import Path

import psutil
import pytest
from harness import (
    ENDLESS,
    Daemon,
    Simctl,
    free_address,
    has_ended,
    read_until,
    refused_start,
    wait_until,
    write_problem,
)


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


def test_loopback_may_waive_tls_and_ignores_a_proxy(start_daemon, monkeypatch):
    daemon = start_daemon(listen=free_address(), config="insecure_loopback: true")
    with socket.socket() as deaf_proxy:
        deaf_proxy.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{deaf_proxy.getsockname()[1]}")
        daemon.simctl("submit", write_problem())
    assert "in use" in refused_start("--data", "other", "--listen", daemon.address, "--insecure-loopback")


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0", "127.0.0.1:0", "localhost:0"])
def test_no_tcp_address_does_without_tls_unasked(address):
    assert "simserve init" in refused_start("--data", "data", "--listen", address)
    assert not Path("data").exists()


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0"])
def test_only_loopback_may_waive_tls(address):
    assert "only a loopback address" in refused_start("--data", "data", "--listen", address, "--insecure-loopback")


@pytest.mark.parametrize(("config", "mode"), [("", 0o700), ("socket_for_group: true", 0o770)])
def test_no_umask_opens_the_socket_or_the_data_to_others(start_daemon, config, mode):
    Path("data").mkdir()
    daemon = start_daemon(config=config, wrapper=["sh", "-c", 'umask 0; exec "$@"', "sh"])
    daemon.simctl("submit", write_problem())
    modes = {path.name: path.stat().st_mode & 0o777 for path in daemon.data.iterdir()}
    assert modes.pop("simserve.sock") == mode
    assert {bits & 0o077 for bits in modes.values()} == {0}


def test_a_second_daemon_takes_neither_the_data_nor_the_socket(daemon, simctl):
    assert "another simserve" in refused_start("--data", daemon.data, "--listen", "unix:other.sock")
    assert "another program" in refused_start("--data", "other", "--listen", daemon.address)
    assert simctl.json("status")["pid"] == daemon.process.pid


def test_a_server_that_is_down_is_never_replaced_by_a_local_one():
    assert Simctl()("submit", write_problem(), status=4).stderr.endswith("nobody.sock: No such file or directory\n")
    assert "empty" in Simctl().refusal("submit", write_problem(), "--server", "")
    assert not Path("home").exists()


def test_the_users_own_daemon_is_started_again_under_a_watch(monkeypatch):
    monkeypatch.delenv("SIMCTL_SERVER")
    simctl = Simctl(SIMCTL_LOCAL_IDLE_SECONDS="1", SIMCTL_RETRY_SECONDS="60", CUDA_VISIBLE_DEVICES="")
    job = simctl.detach(write_problem(**ENDLESS))
    watch = simctl.start("watch", job)
    read_until(watch.stderr, "Running on")
    os.kill(simctl.json("status")["pid"], signal.SIGKILL)
    read_until(watch.stderr, "attempt 1 ended because the server stopped")
    daemon = psutil.Process(simctl.json("status")["pid"])
    simctl("cancel", job)
    assert "was cancelled" in watch.communicate()[0]
    wait_until(lambda: has_ended(daemon))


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
