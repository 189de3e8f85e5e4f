"""Uploads and downloads over a link that breaks."""

import contextlib
import select
import socket
import threading
from pathlib import Path

import numpy as np
import pytest
from harness import Simctl, write_problem

SIDE = 2048
BYTES = SIDE * SIDE * 8


class Link:
    """Carries one connection at a time to the daemon, and cuts each after so many bytes."""

    def __init__(self, path, daemon, bytes_a_connection):
        self.address = f"unix:{path}"
        self.daemon = daemon.address.removeprefix("unix:")
        self.bytes_a_connection = bytes_a_connection
        self.carried = self.cuts = 0
        self.listener = socket.create_server(str(path), family=socket.AF_UNIX)
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        while True:
            client = self.listener.accept()[0]
            with client, socket.socket(socket.AF_UNIX) as server, contextlib.suppress(ConnectionError):
                server.connect(self.daemon)
                self.carry(client, server)

    def carry(self, client, server):
        cut = self.carried + self.bytes_a_connection
        while self.carried < cut:
            for source in select.select([client, server], [], [])[0]:
                if not (data := source.recv(1 << 16)):
                    return
                self.carried += len(data)
                (server if source is client else client).sendall(data)
        self.cuts += 1


@pytest.fixture
def ink():
    values = np.random.default_rng(3).random((SIDE, SIDE))
    np.save("ink", values)
    write_problem(
        cells=f"[{SIDE}, {SIDE}]", time="step: 1e-4 steps: 0", ink='file: "ink.npy"', more="precision: FLOAT64"
    )
    return values


@pytest.fixture
def link(tmp_path, daemon):
    """No array can cross it in one go."""
    return Link(tmp_path / "link.sock", daemon, BYTES // 3)


def test_transfers_go_on_where_they_broke(link, ink):
    Simctl(SIMCTL_SERVER=link.address, SIMCTL_RETRY_SECONDS="20")("submit", "problem.txtpb", "--out", "out")
    assert np.array_equal(np.load("out/ink.npy"), ink)
    assert link.cuts >= 6
    assert link.carried < 3 * BYTES


def test_a_new_command_goes_on_where_the_last_one_gave_up(link, ink):
    simctl = Simctl(SIMCTL_SERVER=link.address)
    link.bytes_a_connection = 0.7 * BYTES
    simctl("submit", "problem.txtpb", "--detach", status=4)
    job = simctl.detach("problem.txtpb")
    simctl("get", job, "--out", "out", status=4)
    assert not Path("out/ink.npy").exists()
    simctl("get", job, "--out", "out")
    assert np.array_equal(np.load("out/ink.npy"), ink)

    carried = link.carried
    simctl("get", job, "--out", "out")
    assert link.carried - carried < BYTES / 100


def test_a_damaged_part_of_a_download_is_fetched_again(simctl, link, ink):
    job = simctl.detach("problem.txtpb")
    Simctl(SIMCTL_SERVER=link.address)("get", job, "--out", "out", status=4)
    with Path("out/.ink.npy.partial").open("r+b") as partial:
        partial.seek(1000)
        partial.write(b"damage")
    simctl("get", job, "--out", "out")
    assert np.array_equal(np.load("out/ink.npy"), ink)


@pytest.mark.parametrize("axis", ["x", "y"])
def test_only_a_slice_crosses_the_link(simctl, link, ink, axis):
    job = simctl.detach("problem.txtpb")
    Simctl(SIMCTL_SERVER=link.address)("get", job, "--slice", f"{axis}=7", "--out", "out")
    assert np.array_equal(np.load("out/ink.npy"), ink[7] if axis == "y" else ink[:, 7])
    assert link.carried < BYTES / 100


def test_a_sweep_uploads_its_input_once(link, ink):
    link.bytes_a_connection = 100 * BYTES
    Simctl(SIMCTL_SERVER=link.address).detach("problem.txtpb", "--sweep", "advection.u.constant=1,2,3,4")
    assert BYTES < link.carried < 1.05 * BYTES
