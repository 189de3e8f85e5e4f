"""Workers that hang, and GPUs that fault."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from harness import BUILD, ENDLESS, contents, has_ended, settings, wait_until, write_problem

# Stops one thread, as a kernel that never returns would, and leaves the heartbeat's alone.
STOP_THREAD = """
import ctypes, os, sys
ptrace, thread = ctypes.CDLL(None).ptrace, int(sys.argv[1])
seize, interrupt, all_children = 0x4206, 0x4207, 0x40000000
print(ptrace(seize, thread, None, None) or ptrace(interrupt, thread, None, None), flush=True)
while os.WIFSTOPPED(os.waitpid(thread, all_children)[1]):
    pass
"""


@contextlib.contextmanager
def stopped_process(pid):
    os.kill(pid, signal.SIGSTOP)
    yield


@contextlib.contextmanager
def stopped_main_thread(pid):
    tracer = subprocess.Popen([sys.executable, "-c", STOP_THREAD, str(pid)], stdout=subprocess.PIPE)
    try:
        if int(tracer.stdout.readline()) != 0:
            pytest.skip("ptrace is not permitted")
        yield
    finally:
        tracer.kill()
        tracer.communicate()


@pytest.mark.parametrize(
    ("hang", "config", "cause"),
    [
        (stopped_process, "silence_seconds: 2", "no heartbeat for 2 s"),
        (stopped_main_thread, "stall_seconds: 3", "no work done for 3 s"),
    ],
    ids=["silent", "stalled"],
)
def test_a_hung_worker_is_replaced(start_daemon, hang, config, cause):
    daemon = start_daemon(config=f"checkpoint_seconds: 0.1 workers {{ {config} }}")
    job = daemon.simctl.detach(write_problem(**ENDLESS))
    step = daemon.simctl.wait_for_checkpoint(job)
    with hang(daemon.worker_of(job)):
        daemon.simctl.wait_for_steps(job, attempt=2)
    now = daemon.simctl.json("show", job)
    assert cause in now["warnings"][0]
    assert now["start_step"] >= step


def test_idle_and_busy_workers_are_not_taken_for_hung(start_daemon, device):
    daemon = start_daemon(gpu=device == "GPU", config="workers { silence_seconds: 3 stall_seconds: 3 }")
    job = daemon.simctl.json("submit", write_problem(**ENDLESS, more="time_limit_seconds: 4"), status=3)
    assert (job["error"]["reason"], job["attempts"]) == ("TIME_LIMIT", 1)
    assert "hung" not in daemon.log.read_text()


def test_not_even_a_hung_worker_outlives_its_daemon(daemon, simctl):
    job = simctl.detach(write_problem(**ENDLESS))
    simctl.wait_for_steps(job)
    worker = psutil.Process(daemon.worker_of(job))
    worker.suspend()
    daemon.crash()
    wait_until(lambda: has_ended(worker))


@pytest.mark.parametrize("device", ["GPU"], indirect=True)
def test_a_sticky_cuda_error_costs_one_attempt(start_daemon, device, tmp_path):
    trigger = tmp_path / "fault"
    preload = {"LD_PRELOAD": str(BUILD / "bin/gpu_fault.so"), "SIM_GPU_FAULT": str(trigger)}
    simctl = start_daemon(gpu=True, config="checkpoint_seconds: 0.1", **preload).simctl
    problem = write_problem(**ENDLESS)
    job = simctl.detach(problem, *settings("time_limit_seconds=3"))
    following = simctl.detach(problem, *settings("time.steps=10"))
    simctl.wait_for_checkpoint(job)
    Path(trigger).touch()

    done = simctl.json("get", job, "--out", "broken", status=3)
    assert (done["error"]["reason"], done["attempts"], done["lost_attempts"]) == ("TIME_LIMIT", 2, 1)
    assert "illegal memory access" in done["warnings"][0]
    assert done["start_step"] > 0
    after = simctl.json("wait", following)
    assert (after["device"]["kind"], after["attempts"]) == (device, 1)
    simctl("submit", problem, *settings(f"time.steps={done['progress']['step']}"), "--out", "unbroken")
    assert contents("broken") == contents("unbroken")
