"""Clients use a daemon while it and its workers are killed at random. SIM_FAULT_SEED picks another sequence."""

import collections
import contextlib
import itertools
import os
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from harness import ENDLESS, EXAMPLES, contents, settings, wait_until, write_problem

SEED = int(os.environ.get("SIM_FAULT_SEED", "1"))
JOBS = 200
FAULTS = 30
CLIENTS = 4


def problems():
    """Of every kind, from a millisecond to a few tenths of a second on a CPU."""
    np.save("ink", np.random.default_rng(SEED).random((96, 128)))
    output = "output { series_every: 50 snapshot_every: 400 }"
    long = write_problem(
        "long.txtpb", cells="[128, 96]", time="step: 0.002 steps: 2000", ink='file: "ink.npy"', more=output
    )

    def example(name, *changes):
        return [EXAMPLES / f"{name}.txtpb", *settings("check={}", *changes)]

    return [
        [write_problem()],
        [long],
        example("gray-scott", "grid.cells=[48,48]", "time.end=1000", "output.snapshot_every=125"),
        example("spinodal-3d", "grid.cells=[16,12,10]", "time.end=100", "output.snapshot_times=[10,70]"),
        example("pfhub-1a-coarsening", "grid.cells=[40,40]", "time.end=300"),
        example("conduction", "output.snapshot_every=5"),
        example("jet", "grid.cells=[48,24]", "time.end=0.6", "output.series_every=10"),
    ]


class Trial:
    def __init__(self, daemon):
        self.daemon, self.simctl = daemon, daemon.simctl
        self.problems = problems()
        self.endless = write_problem("endless.txtpb", **ENDLESS)
        self.numbers = itertools.count()
        self.acknowledged = {}
        self.faults = collections.Counter()
        self.over = threading.Event()
        start = time.monotonic()
        for kind, problem in enumerate(self.problems):
            job = self.simctl.json("submit", *problem, "--out", f"unbroken/{kind}")
            self.simctl("reference", "add", f"kind{kind}", job["id"])
            self.simctl("delete", job["id"])
        # Under sanitizers, faults at the usual pace would leave no time to work.
        self.slowness = max(1, (time.monotonic() - start) / 2)

    def has_seen_enough(self):
        jobs = list(self.acknowledged.values())
        return len(jobs) >= JOBS and self.faults.total() >= FAULTS and any(job["start_step"] for job in jobs)

    def use(self):
        try:
            while not self.over.is_set() and not self.has_seen_enough():
                number = next(self.numbers)
                assert number < 10 * JOBS, "no job has gone on from a checkpoint"
                self.acknowledged[f"job{number}"] = self.run(f"job{number}", random.Random(f"{SEED} {number}"))
        finally:
            self.over.set()

    def run(self, name, chance):
        if chance.random() < 0.05:
            return self.simctl.json("cancel", self.simctl.detach(self.endless, *settings(f"name={name}")))
        kind = chance.randrange(len(self.problems))
        job = self.simctl.json("submit", *self.problems[kind], *settings(f"name={name}"), "--out", name)
        assert job["verdict"] == "PASSED"
        assert contents(name) == contents(f"unbroken/{kind}")
        return job

    def kill_workers(self):
        if any(job["lost_attempts"] == 2 and "finish_time" not in job for job in self.simctl.json("list")["jobs"]):
            return  # a third loss would rightly fail it
        pids = {worker["pid"] for worker in self.simctl.json("status")["workers"]} - {0}
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not pids & {worker["pid"] for worker in self.simctl.json("status")["workers"]})

    def kill_daemon(self):
        self.daemon.crash()
        self.daemon.start()

    def stop_daemon(self):
        self.daemon.stop()
        self.daemon.start()

    def do_harm(self):
        chance = random.Random(SEED)
        while not self.over.is_set():
            time.sleep(self.slowness * chance.uniform(0.02, 0.6))
            fault = chance.choices([self.kill_workers, self.kill_daemon, self.stop_daemon], [3, 3, 1])[0]
            fault()
            self.faults[fault.__name__] += 1


def test_no_job_is_lost_doubled_or_wrong(start_daemon):
    config = "checkpoint_seconds: 0.005 retention { unused_hours: 1e-3 }"
    daemon = start_daemon(config=config, OMP_NUM_THREADS="1")
    daemon.simctl.variables["SIMCTL_RETRY_SECONDS"] = "60"
    trial = Trial(daemon)
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(trial.use) for _ in range(CLIENTS)]
        try:
            trial.do_harm()
        finally:
            trial.over.set()
        for client in clients:
            client.result()

    trial.kill_daemon()
    stored = daemon.simctl.json("list", "--all")["jobs"]
    assert sorted(job["name"] for job in stored) == sorted(trial.acknowledged)
    for job in stored:
        assert job == {key: value for key, value in trial.acknowledged[job["name"]].items() if key != "problem"}
    interrupted, resumed = (
        sum(job[key] > least for job in stored) for key, least in [("attempts", 1), ("start_step", 0)]
    )
    print(f"\n{len(stored)} jobs, {dict(trial.faults)}: {interrupted} interrupted, {resumed} went on from a checkpoint")

    daemon.simctl("delete", *(job["id"] for job in stored))
    wait_until(lambda: not daemon.arrays() and not list(daemon.data.glob("uploads/*/*")))
