"""Jobs of several ranks, under the real mpirun."""

import signal
from pathlib import Path

import numpy as np
import psutil
import pytest
from harness import BUILD, ENDLESS, EXAMPLES, has_ended, read_series, settings, wait_until, write_problem
from interruptions import write_spinodal
from ranks import DIFFERENCES, arrays_in, needs_mpi, ranks_under

pytestmark = needs_mpi


def wrap_simrank(commands):
    """Returns the variables for a daemon whose ranks first run these shell commands."""
    script = Path("simrank").absolute()
    script.write_text(f'#!/bin/sh\n{commands}\nexec "{BUILD}/bin/simrank" "$@"\n')
    script.chmod(0o755)
    return {"SIMRANK": str(script)}


def write_uneven_problem():
    """Its input and its result are each more than one piece."""
    np.save("ink.npy", np.random.default_rng(1).random((1031, 1027), dtype=np.float32))
    return write_problem(
        cells="[1027, 1031]",
        time="step: 0.0005 steps: 19",
        ink='file: "ink.npy"',
        u='formula: "sin(2*pi*y)"',
        more="output { snapshot_every: 11 series_every: 5 }",
    )


def assert_like_one_rank(folder):
    assert arrays_in(Path(folder)) == arrays_in(Path("one"))
    series = [read_series(f"{each}/series.csv").tolist() for each in (folder, "one")]
    np.testing.assert_allclose(*series, rtol=1e-12)


@pytest.mark.parametrize("ranks", [3, *(pytest.param(count, marks=pytest.mark.long) for count in (2, 4, 8))])
def test_ranks_give_the_bits_of_one(daemon_on_device, device, ranks):
    simctl = daemon_on_device.simctl
    problem = write_uneven_problem()
    assert f"on each of {ranks} ranks" in simctl("validate", problem, "--ranks", ranks).stdout
    simctl("submit", problem, "--out", "one")
    done = simctl("submit", problem, "--ranks", ranks, "--out", "many", "--profile")
    assert_like_one_rank("many")
    job = simctl.json("show", simctl.json("list")["jobs"][0]["id"])
    assert (job["spread"]["ranks"], job["spread"]["link"]) == (ranks, {"CPU": "MPI", "GPU": "STAGED"}[device])
    assert job["metrics"]["messages_per_step"] > 0
    assert {"advection pass", "receive"} <= {timer["name"] for timer in job["profile"]["timers"]}
    for text in ["blocks, on 1 " + device, "from the busiest rank"]:
        assert text in done.stdout
    assert (f"{ranks} ranks share 1 GPU" in done.stderr) == (device == "GPU")


@pytest.mark.long
@pytest.mark.parametrize("ranks", [2, 3, 4, 8])
@pytest.mark.parametrize("example", ["rotating-disc", "pfhub-1a", "conduction"])
def test_an_example_passes_its_check_on_ranks(daemon_on_device, example, ranks):
    simctl = daemon_on_device.simctl
    problem = [EXAMPLES / f"{example}.txtpb", *settings(*(["time.end=20"] if example == "pfhub-1a" else []))]
    one = simctl.json("submit", *problem, "--no-check", "--out", "one")
    simctl("reference", "add", "of-one-rank", one["id"])
    many = simctl.json("submit", *problem, "--ranks", ranks, *settings("check.reference=of-one-rank"), "--out", "many")
    assert (many["key"], many["verdict"]) == (one["key"], "PASSED")
    assert many["check"]["max_rel_error"] < 1e-9


@pytest.mark.long
@pytest.mark.usefixtures("_gpu")
def test_nccl_carries_the_same_bits(start_daemon):
    """NCCL refuses two ranks on one card, unless they claim to be on different hosts."""
    apart = wrap_simrank("export NCCL_HOSTID=host$PMIX_RANK NCCL_SOCKET_IFNAME=lo")
    simctl = start_daemon(gpu=True, SIMRANK_NCCL="1", **apart).simctl
    problem = write_uneven_problem()
    simctl("submit", problem, "--out", "one")
    assert simctl.json("submit", problem, "--ranks", 4, "--out", "many")["spread"]["link"] == "NCCL"
    assert_like_one_rank("many")
    spinodal = [write_spinodal(), *settings("grid.cells=[384, 250]", "time.steps=20")]
    for name, problem in {"spectral": spinodal, "aggregates": [EXAMPLES / "conduction.txtpb"]}.items():
        simctl("submit", *problem, "--out", f"{name}-1")
        simctl("submit", *problem, "--ranks", 2, "--out", f"{name}-2")
        simctl("compare", f"{name}-2", f"{name}-1", "--tolerance", "1e-9")


def start_endless(daemon, *options):
    job = daemon.simctl.detach(write_spinodal(), *settings(*DIFFERENCES), *options)
    daemon.simctl.wait_for_checkpoint(job)
    return job, ranks_under(daemon.process.pid)


def test_a_job_outlives_a_rank_and_resumes_on_other_ranks(start_daemon, device):
    daemon = start_daemon(gpu=device == "GPU", config="checkpoint_seconds: 0.05")
    simctl = daemon.simctl
    job, ranks = start_endless(daemon, "--ranks", 3)
    ranks[1].kill()
    simctl.wait_for_steps(job, attempt=2)
    assert all(map(has_ended, ranks))
    ranks = ranks_under(daemon.process.pid)
    simctl("cancel", job)
    wait_until(lambda: all(map(has_ended, ranks)))
    cancelled = simctl.json("show", job)
    assert (cancelled["lost_attempts"], cancelled["start_step"] > 0) == (1, True)
    assert "a rank was lost" in cancelled["warnings"][0]

    end = settings(f"time.steps={cancelled['checkpoint_step'] + 7}")
    resumed = simctl.json("resume", job, *end, "--ranks", 2, "--out", "many")
    assert (resumed["spread"]["ranks"], resumed["start_step"]) == (2, cancelled["checkpoint_step"])
    simctl("submit", "spinodal.txtpb", *settings(*DIFFERENCES), *end, "--out", "one")
    assert arrays_in(Path("many")) == arrays_in(Path("one"))


@pytest.mark.long
@pytest.mark.parametrize("victim", ["rank 0", "mpirun", "worker", "hung rank"])
def test_no_death_hangs_a_job_or_leaves_a_rank(start_daemon, victim):
    daemon = start_daemon(config="checkpoint_seconds: 0.05 workers { stall_seconds: 4 }")
    job, ranks = start_endless(daemon, "--ranks", 2)
    if victim == "hung rank":
        ranks[1].send_signal(signal.SIGSTOP)
    else:
        {"rank 0": ranks[0], "mpirun": ranks[0].parent(), "worker": psutil.Process(daemon.worker_of(job))}[
            victim
        ].kill()
    daemon.simctl.wait_for_steps(job, attempt=2)
    wait_until(lambda: all(map(has_ended, ranks)))
    assert daemon.simctl.json("show", job)["start_step"] > 0


@pytest.mark.long
def test_a_stop_of_the_daemon_costs_ranks_no_step_and_a_crash_leaves_none(daemon):
    job = daemon.simctl.detach(write_problem(**ENDLESS), "--ranks", 2)
    daemon.simctl.wait_for_steps(job)
    daemon.stop()
    daemon.start()
    daemon.simctl.wait_for_steps(job, attempt=2)
    now = daemon.simctl.json("show", job)
    assert (now["lost_attempts"], now["start_step"] > 0) == (0, True)
    ranks = ranks_under(daemon.process.pid)
    daemon.crash()
    wait_until(lambda: all(map(has_ended, ranks)))


@pytest.mark.long
def test_ranks_report_bad_data_and_their_stages_as_one_does(simctl):
    unstable = [write_spinodal(), *settings("time.step=1e6", "phase_field.field.c.initial.formula=9*normal()")]
    errors = [simctl.json("submit", *unstable, "--ranks", ranks, "--out", ranks, status=3)["error"] for ranks in (1, 2)]
    assert errors[0]["reason"] == errors[1]["reason"] == "BLOW_UP"
    holed = write_problem(ink='formula: "1 / (x < 0.7)"')
    assert simctl.refusal("submit", holed, "--ranks", 2).endswith(simctl.refusal("submit", holed).split(": ", 2)[2])
    short = ["spinodal.txtpb", *settings("time.steps=10", "device=CPU"), "--ranks", 3]
    assert "forward.c" in simctl("submit", *short, "--verify").stdout
    plain, dumped = (simctl.json("submit", *short, *more)["metrics"] for more in ([], ["--dump-every", 1]))
    assert plain["message_bytes_per_step"] == dumped["message_bytes_per_step"]


@pytest.mark.long
@pytest.mark.parametrize(
    ("commands", "reason", "cause"),
    [
        ("echo 'libmpi.so.40: cannot open' >&2; exit 127", "WORKER_LOST", "libmpi.so.40: cannot open"),
        ('[ "$PMIX_RANK" = 0 ] || ulimit -d 400000', "OUT_OF_MEMORY", "on rank 1: cannot allocate"),
    ],
)
def test_a_rank_that_fails_alone_says_why(start_daemon, commands, reason, cause):
    simctl = start_daemon(**wrap_simrank(commands)).simctl
    problem = write_problem(cells="[8192, 8192]", time="step: 1e-5 steps: 1")
    job = simctl.detach(problem, "--ranks", 2)
    wait_until(lambda: simctl.json("show", job)["state"] == "FAILED")
    error = simctl.json("show", job)["error"]
    assert (error["reason"], cause in error["message"]) == (reason, True), error


def test_a_host_without_mpi_says_so_and_runs_all_else(start_daemon):
    simctl = start_daemon(PATH="/nowhere").simctl
    assert "only one rank, as mpirun is not on the worker's PATH" in simctl("doctor").stdout
    assert "several ranks need MPI" in simctl.refusal("submit", write_problem(), "--ranks", 2)
    simctl("submit", "problem.txtpb", "--ranks", 1)
