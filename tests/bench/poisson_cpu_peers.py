"""MULTIGRID on the CPU beside hypre's PFMG on the same cores, and PyAMG: walls at zero, a random source, to 1e-10.

It needs Debian's libhypre-dev, and PyAMG from pip.

python3 tests/bench/poisson_cpu_peers.py build/bin/poisson_benchmark CORES
"""

import json
import os
import subprocess
import sys
import time
from functools import reduce
from pathlib import Path

import numpy as np
import pyamg
from poisson_ours import ours
from scipy import sparse


def best_of_hypre(shape, cores):
    command = ["mpirun", "-n", cores, sys.executable, Path(__file__).with_name("poisson_hypre.py"), *map(str, shape)]
    results = json.loads(subprocess.check_output(command, env=os.environ | {"OMP_NUM_THREADS": "1"}))
    return min(results, key=lambda result: result[3])


def with_pyamg(shape):
    lines = [sparse.diags([-1.0, [3, *[2] * (n - 2), 3], -1.0], [-1, 0, 1], (n, n), dtype=float) for n in shape]
    matrix = reduce(sparse.kronsum, lines).tocsr()
    b = np.random.default_rng(0).normal(size=matrix.shape[0])
    residuals = []
    start = time.perf_counter()
    solver = pyamg.ruge_stuben_solver(matrix)
    ready = time.perf_counter()
    solver.solve(b, tol=1e-10, accel="cg", residuals=residuals)
    return "Ruge-Stüben with CG, on one core", len(residuals) - 1, ready - start, time.perf_counter() - ready


benchmark, cores = sys.argv[1:]
os.environ["OMP_NUM_THREADS"] = cores
for shape in (2048, 2048), (128, 128, 128):
    iterations, setup, solve = ours(benchmark, shape, "v", "--cpu")
    print(f"{shape}: MULTIGRID {iterations} iterations, set-up {setup:.4f} s, solve {solve:.4f} s")
    for name, (label, *theirs) in {"PFMG": best_of_hypre(shape, cores), "PyAMG": with_pyamg(shape)}.items():
        print(
            f"  {name} ({label}): {theirs[0]} iterations, set-up {theirs[1]:.3f} s, solve {theirs[2]:.3f} s; "
            f"{theirs[2] / solve:.1f}x, or {sum(theirs[1:]) / (setup + solve):.1f}x with the set-ups"
        )
