"""A client and a daemon in network namespaces of their own, with TLS over a slow link that gets cut."""

import contextlib
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import ENDLESS, read_until, wait_until, write_problem

SIDE = 1024
BYTES = SIDE * SIDE * 8
NODE = "192.0.2.1"


def inside(process):
    return ["nsenter", "--target", str(process.pid), "--user", "--preserve-credentials", "--net"]


def run_inside(process, script):
    subprocess.run(
        [*inside(process), "sh", "-ec", f"PATH=$PATH:/usr/sbin:/sbin; {script}"], check=True, stdout=subprocess.DEVNULL
    )


class Laptop:
    def __init__(self, lab, holder, silently):
        self.holder = holder
        self.silently = silently
        run_inside(lab.process, f"ip link add wire type veth peer name wire netns {holder.pid}")
        for end, address in [(lab.process, NODE), (holder, "192.0.2.2")]:
            slow = "tc qdisc add dev wire root tbf rate 48mbit burst 64kb latency 20ms"
            run_inside(end, f"ip address add {address}/24 dev wire; {slow}; ip link set wire up")
        server = {"SIMCTL_SERVER": f"{NODE}:{lab.port}", "SIMCTL_RETRY_SECONDS": "100"}
        self.simctl = lab.user("ada", wrapper=inside(holder), **server)

    def carried(self):
        (line,) = (
            line for line in Path(f"/proc/{self.holder.pid}/net/dev").read_text().splitlines() if "wire:" in line
        )
        counts = line.split(":")[1].split()
        return int(counts[0]) + int(counts[8])

    @contextlib.contextmanager
    def cut_off(self, command):
        """No packet tells the daemon. Nor does anything tell the command, if it is done `silently`."""
        run_inside(self.holder, "ip link set wire down" + ("" if self.silently else "; ss --kill --tcp"))
        read_until(command.stderr, "Waiting up to 100 s for the server")
        yield
        run_inside(self.holder, "ip link set wire up")

    def cut_half_way(self, *arguments):
        """Returns the command's output, and how many times the array's bytes have crossed the link."""
        start = self.carried()
        command = self.simctl.start(*arguments)
        wait_until(lambda: self.carried() - start > 0.6 * BYTES)
        with self.cut_off(command):
            assert self.carried() - start < BYTES
        output, notes = command.communicate()
        assert command.returncode == 0, notes
        return output, (self.carried() - start) / BYTES


@pytest.fixture
def lab(start_lab):
    if subprocess.run(["unshare", "-rn", "true"], capture_output=True).returncode != 0:
        pytest.skip("a network namespace cannot be made here")
    return start_lab(host="0.0.0.0", wrapper=["unshare", "-rn"])


# A silent cut takes the keepalive's 40 s to notice.
@pytest.fixture(params=[False, pytest.param(True, marks=pytest.mark.long)], ids=["dropped", "silent"])
def laptop(lab, request):
    command = [*inside(lab.process), "unshare", "--net", "sh", "-c", "echo; exec cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        yield Laptop(lab, holder, silently=request.param)


def test_an_upload_and_a_download_go_on_where_they_were_cut(lab, laptop):
    ink = np.random.default_rng(9).random((SIDE, SIDE))
    np.save("ink", ink)
    problem = write_problem(
        cells=f"[{SIDE}, {SIDE}]", time="step: 1e-4 steps: 0", ink='file: "ink.npy"', more="precision: FLOAT64"
    )
    lab.simctl("user", "set", "ada", "--quota", f"{2.05 * BYTES}B")
    job, times = laptop.cut_half_way("submit", problem, "--detach")
    assert times < 1.4
    assert len(lab.simctl.json("list")["jobs"]) == 1
    _, times = laptop.cut_half_way("get", job.strip(), "--out", "out")
    assert times < 1.4
    assert np.array_equal(np.load("out/ink.npy"), ink)


def test_a_watch_misses_nothing_of_what_happened_while_it_was_cut(lab, laptop):
    job = laptop.simctl.detach(
        write_problem(**ENDLESS | {"cells": "[32, 32]"}, more="output { snapshot_log { per_decade: 20 } }")
    )
    watch = laptop.simctl.start("watch", job, "--out", "out")
    wait_until(lambda: list(Path("out").glob("snapshots/*.npy")))
    with laptop.cut_off(watch):
        taken = lab.simctl.json("show", job)["snapshot_count"]
        wait_until(lambda: lab.simctl.json("show", job)["snapshot_count"] > taken)
        count = lab.simctl.json("cancel", job)["snapshot_count"]
    assert "was cancelled" in watch.communicate()[0]
    assert (
        len(list(Path("out").glob("snapshots/*.npy")))
        == len(Path("out/snapshots/index.csv").read_text().split()) - 1
        == count
    )


def test_a_remote_address_is_never_tried_without_a_login(laptop):
    laptop.simctl.variables["SIMCTL_TOKEN"] = ""
    assert "not logged in" in laptop.simctl("status", status=4).stderr
