"""The contest's largest grid, from .npy files to files on disk. Run with `-m long -s` to see the figures."""

import re
import subprocess
from pathlib import Path

import numpy as np
import plain
import pytest
from harness import wait_until, write_problem

pytestmark = pytest.mark.long

NX, NY, STEPS = 16384, 8192, 120
ARRAY_BYTES = NX * NY * 4


def peak_resident_bytes(pid):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def gpu_bytes_in_use():
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(map(int, subprocess.check_output(query).split())) << 20


def save_vortices():
    x, y = (4 * np.pi * (np.arange(n, dtype=np.float32) + 0.5) / n for n in [NX, NY])
    np.save("ink", np.random.default_rng(7).random((NY, NX), dtype=np.float32))
    np.save("u", np.outer(0.6 * np.cos(y), np.sin(x)))
    np.save("v", np.outer(-0.6 * np.sin(y), np.cos(x)))


def error_around(row, column):
    """The plain loop is exact on the part of a window that its cut edges cannot reach."""
    reach = 2 * STEPS + 32
    top, left = max(row - reach, 0), max(column - reach, 0)
    window = np.s_[top : row + reach, left : column + reach]
    ink, u, v, answer = (np.load(f"{name}.npy", "r")[window].astype(float) for name in ["ink", "u", "v", "out/ink"])
    inner = np.s_[max(row - top - 30, 0) : row - top + 30, max(column - left - 30, 0) : column - left + 30]
    return plain.max_rel_error(answer[inner], plain.advect(ink, u, v, STEPS)[inner])


def test_a_large_job_from_files(daemon_on_device, device):
    simctl = daemon_on_device.simctl
    save_vortices()
    files = {name: f'file: "{name}.npy"' for name in ["ink", "u", "v"]}
    problem = write_problem(cells=f"[{NX}, {NY}]", grid="spacing: [1, 1]", time=f"step: 1 steps: {STEPS}", **files)
    wait_until(lambda: all(worker["state"] == "IDLE" for worker in simctl.json("status")["workers"]))
    (worker,) = (each["pid"] for each in simctl.json("status")["workers"] if each["device"]["kind"] == device)
    device_bytes = gpu_bytes_in_use if device == "GPU" else lambda: peak_resident_bytes(worker)
    idle_bytes = device_bytes()

    done = simctl("submit", problem, "--out", "out", "--timings")
    print(f"\n{done.stderr}{done.stdout}")
    for row, column in [(0, 0), (NY - 1, NX - 1), (NY // 2, NX // 4), (1234, 9876)]:
        assert error_around(row, column) < 1e-4
    simctl("reference", "add", "large", "out")
    checked = simctl.json("submit", problem, "--set", "check.reference=large", "--out", "out", "--force")
    assert checked["verdict"] == "PASSED"
    print(f"again, with the inputs stored and a reference: {checked['timings']}")

    endless = simctl.detach(problem, "--set", "time.steps=999999999")
    simctl.wait_for_steps(endless)
    arrays = (device_bytes() - idle_bytes) / ARRAY_BYTES
    simctl("cancel", endless)
    daemon_bytes = peak_resident_bytes(daemon_on_device.process.pid)
    print(f"device memory: {arrays:.3f} arrays above an idle worker's {idle_bytes / 1e6:.0f} MB")
    print(f"the daemon's peak: {daemon_bytes / 1e6:.0f} MB")
    assert 3 < arrays <= 4.5
    assert daemon_bytes < 200e6


def test_a_large_job_from_formulas(daemon_on_device):
    problem = write_problem(
        cells=f"[{NX}, {NY}]",
        grid="length: [1, 1]",
        time=f"step: 1e-5 steps: {STEPS}",
        ink='formula: "exp(-((x-0.5)^2 + (y-0.75)^2) / 0.005)"',
        u='formula: "-2*pi*(y-0.5)"',
        v='formula: "2*pi*(x-0.5)"',
    )
    job = daemon_on_device.simctl.json("wait", daemon_on_device.simctl.detach(problem))
    print(f"\nfrom formulas: {job['timings']}")
    assert job["metrics"]["mean_ink"] == pytest.approx(np.pi * 0.005, rel=1e-5)
