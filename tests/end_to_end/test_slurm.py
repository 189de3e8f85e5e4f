"""A daemon on a login node, against Slurm's real daemons."""

import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from contests import grade, write_contest, write_entry
from harness import BUILD, ENDLESS, EXAMPLES, contents, wait_until, write_problem
from interruptions import finish_spinodal, start_spinodal
from lab import with_site_certificate
from slurm import section, token_of


def slurm_of(lab):
    return lab.simctl.json("status")["slurm"][0]


def states_of(lab):
    return [each["state"] for each in slurm_of(lab)["allocations"]]


def await_no_allocation(lab, slurm):
    wait_until(lambda: not states_of(lab) and not slurm.jobs())
    with closing(sqlite3.connect(f"file:{lab.data}/simserve.db?mode=ro", uri=True)) as database:
        assert not database.execute("SELECT name FROM allocations UNION SELECT name FROM worker_tokens").fetchall()


def try_token(lab, slurm, token):
    command = [*slurm.inside, BUILD / "bin/simworker", "--server", lab.remote, "--gpus", "0", "--check"]
    done = subprocess.run(command, env={"SIMWORKER_TOKEN": token}, capture_output=True, text=True)
    assert done.returncode == 4
    return done.stderr


def test_a_sweep_runs_on_two_nodes_as_it_would_at_home(slurm, start_cluster, daemon):
    slurm.wrap("sbatch", f'echo "$@" >>{Path.cwd()}/arguments; exec $REAL "$@"')
    lab = start_cluster(
        section("account: 'physics' prologue: 'export GREETING=hello'", most_allocations=3, idle_seconds=2)
    )
    simctl = lab.simctl
    assert "billed to root, account physics" in simctl("status").stdout
    blockers = simctl.detach(write_problem(**ENDLESS), "--sweep", "name=a,b")
    sweep = [EXAMPLES / "rotating-disc.txtpb", "--sweep", "name=a,b,c,d,e,f"]
    group = simctl.detach(*sweep)
    wait_until(lambda: sorted(states_of(lab)) == ["JOINED", "JOINED", "PENDING"])
    wait_until(lambda: "is pending (Resources)" in simctl.json("show", group)["waiting_reason"])
    assert ["3", "PENDING", "Resources"] in [
        line.replace(";", "").split()[:3] for line in simctl("status").stdout.splitlines()
    ]

    assert not [child for child in psutil.Process(lab.process.pid).children() if child.name() == "simworker"]
    agents = [slurm.workers_on(node)[0] for node in ["n1", "n2"]]
    assert agents[0].environ()["GREETING"] == "hello"
    tokens = {token_of(agent) for agent in agents}
    seen = Path("arguments").read_text() + lab.log.read_text() + slurm("scontrol", "show", "job")
    seen += str([worker.cmdline() for node in ["n1", "n2"] for worker in slurm.workers_on(node)])
    assert len(tokens) == 2
    assert "sim_" not in seen
    assert "whose worker has used it" in try_token(lab, slurm, min(tokens))

    simctl("drain")  # so that both nodes start on the sweep at once
    simctl("cancel", blockers)
    simctl("drain", "cpu", "--wait")
    simctl("undrain")
    simctl("get", group, "--out", "cluster")
    jobs = simctl.json("list", group)["jobs"]
    assert {job["device"]["host"] for job in jobs} == {"n1", "n2"}
    assert {job["verdict"] for job in jobs} == {"PASSED"}
    daemon.simctl("submit", sweep[0], "--out", "home")
    members = [folder for folder in Path("cluster").iterdir() if folder.is_dir()]
    assert [contents(folder) for folder in members] == [contents("home")] * 6

    simctl("drain", "--wait")
    assert not states_of(lab)
    await_no_allocation(lab, slurm)
    assert "revoked" in try_token(lab, slurm, min(tokens))
    assert slurm_of(lab)["failures"] == 0


def test_scancel_moves_a_job_to_the_other_node_with_the_same_bits(slurm, start_cluster):
    lab = start_cluster(section())
    job = start_spinodal(lab.simctl)
    (allocation,) = slurm_of(lab)["allocations"]
    slurm("scontrol", "update", f"NodeName={allocation['node']}", "State=DRAIN", "Reason=test")
    slurm("scancel", allocation["slurm_id"])
    assert finish_spinodal(lab.simctl, job, lost=0)["device"]["host"] != allocation["node"]
    assert slurm_of(lab)["failures"] == 0


@pytest.mark.long
def test_a_lost_node_is_given_up_and_its_job_goes_on_elsewhere(slurm, start_cluster):
    lab = start_cluster(section() + "checkpoint_seconds: 0.1 workers { silence_seconds: 2 }")
    job = start_spinodal(lab.simctl)
    lab.simctl.wait_for_checkpoint(job)
    (allocation,) = slurm_of(lab)["allocations"]
    slurm("scontrol", "update", f"NodeName={allocation['node']}", "State=DRAIN", "Reason=test")
    for worker in slurm.workers_on(allocation["node"]):
        worker.send_signal(signal.SIGSTOP)
    assert "was not heard from for 2 s" in finish_spinodal(lab.simctl, job, lost=1)["warnings"][0]
    assert allocation["slurm_id"] in slurm.jobs("CANCELLED")


@pytest.mark.long
def test_a_job_rides_out_a_broken_connection(slurm, start_cluster):
    lab = start_cluster(section())
    job = lab.simctl.detach(write_problem(**ENDLESS))
    lab.simctl.wait_for_steps(job)
    connections = ["--tcp", "--no-header", "state", "established", f"dport = {lab.port}"]
    before = set(slurm("ss", *connections).split())
    if not slurm("ss", "--kill", *connections):
        pytest.skip("the kernel cannot close a socket from outside")
    wait_until(lambda: len(set(slurm("ss", *connections).split()) - before) >= 2)
    step = lab.simctl.json("show", job)["progress"]["step"]
    wait_until(lambda: lab.simctl.json("show", job).get("progress", {}).get("step", 0) > step)
    assert lab.simctl.json("show", job)["attempts"] == 1


@pytest.mark.long
@pytest.mark.parametrize("cause", ["preemption", "time limit"])
def test_a_job_goes_on_when_slurm_ends_its_allocation(slurm, start_cluster, cause):
    lab = start_cluster(section(time="'1'"))
    job = start_spinodal(lab.simctl, seconds=5 if cause == "preemption" else 100)
    (allocation,) = slurm_of(lab)["allocations"]
    if cause == "preemption":
        slurm.occupy("--partition=urgent", f"--nodelist={allocation['node']}")
    wait_until(lambda: allocation["slurm_id"] in slurm.jobs("PREEMPTED" if cause == "preemption" else "TIMEOUT"))
    slurm("scontrol", "update", "PartitionName=main", "State=UP")
    wait_until(lambda: lab.simctl.json("show", job)["attempts"] == 2)
    slurm("scontrol", "update", f"JobId={slurm_of(lab)['allocations'][0]['slurm_id']}", "TimeLimit=10")
    finish_spinodal(lab.simctl, job, lost=0)


def test_an_sbatch_that_fails_backs_off_pauses_and_shows_why(slurm, start_cluster):
    slurm.wrap("sbatch", f'date +%s.%N >>{Path.cwd()}/calls; exec $REAL "$@"')
    lab = start_cluster(section(partition="'new'", retry_seconds=0.15))
    job = lab.simctl.detach(write_problem())
    wait_until(lambda: slurm_of(lab)["paused"] and not states_of(lab))
    calls = [float(line) for line in Path("calls").read_text().split()]
    assert len(calls) == 5
    assert all(calls[i + 1] - calls[i] >= 0.15 * 2**i for i in range(4))
    for text in [lab.simctl("status").stdout, lab.simctl("doctor", status=3).stdout, lab.simctl("show", job).stdout]:
        assert "paused" in text
        assert "invalid partition specified: new" in text

    slurm("scontrol", "create", "PartitionName=new", "Nodes=n2")
    assert not lab.simctl.json("slurm", "resume")["slurm"][0]["paused"]
    assert lab.simctl.json("wait", job)["device"]["host"] == "n2"


@pytest.mark.long
def test_a_sites_limit_on_jobs_holds_only_while_it_is_reached(slurm, start_cluster):
    slurm.wrap(
        "sbatch", '[ -z "$(squeue -h -t PD,R)" ] && exec $REAL "$@"; echo QOSMaxSubmitJobPerUserLimit >&2; exit 1'
    )
    lab = start_cluster(section(most_allocations=2, retry_seconds=1000))
    job = lab.simctl.detach(write_problem(**ENDLESS))
    lab.simctl.wait_for_steps(job)
    lab.simctl.detach("problem.txtpb")
    wait_until(lambda: slurm_of(lab)["failures"])
    slurm("scancel", "1")
    wait_until(lambda: slurm.jobs() == ["2"])
    assert "QOSMaxSubmitJobPerUserLimit" in lab.log.read_text()


def test_an_sbatch_that_times_out_is_looked_for_before_another_is_tried(slurm, start_cluster):
    slurm.wrap("sbatch", '$REAL "$@"; sleep 60')
    lab = start_cluster(section(command_seconds=1, most_allocations=2, idle_seconds=0.5))
    lab.simctl("submit", write_problem())
    assert "sbatch did not end within 1 s" in lab.log.read_text()
    await_no_allocation(lab, slurm)
    assert slurm.jobs("ALL") == ["1"]
    assert slurm_of(lab)["failures"] == 0


@pytest.mark.long
def test_an_allocation_that_was_found_by_its_name_can_be_a_failure(slurm, start_cluster):
    slurm.wrap("sbatch", '$REAL "$@"; exit 1')
    lab = start_cluster(section("prologue: 'sleep 5; false'", retry_seconds=100))
    lab.simctl.detach(write_problem())
    wait_until(lambda: "The prologue failed" in slurm_of(lab)["last_failure"])
    assert slurm.jobs("ALL") == ["1"]


def test_a_job_that_slurm_makes_after_sbatch_has_failed_is_cancelled(slurm, start_cluster):
    slurm.wrap(
        "sbatch", f'cat >{Path.cwd()}/script; echo "$@" >{Path.cwd()}/arguments; echo Socket timed out >&2; exit 1'
    )
    lab = start_cluster(section(retry_seconds=100))
    lab.simctl.detach(write_problem())
    wait_until(lambda: "Socket timed out" in slurm_of(lab)["last_failure"] and not states_of(lab))
    others = slurm.occupy("--hold", "--job-name=simserve-of-another-daemon")
    late = slurm("sbatch", "--hold", *Path("arguments").read_text().split(), "script").strip()
    wait_until(lambda: slurm.jobs("CANCELLED") == [late])
    assert slurm.jobs() == [others]


CARELESS = "prologue: ['set -eux', 'trap : EXIT', 'source <(echo false; echo true)', 'PATH=/nowhere']"


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (section(CARELESS + "prologue: \"modul 'x' && echo\"", retry_seconds=100), "modul: command not found"),
        (section(gpus=1, retry_seconds=100), "--gpus 1: this host shows 0 GPUs"),
        (section(idle_seconds=0.1, retry_seconds=100) + "advertise: '127.0.0.1:1'", "the address in `advertise`"),
    ],
    ids=["prologue", "GPU", "advertise"],
)
def test_what_goes_wrong_on_a_node_comes_back_without_a_shared_file(slurm, start_cluster, config, cause):
    lab = start_cluster("slurm { prologue: 'export CUDA_VISIBLE_DEVICES=' " + config.removeprefix("slurm {"))
    job = lab.simctl.detach(write_problem())
    failure = wait_until(lambda: slurm_of(lab)["last_failure"])
    assert "allocation 1 " in failure
    assert cause in failure
    assert "sim_" not in failure
    assert lab.simctl.json("show", job)["state"] == "QUEUED"
    await_no_allocation(lab, slurm)


def test_a_restarted_daemon_finds_its_allocations_and_leaks_none(slurm, start_cluster):
    other = slurm.occupy("--nodelist=n1")
    lab = start_cluster(section(most_allocations=2))
    job = start_spinodal(lab.simctl)
    waiting = lab.simctl.detach(write_problem(**ENDLESS), "--priority=-1")
    wait_until(lambda: states_of(lab) == ["JOINED", "PENDING"])
    before = slurm.jobs()
    lab.stop()
    lab.start()
    done = lab.simctl.json("wait", job, status=3)
    assert (done["attempts"], done["lost_attempts"], done["start_step"] > 0) == (2, 0, True)

    lab.simctl.wait_for_steps(waiting)
    lab.crash()
    lab.start()
    lab.simctl.wait_for_steps(waiting, attempt=2)
    wait_until(lambda: [each["slurm_id"] for each in slurm_of(lab)["allocations"]] == before[1:])
    assert slurm.jobs("ALL") == before

    lab.crash()
    lab.config.write_text("local_workers: false")
    lab.start()
    wait_until(lambda: slurm.jobs() == [other])


@pytest.mark.long
def test_allocations_end_by_themselves_if_the_daemon_never_returns(slurm, start_cluster):
    lab = start_cluster(section(idle_seconds=1))
    lab.simctl.wait_for_steps(lab.simctl.detach(write_problem(**ENDLESS)))
    lab.crash()
    wait_until(lambda: not slurm.jobs())


@pytest.mark.long
def test_jobs_run_while_squeue_fails(slurm, start_cluster):
    slurm.wrap("squeue", "echo slurm_load_jobs error: Socket timed out >&2; exit 1")
    lab = start_cluster(section(idle_seconds=0.2), SQUEUE_PARTITION="urgent")
    lab.simctl("submit", write_problem())
    wait_until(lambda: not states_of(lab))
    assert "slurm_load_jobs error" in lab.simctl("status").stdout
    slurm.unwrap("squeue")
    await_no_allocation(lab, slurm)
    held = slurm.occupy("--nodes=2")
    job = lab.simctl.detach(write_problem())
    wait_until(lambda: "is pending (" in lab.simctl.json("show", job)["waiting_reason"])
    lab.simctl("cancel", job)
    wait_until(lambda: slurm.jobs() == [held])
    assert (slurm_of(lab)["command_problem"], slurm_of(lab)["failures"]) == ("", 0)


def test_an_allocation_trusts_a_sites_certificate_without_its_authority(start_cluster):
    lab = start_cluster(section() + with_site_certificate())
    job = lab.simctl.detach(write_problem())
    wait_until(lambda: slurm_of(lab)["failures"] or lab.simctl.json("show", job)["state"] == "SUCCEEDED")
    assert slurm_of(lab)["last_failure"] == ""


def test_a_contest_is_prepared_built_and_graded_on_a_node(start_cluster):
    lab = start_cluster(section())
    lab.simctl("contest", "create", write_contest(hidden=True))
    entry = grade(lab.simctl, "ACCEPTED", "course", write_entry())
    assert entry["device"]["host"] in {"n1", "n2"}
    assert entry["points"] == 12


def test_auto_runs_on_slurms_gpu(slurm, start_cluster, _gpu):  # noqa: PT019
    lab = start_cluster(section(gpus=1), gpu=True)
    job = lab.simctl.json("submit", EXAMPLES / "rotating-disc.txtpb")
    assert (job["device"]["kind"], job["device"]["host"], job["verdict"]) == ("GPU", "n1", "PASSED")
    job = start_spinodal(lab.simctl, seconds=5)
    slurm("scancel", *slurm.jobs())
    assert finish_spinodal(lab.simctl, job, lost=0)["device"]["kind"] == "GPU"
