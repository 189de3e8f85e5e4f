"""Jobs through a real daemon and simctl, timed from outside."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from contextlib import chdir, contextmanager
from pathlib import Path

import harness
import numpy as np
from harness import BUILD, EXAMPLES, Daemon, settings, write_problem

harness.DEADLINE_SECONDS = 600
INPUTS = ["ink", "u", "v"]
SNAPSHOT_SECONDS = 0.2


@contextmanager
def warm_daemon():
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Daemon(Path(folder, "data"), gpu=True) as daemon:
        daemon.simctl("submit", write_problem(), "--device", "gpu")
        yield daemon.simctl


def seconds_of(action):
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def save_vortices(nx, ny):
    x, y = (4 * np.pi * (np.arange(n, dtype=np.float32) + 0.5) / n for n in [nx, ny])
    np.save("ink", np.resize(np.random.default_rng(7).random(10_000_019, dtype=np.float32), (ny, nx)))
    np.save("u", np.outer(0.6 * np.cos(y), np.sin(x)))
    np.save("v", np.outer(-0.6 * np.sin(y), np.cos(x)))
    os.sync()


def copy_and_sync(files):
    for index, file in enumerate(files):
        with Path(shutil.copyfile(file, f"copy{index}")).open("rb") as copy:
            os.fsync(copy.fileno())


def from_files(nx, ny, repeats=5, yardsticks=True):
    """Each job is deleted before the next, so that the server has none of its arrays."""
    runs = []
    with warm_daemon() as simctl:
        save_vortices(nx, ny)
        inputs = {name: f'file: "{name}.npy"' for name in INPUTS}
        problem = write_problem(cells=f"[{nx}, {ny}]", grid="spacing: [1, 1]", time="step: 1 steps: 120", **inputs)
        for _ in range(repeats):
            seconds, done = seconds_of(lambda: simctl("submit", problem, "--out", "out", "--timings", "--json"))
            job = json.loads(done.stdout)
            run = {"seconds": seconds - job["timings"]["compute_seconds"], "stages": done.stderr}
            files = [Path(f"{name}.npy") for name in [*INPUTS, "out/ink"]]
            if yardsticks:
                run["copy_seconds"], _ = seconds_of(lambda: copy_and_sync(files))  # noqa: B023
                rates = json.loads(subprocess.check_output([BUILD / "bin/service_benchmark", "bare"]))
                run["stream_seconds"] = 4 * nx * ny * (len(INPUTS) / rates["up"] + 1 / rates["down"])
            runs.append(run)
            shutil.rmtree("out")
            for copy in Path().glob("copy*"):
                copy.unlink()
            simctl("delete", job["id"])
            harness.wait_until(lambda: sum(file.stat().st_size for file in Path("data/arrays/local").iterdir()) < 1e6)
            os.sync()
    medians = {key: statistics.median(run[key] for run in runs) for key in runs[0] if key != "stages"}
    return medians | {"cells": [nx, ny], "runs": runs}


def with_snapshots(repeats=3):
    """A run of 3 s on 4096² cells in float64. It is timed from its first step until all its output is stored."""
    grid = "grid={cells:[4096,4096] spacing:[1,1] periodic:[true,true]}"
    with warm_daemon() as simctl:

        def run(steps, every=0):
            changes = settings(grid, f"time={{step:0.1 steps:{steps}}}", f"output={{snapshot_every:{every}}}")
            job = simctl.json("wait", simctl.detach(EXAMPLES / "pfhub-1a.txtpb", "--no-check", *changes))
            simctl("delete", job["id"])
            return job["timings"]

        every = round(SNAPSHOT_SECONDS * 1000 / run(1000)["compute_seconds"])
        runs = [[run(15 * every + every // 2, period) for period in (0, every)] for _ in range(repeats)]
    without, taken = (
        statistics.median(t["compute_seconds"] + t["output_seconds"] for t in each) for each in zip(*runs, strict=True)
    )
    return {"every": every, "seconds": taken, "yardstick_seconds": without, "runs": runs}
