"""Drives the real programs, in temporary folders."""

import json
import os
import socket
import subprocess
import time
from pathlib import Path

import numpy as np
import psutil

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SIM_BUILD", ROOT / "build"))
EXAMPLES = ROOT / "examples"
SIMCTL = BUILD / "bin/simctl"
SIMSERVE = BUILD / "bin/simserve"
# Only a hang should reach this, and sanitizers make a solve many times slower.
DEADLINE_SECONDS = 600 if BUILD.name == "build-sanitize" else 120

ENDLESS = {"cells": "[512, 512]", "time": "step: 0.001 steps: 999999999"}


def wait_until(condition):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)
    return value


def read_until(stream, text):
    """Returns the first line that has the text."""
    for line in stream:
        if text in line:
            return line
    raise AssertionError(f"the output ended without {text!r}")


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def refused_start(*arguments):
    done = subprocess.run([SIMSERVE, *arguments], capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    return done.stderr


def contents(folder, leaving_out=("result.json",)):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name not in leaving_out)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def settings(*changes):
    return [word for change in changes for word in ("--set", change)]


def read_series(path):
    return np.genfromtxt(path, delimiter=",", names=True)


def problem_text(
    cells="[24, 16]",
    grid="length: [1, 1] periodic: [true, true]",
    time="step: 0.01 steps: 10",
    ink='formula: "sin(2*pi*x) * cos(2*pi*y)"',
    u="constant: 1",
    v="constant: -0.5",
    more="",
):
    return (
        f"grid {{ cells: {cells} {grid} }}\n"
        f"time {{ {time} }}\n"
        f"advection {{\n  ink {{ {ink} }}\n  u {{ {u} }}\n  v {{ {v} }}\n}}\n{more}\n"
    )


def write_problem(path="problem.txtpb", **parts):
    Path(path).write_text(problem_text(**parts), encoding="utf-8")
    return str(path)


class Simctl:
    """Calling it runs simctl and checks the exit status."""

    def __init__(self, wrapper=(), **variables):
        self.wrapper = wrapper
        self.variables = variables
        self.background = []

    def __call__(self, *arguments, status=0, typed=""):
        done = subprocess.run(
            [*self.wrapper, SIMCTL, *map(str, arguments)],
            input=typed,
            env=os.environ | self.variables,
            capture_output=True,
            encoding="utf-8",
            timeout=DEADLINE_SECONDS,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *arguments, status=0):
        return json.loads(self(*arguments, "--json", status=status).stdout)

    def refusal(self, *arguments):
        return self(*arguments, status=2).stderr.splitlines()[-1]

    def start(self, *arguments, stderr=subprocess.PIPE):
        process = subprocess.Popen(
            [*self.wrapper, SIMCTL, *map(str, arguments)],
            env=os.environ | self.variables,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
        )
        self.background.append(process)
        return process

    def detach(self, *arguments):
        return self("submit", *arguments, "--detach").stdout.strip()

    def wait_for_steps(self, job, attempt=1):
        def has_stepped():
            now = self.json("show", job)
            return now["state"] == "RUNNING" and now["attempts"] == attempt and now.get("progress", {}).get("step")

        wait_until(has_stepped)

    def wait_for_checkpoint(self, job):
        return wait_until(lambda: self.json("show", job)["checkpoint_step"])

    def end_background(self):
        for process in self.background:
            process.kill()
            process.communicate()


class Daemon:
    """`config` is the text of its config file, and `wrapper` a command that runs it."""

    def __init__(self, data, gpu=False, listen=None, config="", wrapper=(), **variables):
        self.data = data
        self.address = listen or f"unix:{data}/simserve.sock"
        self.log = data.with_suffix(".log")
        self.config = data.with_suffix(".config")
        self.config.write_text(config)
        self.wrapper = wrapper
        self.variables = variables if gpu else variables | {"CUDA_VISIBLE_DEVICES": ""}
        self.simctl = Simctl(SIMCTL_SERVER=self.address)
        self.start()

    def options(self):
        return ["--listen", self.address]

    def start(self):
        with self.log.open("w") as log:
            command = [*self.wrapper, SIMSERVE, "--data", self.data, "--config", self.config, *self.options()]
            self.process = subprocess.Popen(command, env=os.environ | self.variables, stderr=log)
        wait_until(lambda: "is listening" in self.log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(DEADLINE_SECONDS) == 0, self.log.read_text()

    def crash(self):
        self.process.kill()
        self.process.wait()

    def worker_of(self, job):
        return next(worker["pid"] for worker in self.simctl.json("status")["workers"] if worker["job_id"] == job)

    def file_of(self, array):
        return self.data / "arrays/local" / array["digest"].split(":")[1]

    def arrays(self):
        return set(self.data.glob("arrays/*/*"))

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.simctl.end_background()
        if self.process.poll() is None:
            self.stop()
