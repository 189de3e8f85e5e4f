"""Times a 1 GiB array's way to a daemon and back through the Python package, beside bare gRPC streams.

python3 tests/bench/python_transfer.py [RUNS]      (default: 5; the daemon's data goes under TMPDIR)
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import grpc
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("SIM_BUILD", ROOT / "build")) / "bin"
sys.path.insert(0, str(ROOT / "client/python"))
from simserve import Client, Problem, _api, _connection  # noqa: E402

SIDE = 16384
BYTES = 4 * SIDE**2


def rate_of(action):
    start = time.perf_counter()
    result = action()
    return BYTES / (time.perf_counter() - start) / 1e9, result


def peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def bare_from_python(address):
    """One constant message, which is neither built nor parsed, at the best of two sizes and two settings."""
    ups, downs = [], []
    for options in [], _connection._CHANNEL_OPTIONS:
        with grpc.insecure_channel(address, options) as channel:
            grpc.channel_ready_future(channel).result(60)
            send = channel.stream_unary("/sim.v1.ArrayService/UploadArray")
            for size in 256 << 10, 2 << 20:
                chunk = _api.new("UploadArrayRequest", chunk={"data": bytes(size)}).SerializeToString()
                ups.append(rate_of(lambda: send(iter([chunk] * (BYTES // size))))[0])  # noqa: B023
            receive = channel.unary_stream("/sim.v1.ArrayService/DownloadArray")
            request = _api.new("DownloadArrayRequest", offset=BYTES).SerializeToString()
            downs.append(rate_of(lambda: sum(map(len, receive(request))))[0])  # noqa: B023
    return max(ups), max(downs)


def bare_from_cpp():
    rates = json.loads(subprocess.check_output([BIN / "service_benchmark", "bare"]))
    return rates["up"] / 1e9, rates["down"] / 1e9


def disk_rate(path, ink):
    def write():
        with path.open("wb") as file:
            ink.tofile(file)
            os.fsync(file.fileno())

    rate, _ = rate_of(write)
    path.unlink()
    return rate


def there_and_back(client, ink):
    """Returns the rates, and the peak memory after the way up."""
    grid = {"cells": [SIDE, SIDE], "spacing": [1, 1], "periodic": [True, True]}
    problem = Problem(grid=grid, time={"step": 1, "steps": 1}, advection={"ink": ink, "u": 1, "v": 0})
    up, job = rate_of(lambda: client.submit(problem.replace({"output.keep_checkpoint": False})))
    peak = peak_bytes()
    fields = job.fields
    down, result = rate_of(lambda: fields["ink"])
    assert all(np.array_equal(theirs, np.roll(ours, 1)) for theirs, ours in zip(result, ink, strict=True))
    job.delete()
    return (up, down), peak


def measure(folder, runs):
    ink = np.random.default_rng(0).random((SIDE, SIDE), np.float32)
    client = Client(f"unix:{folder}/data/simserve.sock")
    client.recent()
    before = peak_bytes()
    _, after_upload = there_and_back(client, ink)
    print(f"memory beyond the array: {(after_upload - before) / 2**20:.0f} MiB up, ", end="")
    print(f"{(peak_bytes() - before - BYTES) / 2**20:.0f} MiB beside the result down")
    rates = {"the package": [], "bare, from Python": [], "bare, from C++": []}
    disk = []
    for run in range(runs):
        ink[0, 0] = run  # or the server might have it
        rates["the package"].append(there_and_back(client, ink)[0])
        rates["bare, from Python"].append(bare_from_python(f"unix:{folder}/bare.sock"))
        rates["bare, from C++"].append(bare_from_cpp())
        disk.append(disk_rate(folder / "plain", ink))
    ours = np.median(rates["the package"], axis=0)
    for name, measured in rates.items():
        up, down = np.median(measured, axis=0)
        print(f"{name:18} up {up:.2f} GB/s ({ours[0] / up:.0%}), down {down:.2f} GB/s ({ours[1] / down:.0%}), ", end="")
        print(f"both ways {(1 / up + 1 / down) / (1 / ours).sum():.0%}")
    print(f"the disk, written and synced: {statistics.median(disk):.2f} GB/s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        servers = [
            subprocess.Popen([BIN / "simserve", "--data", f"{scratch}/data"], stderr=subprocess.DEVNULL),
            subprocess.Popen([BIN / "service_benchmark", "--serve-bare", f"unix:{scratch}/bare.sock"]),
        ]
        try:
            measure(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 5)
        finally:
            for server in servers:
                server.terminate()
                server.wait()
