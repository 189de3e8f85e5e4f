"""Slurm's real daemons, with two nodes of one CPU each, in namespaces of their own."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import psutil
import pytest
from harness import wait_until

PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"
NAMESPACES = ["unshare", "--net", "--uts", "--pid", "--fork", "--mount-proc", "--kill-child"]

# Slurm only counts a GPU's file, so any will do. PMIx needs a TmpFS for each node.
CONFIG = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
AuthInfo=socket={folder}/munge.sock
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/%n
SlurmdPidFile={folder}/%n.pid
TmpFS={folder}/%n
SlurmctldPidFile={folder}/controller.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
GresTypes=gpu
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001 CPUs=1 RealMemory=500000 Gres=gpu:1
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002 CPUs=1 RealMemory=500000
DefMemPerCPU=1000
PartitionName=main Nodes=n1,n2 Default=YES State=UP
PartitionName=urgent Nodes=n1,n2 PriorityTier=2 State=UP
"""

# With 127.0.0.1 alone, Slurm's look-up of addresses fails. The nodes see an empty folder in place of the daemon's.
START = """
ip link set lo up
ip address add 127.0.0.2/8 dev lo
hostname localhost
mount -t tmpfs none "$1"
mungekey --create --keyfile=key
munged --foreground --force --key-file=key --socket="$PWD/munge.sock" --pid-file=munge.pid --seed-file=seed &
until [ -S munge.sock ]; do sleep 0.02; done
slurmctld -D &
until ss --listening --tcp --numeric | grep -q :6817; do sleep 0.02; done
slurmd -D -N n1 &
slurmd -D -N n2 &
wait -n
"""


class Slurm:
    """`inside` is a wrapper for commands on its login node, and `private` a folder that its nodes cannot see."""

    def __init__(self, parent):
        if missing := [name for name in ["slurmctld", "slurmd", "munged"] if not shutil.which(name, path=PATH)]:
            pytest.skip(f"{missing[0]} is missing; see `deploy/install-dependencies slurm`")
        if os.geteuid() != 0 or subprocess.run([*NAMESPACES, "true"], capture_output=True).returncode != 0:
            pytest.skip("Slurm's daemons need root, and namespaces of their own")
        self.folder, self.private = parent / "slurm", parent / "login"
        for folder in [self.folder, self.private, self.folder / "bin"]:
            folder.mkdir()
        (self.folder / "slurm.conf").write_text(CONFIG.format(folder=self.folder))
        (self.folder / "gres.conf").write_text("NodeName=n1 Name=gpu File=/dev/null\n")
        (self.folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # which is unused, but v2 needs systemd
        self.variables = {"SLURM_CONF": str(self.folder / "slurm.conf"), "PATH": f"{self.folder}/bin:{PATH}"}
        with (self.folder / "log").open("w") as log:
            command = [*NAMESPACES, "bash", "-ec", START, "bash", self.private]
            self.process = subprocess.Popen(
                command, cwd=self.folder, env=os.environ | self.variables, stdout=log, stderr=log
            )
        self.inside = ["nsenter", "--target", str(self.process.pid), "--net", "--uts"]

    def __enter__(self):
        try:
            wait_until(lambda: self.process.poll() is not None or (self.folder / "n2.pid").exists())
            assert self.process.poll() is None, (self.folder / "log").read_text()
            wait_until(
                lambda: self("sinfo", "--noheader", "--Node", "-p", "main", "--format=%t").split() == ["idle"] * 2
            )
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *failure):
        self.process.kill()
        self.process.wait()

    def __call__(self, *command):
        environment = os.environ | self.variables | {"PATH": PATH}
        return subprocess.check_output([*self.inside, *command], env=environment, text=True)

    def jobs(self, states="PENDING,RUNNING,COMPLETING"):
        return sorted(self("squeue", "--noheader", f"--states={states}", "--format=%i").split(), key=int)

    def occupy(self, *options):
        """Returns the id of another user's job, as it were."""
        return self("sbatch", "--parsable", "--output=/dev/null", *options, "--wrap", "sleep 600").strip()

    def wrap(self, program, commands):
        """For the daemon, these shell commands take the program's place. $REAL is the program."""
        script = self.folder / "bin" / program
        draft = script.with_suffix(".new")
        draft.write_text(f"#!/bin/sh\nREAL={shutil.which(program, path=PATH)}\n{commands}\n")
        draft.chmod(0o755)
        draft.rename(script)

    def unwrap(self, program):
        (self.folder / "bin" / program).unlink()

    def workers_on(self, node):
        """The allocation's own simworker first."""
        found = []
        for process in psutil.Process(self.process.pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                if process.name() == "simworker" and process.environ().get("SLURMD_NODENAME") == node:
                    found.append(process)
        return sorted(found, key=lambda process: "--id" in process.cmdline())


def section(more="", **fields):
    """A config's `slurm` section that waits for nothing long."""
    quick = {"gpus": 0, "most_allocations": 1, "idle_seconds": 60, "poll_seconds": 0.2, "retry_seconds": 0.1}
    return "slurm { " + " ".join(f"{name}: {value}" for name, value in (quick | fields).items()) + f" {more} }}\n"


def token_of(process):
    return Path(f"/proc/{process.pid}/environ").read_text().split("SIMWORKER_TOKEN=")[1].split("\0")[0]
