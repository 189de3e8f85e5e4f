"""For jobs of several ranks."""

import contextlib
import shutil

import psutil
import pytest
from harness import BUILD

needs_mpi = pytest.mark.skipif(
    not (BUILD / "bin/simrank").exists() or not shutil.which("mpirun"),
    reason="simrank or mpirun is missing; see `deploy/install-dependencies mpi`",
)

# Stencils give the same bits on any number of ranks. It is noisy and without an end, as interruptions.SPINODAL is.
DIFFERENCES = ["phase_field.discretization=FINITE_DIFFERENCE", "time.step=0.01", "output.series_every=0"]


def ranks_under(pid):
    found = []
    for process in psutil.Process(pid).children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.name() == "simrank":
                found.append(process)
    return sorted(found, key=lambda process: process.environ()["PMIX_RANK"])


def arrays_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.npy")}
