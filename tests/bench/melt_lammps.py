"""Races LAMMPS on its melt example, on the CPU. It needs Debian's lammps and openmpi-bin.

python3 tests/bench/melt_lammps.py [CORES]
"""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "end_to_end"))
from figures import duration, table
from harness import Daemon

REPEATS = 3
SCRIPT = """
units lj
lattice fcc 0.8442
region box block 0 {side} 0 {side} 0 {side}
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 3.0 87287 loop geom
pair_style lj/cut{suffix} 2.5
pair_coeff 1 1 1.0 1.0
write_data start.data
neighbor {skin} bin
neigh_modify {lists}
fix 1 all nve
thermo 50
thermo_style custom step pe
thermo_modify format float %.12g
run 250
"""
EXACT = "every 1 delay 0 check yes"
AS_PUBLISHED = "every 20 delay 0 check no"  # which misses pairs
PROBLEM = """
time { step: 0.005 steps: 250 } output { series_every: 50 fields: "rdf" }
molecular_dynamics { atoms { file: "start.data" } cutoff: 2.5 }"""


def lammps(cores, **choices):
    """Returns the seconds of its loop, and its last potential energy."""
    Path("in.melt").write_text(SCRIPT.format(**choices))
    launcher = ["mpirun", "--allow-run-as-root", "-n", str(cores)] if cores > 1 else []
    log = subprocess.check_output([*launcher, "lmp", "-in", "in.melt", "-log", "none"], text=True)
    return float(re.search(r"Loop time of (\S+)", log)[1]), float(re.search(r"^ *250 +(\S+)", log, re.M)[1])


def race(simctl, cores, side):
    Path("melt.txtpb").write_text(PROBLEM)
    exact, published, ours = [], [], []
    for _ in range(REPEATS):
        for suffix in ("", "/opt"):
            exact += [lammps(cores, side=side, suffix=suffix, skin=skin, lists=EXACT) for skin in (0.3, 0.5)]
            published.append(lammps(cores, side=side, suffix=suffix, skin=0.3, lists=AS_PUBLISHED))
        metrics = simctl.json("submit", "melt.txtpb")["metrics"]
        assert abs(metrics["potential_energy"] - exact[0][1]) < 1e-6
        ours.append(metrics["compute_seconds"])
    theirs = (f"{duration(min(runs)[0])}, {min(runs)[0] / min(ours):.2f}x" for runs in (exact, published))
    return [f"{4 * side**3:,}", str(cores), duration(min(ours)), *theirs]


def main():
    rows = [["atoms", "cores", "Simserve", "LAMMPS, missing no pair", "LAMMPS, lists every 20"]]
    for cores in sorted({1, int(sys.argv[1]) if sys.argv[1:] else len(os.sched_getaffinity(0))}):
        with (
            tempfile.TemporaryDirectory() as folder,
            chdir(folder),
            Daemon(Path(folder, "data"), OMP_NUM_THREADS=str(cores)) as daemon,
        ):
            rows += [race(daemon.simctl, cores, side) for side in (10, 20)]
    print(table(*rows))


if __name__ == "__main__":
    main()
