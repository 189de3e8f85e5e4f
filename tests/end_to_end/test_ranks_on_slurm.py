"""Jobs of several ranks, under the real srun."""

import signal
from pathlib import Path

import pytest
from harness import EXAMPLES, has_ended, settings, wait_until
from interruptions import write_spinodal
from ranks import DIFFERENCES, arrays_in, needs_mpi, ranks_under
from slurm import section

pytestmark = needs_mpi

# The nodes have only their loopback, which MPI avoids.
OVER_LOOPBACK = "prologue: 'export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo'"


def test_a_job_spans_two_nodes(slurm, start_cluster, daemon):
    simctl = start_cluster(section(OVER_LOOPBACK, most_nodes=2)).simctl
    job = simctl.json("submit", EXAMPLES / "rotating-disc.txtpb", "--ranks", 2, "--out", "cluster")
    assert (job["verdict"], job["spread"]["nodes"], job["spread"]["devices"]) == ("PASSED", 2, 2)
    assert slurm("squeue", "--noheader", "--format=%D %N").split() == ["2", "n[1-2]"]
    assert "n1 (2 nodes)" in simctl("status").stdout
    daemon.simctl("submit", EXAMPLES / "rotating-disc.txtpb", "--out", "home")
    assert arrays_in(Path("cluster")) == arrays_in(Path("home"))


@pytest.mark.long
@pytest.mark.parametrize("fault", ["a rank dies", "scancel", "the time limit nears", "the daemon crashes"])
def test_ranks_on_two_nodes_go_on_to_the_same_bits(slurm, start_cluster, daemon, fault):
    unwarned = fault in {"a rank dies", "the daemon crashes"}
    lab = start_cluster(section(OVER_LOOPBACK, most_nodes=2) + ("checkpoint_seconds: 0.5" if unwarned else ""))
    simctl = lab.simctl
    job = simctl.detach(write_spinodal(), *settings(*DIFFERENCES), "--ranks", 3)
    (simctl.wait_for_checkpoint if unwarned else simctl.wait_for_steps)(job)
    ranks = ranks_under(slurm.process.pid)
    assert [rank.environ()["SLURMD_NODENAME"] for rank in ranks] == ["n1", "n1", "n2"]
    if fault == "a rank dies":
        ranks[2].kill()
    elif fault == "scancel":
        slurm("scancel", *slurm.jobs())
    elif fault == "the time limit nears":
        slurm.workers_on("n1")[0].send_signal(signal.SIGTERM)
    else:
        lab.crash()
        lab.start()
    simctl.wait_for_steps(job, attempt=2)
    wait_until(lambda: all(map(has_ended, ranks)))
    simctl("cancel", job)
    cancelled = simctl.json("show", job)
    assert (cancelled["start_step"] > 0, cancelled["lost_attempts"]) == (True, int(fault == "a rank dies"))
    end = settings(f"time.steps={cancelled['checkpoint_step'] + 7}")
    simctl("resume", job, *end, "--ranks", 2, "--out", "cluster")
    daemon.simctl("submit", "spinodal.txtpb", *settings(*DIFFERENCES), *end, "--out", "home")
    assert arrays_in(Path("cluster")) == arrays_in(Path("home"))


@pytest.mark.long
def test_ranks_share_a_node_where_the_config_allows_no_more(slurm, start_cluster):
    simctl = start_cluster(section(OVER_LOOPBACK, most_nodes=1)).simctl
    job = simctl.json("submit", EXAMPLES / "rotating-disc.txtpb", "--ranks", 2)
    assert (job["verdict"], job["spread"]["nodes"]) == ("PASSED", 1)
    assert slurm("squeue", "--noheader", "--format=%D").split() == ["1"]
