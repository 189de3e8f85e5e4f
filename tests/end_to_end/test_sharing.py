"""Placement, fairness and draining, over several devices."""

import json
import re

import pytest
from harness import ENDLESS, read_until, wait_until, write_problem

SMALL_AND_ENDLESS = {"cells": "[64, 64]", "time": "step: 0.001 steps: 999999999"}


@pytest.fixture
def lab_with_gpus(start_lab, worker_wrapper):
    """It believes in GPUs of 64 and 4 MiB, whose workers use the CPU."""
    devices = [{"kind": "GPU", "id": f"GPU-{size}", "name": "Stand-in", "memory_bytes": size << 20} for size in [64, 4]]
    listed = json.dumps({"devices": [*devices, {"kind": "CPU", "id": "cpu", "memory_bytes": 1 << 30}]})
    commands = f"""[ "$1" = --list-devices ] && exec echo '{listed}'
shift 2; set -- --device cpu "$@" """
    lab = start_lab(wrapper=worker_wrapper(commands), OMP_NUM_THREADS="1")
    wait_until(lambda: {worker["state"] for worker in lab.simctl.json("status")["workers"]} == {"IDLE"})
    return lab


def starts(lab):
    return re.findall(r"job=(\w+) user=(\w+) is RUNNING", lab.log.read_text())


def test_a_second_users_job_starts_next_behind_a_sweep_of_1000(start_lab):
    lab = start_lab(config="workers { cpu_count: 3 }")
    ada, bob = lab.user("ada"), lab.user("bob")
    bob("submit", write_problem())
    sweep = ada.detach(write_problem(**SMALL_AND_ENDLESS), "--sweep", "seed=" + ",".join(map(str, range(1000))))
    wait_until(lambda: ada.json("status")["running_jobs"] == 3)
    job = bob.detach(write_problem(**SMALL_AND_ENDLESS))

    status = lab.simctl.json("status")
    assert [worker["label"] for worker in status["workers"]] == ["cpu0", "cpu1", "cpu2"]
    assert [(each["owner"], each["running"], each["queued"]) for each in status["queues"]] == [
        ("bob", 0, 1),
        ("ada", 3, 997),
    ]
    seen = bob("status").stdout
    assert re.search(rf"CPU +bob +0 +1 +{job}\nCPU +\(others\) +3 +997\n", seen)
    assert seen.count("another user's") == 3

    ada("cancel", status["workers"][1]["job_id"])
    bob.wait_for_steps(job)
    assert [user for _, user in starts(lab)] == ["bob", "ada", "ada", "ada", "bob"]
    assert ada.json("cancel", sweep)["group"]["cancelled"] == 1000


def test_jobs_go_to_the_smallest_gpu_that_they_fit(lab_with_gpus):
    ada = lab_with_gpus.user("ada")
    sizes = ["--sweep", "grid.cells=[16,16],[1024,512]"]
    group = ada.json("submit", write_problem(time="step: 1e-4 steps: 1"), *sizes)
    assert [job["device"]["id"] for job in group["jobs"]] == ["GPU-4", "GPU-64"]
    assert [int(job["memory_bytes"]) > 4 << 20 for job in group["jobs"]] == [False, True]
    assert "too large for the GPU" in ada.refusal("submit", "problem.txtpb", "--set", "grid.cells=[4096,4096]")


def test_auto_waits_for_a_busy_gpu_and_a_cpu_job_waits_for_neither(lab_with_gpus):
    ada = lab_with_gpus.user("ada")
    busy = ada.detach(write_problem(**SMALL_AND_ENDLESS), "--sweep", "seed=1,2", "--device", "gpu")
    wait_until(lambda: ada.json("status")["running_jobs"] == 2)
    auto = ada.detach(write_problem())
    assert ada.json("submit", "problem.txtpb", "--device", "cpu")["device"]["kind"] == "CPU"
    assert "the GPU (Stand-in) is running job" in ada.json("show", auto)["waiting_reason"]
    ada("cancel", busy)
    assert ada.json("wait", auto)["device"]["kind"] == "GPU"


def test_priorities_order_a_users_own_jobs(lab):
    ada = lab.user("ada")
    lab.simctl("drain")
    low, usual, high = (ada.detach(write_problem(), "--priority", priority) for priority in [-1, 0, 3])
    sweep = ada.json("submit", "problem.txtpb", "--sweep", "seed=1,2", "--detach")
    ada("priority", sweep["id"], 2)
    ada("priority", usual, -2)
    lab.simctl("undrain")
    ada("wait", usual)
    assert [job for job, _ in starts(lab)] == [high, *(job["id"] for job in sweep["jobs"]), low, usual]


def test_a_drain_lets_the_running_job_end_and_starts_no_other(lab):
    ada, root = lab.user("ada"), lab.user("root")
    running = ada.detach(write_problem(**ENDLESS))
    ada.wait_for_steps(running)
    draining = root.start("drain", "cpu", "--reason", "a new fan", "--wait")
    read_until(draining.stderr, "Waiting for the running jobs")
    queued = ada.detach(write_problem())
    assert "DRAINING (a new fan)" in ada("status").stdout
    assert (ada.json("show", running)["state"], draining.poll()) == ("RUNNING", None)
    ada("cancel", running)
    assert "DRAINED (a new fan)" in draining.communicate()[0]
    assert ada.json("show", queued)["waiting_reason"].endswith("is drained: a new fan")
    root("undrain")
    ada("wait", queued)


def test_two_users_share_a_real_device_over_tls(start_lab, device):
    lab = start_lab(gpu=device == "GPU")
    ada, bob = lab.user("ada"), lab.user("bob")
    sweep = ada.json("submit", write_problem(**SMALL_AND_ENDLESS), "--sweep", "seed=1,2,3", "--detach")
    ada.wait_for_steps(sweep["jobs"][0]["id"])
    first = bob.detach(write_problem())
    second = bob.detach(write_problem(ink=f'result {{ job: "{first}" }}'), "--priority", "1")
    ada("cancel", sweep["jobs"][0]["id"])
    assert bob.json("wait", first)["device"]["kind"] == device
    assert ada.json("cancel", sweep["id"])["group"]["cancelled"] == 3
    assert bob.json("wait", second)["device"]["kind"] == device
