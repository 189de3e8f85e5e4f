"""The Python package, with a real daemon."""

import itertools
import os
import pickle
import signal
import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pytest
import simserve
from harness import EXAMPLES, Simctl, wait_until, write_problem
from lab import make_certificate, with_site_certificate
from simserve import Client, Problem

INK = np.random.default_rng(0).random((16, 24)).astype(np.float32)


def shifting(ink=INK, **changes):
    """At a Courant number of 1, each step moves the ink by exactly one cell."""
    grid = {"cells": ink.shape[::-1], "spacing": [1, 1], "periodic": [True, True]}
    return Problem(grid=grid, time={"step": 1, "steps": 4}, advection={"ink": ink, "u": 1, "v": 0}).replace(**changes)


ENDLESS = shifting(np.zeros((256, 256)), time={"step": 1, "steps": 999_999_999})


@pytest.fixture
def client(shared_daemon):
    with Client(shared_daemon.address) as connected:
        yield connected


def test_a_job_gives_progress_snapshots_fields_and_series(client, capsys):
    job = client.submit(shifting(name="shift", output={"snapshot_every": 2, "series_every": 1}))
    assert list(job.progress(bar=True))[-1].fraction_done == 1
    assert "shift: 100%" in capsys.readouterr().err
    snapshots = list(job.snapshots())
    assert [(snapshot.step, snapshot.time) for snapshot in snapshots] == [(0, 0), (2, 2), (4, 4)]
    assert np.array_equal(snapshots[1]["ink"], np.roll(INK, 2, axis=1))
    assert np.array_equal(job.wait().fields["ink"], np.roll(INK, 4, axis=1))
    assert np.array_equal(job.fields.slice("ink", x=-1), INK[:, -5])
    assert list(job.series["step"]) == [0, 1, 2, 3, 4]
    assert job.series["max_ink"] == pytest.approx([INK.max()] * 5)
    assert (job.state, job.verdict, job.metrics["max_ink"]) == ("SUCCEEDED", "UNCHECKED", INK.max())
    assert capsys.readouterr().err == ""
    with pytest.raises(KeyError, match="the fields are ink"):
        job.fields["c"]


def test_any_array_gets_the_key_that_simctl_gives_its_file(client, shared_daemon):
    whole = np.random.default_rng(1).integers(0, 99, (48, 16))
    for kind in "?", "u1", "i2", ">i4", "u8", "f2", ">f4", "f8", np.longdouble:
        ink = whole.astype(kind).T[:, ::-2]
        np.save("ink.npy", ink)
        problem = write_problem(ink='file: "ink.npy"')
        theirs = shared_daemon.simctl.json("submit", problem, "--detach")["key"]
        assert client.submit(Problem.load(problem).replace({"advection.ink": ink})).record["key"] == theirs, kind
        assert client.submit(problem).record["key"] == theirs


def test_a_large_array_is_never_copied_whole(client):
    ink = np.random.default_rng(2).integers(0, 9999, (4096, 4096), np.int16).T
    tracemalloc.start()
    job = client.submit(shifting(ink))
    going_up = tracemalloc.get_traced_memory()[1]
    result = job.fields["ink"]
    coming_back = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(result, np.roll(ink, 4, axis=1))
    assert (going_up < result.nbytes / 4, coming_back < result.nbytes * 1.25) == (True, True)


def test_cancel_and_reattach(daemon):
    job = Client(daemon.address).submit(ENDLESS)
    steps = [progress.step for progress in itertools.islice(job.progress(), 2)]
    assert steps[0] < steps[1]
    again = Client(daemon.address).job(job.id)
    assert (again.state, again.done) == ("RUNNING", False)
    with pytest.raises(TimeoutError):
        again.wait(timeout=0)
    again.cancel()
    with pytest.raises(simserve.JobFailed, match="cancelled") as failure:
        job.wait()
    assert (failure.value.reason, failure.value.job) == ("CANCELLED", job)
    job.delete()
    with pytest.raises(simserve.NotFound):
        Client(daemon.address).job(job.id)


def test_a_sweep_is_a_group_that_simctl_knows_too(client, shared_daemon):
    group = client.sweep(shifting(), {"advection.ink": [INK, 2 * INK], "time.steps": np.arange(1, 4)}).wait()
    assert group[4].settings == {"advection.ink": "array 1", "time.steps": 2}
    for job, (factor, steps) in zip(client.group(group.id), itertools.product([1, 2], [1, 2, 3]), strict=True):
        assert np.array_equal(job.fields["ink"], factor * np.roll(INK, steps, axis=1))
    assert (group.table["time.steps"], group.table["max_ink"][-1]) == ([1, 2, 3] * 2, 2 * INK.max())
    assert [job["id"] for job in shared_daemon.simctl.json("list", group.id)["jobs"]] == group.table["id"]
    assert client.recent(1)[0].id == group.id
    for values, cause in [
        ({"parameters.sped": [1]}, "no formula uses it"),
        ({"time.steps": 3}, "expected a list"),
        ({"time.steps": itertools.count()}, "1 to 10000 jobs"),
    ]:
        with pytest.raises(simserve.InvalidInput, match=cause):
            client.sweep(shifting(), values)


def test_a_sweep_takes_values_as_numpy_and_generators_give_them(client):
    def refilled():
        labels = np.empty(INK.shape, int)
        for label in np.arange(3):
            labels[:] = label
            yield {"array": labels, "map": {label: 10.0 * label}}

    group = client.sweep(shifting(), {"advection.ink": refilled(), "precision": [np.float32]})
    assert group.table["max_ink"] == [0, 10, 20]
    assert group[1].settings == {"advection.ink": {"array": "array 1", "map": {"1": 10}}, "precision": "float32"}


def test_problems_and_failures_can_go_to_another_process(client):
    job = client.submit(pickle.loads(pickle.dumps(shifting(INK * np.nan))))
    with pytest.raises(simserve.JobFailed, match="NaN") as failure:
        job.wait()
    copy = pickle.loads(pickle.dumps(failure.value))
    assert (str(copy), copy.reason) == (str(failure.value), "INVALID_INPUT")


def test_a_damaged_npy_file_is_named(client):
    np.save("ink.npy", INK)
    whole = Path("ink.npy").read_bytes()
    for damaged in whole.replace(b"}", b" ", 1), whole[:-1], whole + b"x", b"":
        Path("ink.npy").write_bytes(damaged)
        with pytest.raises(simserve.InvalidInput, match=r"advection\.ink: \S+ink\.npy: .*damaged"):
            client.submit(shifting().replace({"advection.ink": Path("ink.npy")}))


def test_a_job_is_an_input_of_the_next(client):
    second = client.submit(shifting().replace({"advection.ink": client.submit(shifting())}))
    assert np.array_equal(second.fields["ink"], np.roll(INK, 8, axis=1))


def test_errors_carry_the_servers_message(client, shared_daemon):
    with pytest.raises(simserve.InvalidInput) as refusal:
        client.submit(write_problem(u='formula: "2*q"'))
    assert shared_daemon.simctl.refusal("submit", "problem.txtpb").endswith(str(refusal.value))
    with pytest.raises(simserve.InvalidInput, match="transposed"):
        client.submit(shifting().replace({"advection.ink": INK.T}))
    with pytest.raises(simserve.JobFailed, match=r"\(advection.u=array 1\): .*Courant"):
        client.sweep(shifting(), {"advection.u": [1, INK + 1]}).wait()
    disc = Problem.load(EXAMPLES / "rotating-disc.txtpb")
    assert client.submit(disc).wait().check.startswith("CHECK OK")
    with pytest.raises(simserve.CheckFailed, match="CHECK FAIL") as failure:
        client.submit(disc.replace({"time.steps": 100})).wait()
    assert failure.value.job.fields.shape("ink") == (256, 256)
    with pytest.raises(simserve.Unreachable, match=r"cannot reach the server unix:.*nobody\.sock"):
        Client().recent()


def test_foreign_files_are_left_to_simctl(lab, monkeypatch):
    client = Client(lab.remote, token=lab.token("ada"), ca_file=lab.certificate)
    with h5py.File("ink.h5", "w") as file:
        file["a"], file["b"] = INK, -INK
    problem = shifting().replace({"advection.ink": Path("ink.h5"), "advection.u": np.ones_like(INK)})
    first, second = client.sweep(problem, {"advection.ink.dataset": ["a", "b"]})
    assert np.array_equal(second.fields["ink"], -np.roll(INK, 4, axis=1))
    assert np.array_equal(np.load(first.save("out") / "ink.npy"), np.roll(INK, 4, axis=1))
    with pytest.raises(simserve.InvalidInput, match=r"^advection\.ink: \S+/ink\.h5: holds 2 arrays"):
        client.submit(problem)

    monkeypatch.setenv("PATH", "")
    with pytest.raises(simserve.Error, match=r"simctl is needed to read \S+ink\.h5"):
        client.submit(problem)
    np.save("ink.npy", INK)
    assert client.submit(problem.replace({"advection.ink": Path("ink.npy")})).wait().record["owner"] == "ada"


def test_it_uses_simctls_login_and_sends_its_token_to_no_other_server(start_lab, monkeypatch):
    lab, other = start_lab(), start_lab("other")
    monkeypatch.delenv("SIMCTL_SERVER")
    Simctl()("login", lab.remote, typed=lab.token("ada"))
    job = Client().submit(shifting())
    assert job.record["owner"] == "ada"
    with pytest.raises(simserve.NotFound):
        Client(token=lab.token("bob")).job(job.id)
    assert Client(token=lab.token("root")).job(job.id).fields["ink"].shape == INK.shape
    with pytest.raises(simserve.AccessDenied, match="so it was not sent"):
        Client(other.remote, token=lab.token("ada")).recent()
    assert Client(other.remote, token=other.token("cy") + "\n").recent() == []
    lab.simctl("user", "revoke", "ada")
    with pytest.raises(simserve.AccessDenied):
        Client().recent()


def test_a_sites_certificate_and_a_clients(start_lab, monkeypatch):
    lab = start_lab(config=with_site_certificate())
    assert Client(lab.remote, token=lab.token("ada"), ca_file="site.pem").recent() == []
    make_certificate("grace")
    lab.simctl("user", "add", "grace", "--certificate", "grace.pem")
    Simctl()("login", lab.remote, "--certificate", "grace.pem", "--key", "grace.key", "--ca", "site.pem")
    assert Client(lab.remote).submit(shifting()).record["owner"] == "grace"


def test_it_has_simctl_start_the_local_daemon_even_in_a_deep_folder(monkeypatch, tmp_path):
    monkeypatch.delenv("SIMCTL_SERVER")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / ("deep ?%" * 16)))
    try:
        assert Client().submit(shifting()).wait().state == "SUCCEEDED"
    finally:
        os.kill(Simctl().json("status")["pid"], signal.SIGTERM)


def test_a_watch_and_an_upload_go_on_after_the_daemon_restarts(daemon, monkeypatch):
    monkeypatch.setenv("SIMCTL_RETRY_SECONDS", "60")
    client = Client(daemon.address)
    ink = np.random.default_rng(3).random((2000, 2000), np.float32)
    chunks_of, passes = simserve._arrays._chunks_of, itertools.count()

    def breaking(values):
        is_first_upload = next(passes) == 1
        for index, chunk in enumerate(chunks_of(values)):
            if is_first_upload and index == 7:
                wait_until(
                    lambda: sum(file.stat().st_size for file in daemon.data.rglob("*") if file.is_file()) > 8 << 20
                )
                daemon.crash()
                daemon.start()
            yield chunk

    monkeypatch.setattr(simserve._arrays, "_chunks_of", breaking)
    assert np.array_equal(client.submit(shifting(ink)).fields["ink"], np.roll(ink, 4, axis=1))
    assert next(passes) == 3

    job = client.submit(ENDLESS.replace(output={"snapshot_times": [1, 2, 3000]}))
    steps = []
    for snapshot in itertools.islice(job.snapshots(), 3):
        steps.append(snapshot.step)
        if snapshot.step == 1:
            daemon.crash()
            daemon.start()
    job.cancel()
    assert steps == [1, 2, 3000]
