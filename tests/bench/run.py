"""Runs the benchmarks and their yardsticks, and writes the tables and the roofline plot of docs/performance.md.

python3 tests/bench/run.py [targets] [sizes] [edges] [strategies] [atoms] [pairs] [metis] [differences]
                           [transport] [scaling] [model] [others] [--docs DIR] [--out DIR]

It needs a GPU with 80 GB, JAX, PyTorch, matplotlib, and 50 GB of disk under TMPDIR.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import psutil

sys.path.append(str(Path(__file__).parents[1] / "end_to_end"))
import whole_jobs
from atoms import measure_atoms, measure_metis, measure_pairs, tables_of_atoms
from edges import measure_edges, measure_strategies, tables_of_edges
from figures import draw_roofline, tables_of_targets, write_tables
from harness import BUILD, ROOT
from local_methods import measure_differences, measure_transport, tables_of_local_methods
from scaling import measure_scaling, tables_of_scaling
from scaling_model import measure_model, tables_of_model

HERE = Path(__file__).parent
CORES = str(psutil.cpu_count(logical=False))

# The kind, cells, steps and precision; the target; and the cells at about a tenth and ten times the size.
ADVECTION = [
    ("advection", [16384, 8192], 120, 32, 4, [[5184, 2592], [51808, 25904]]),
    ("advection", [2048, 2048], 1200, 32, 3, [[648, 648], [6476, 6476]]),
    ("advection", [256, 256], 1280, 32, 5, [[80, 80], [808, 808]]),
]
SPINODAL = [
    ("spinodal", cells, steps, bits, 1, others)
    for cells, steps, others in [
        ([4096, 4096], 200, [[2048, 1024], [16384, 8192]]),
        ([512, 512, 512], 40, [[256, 256, 256], [1024, 1024, 1024]]),
    ]
    for bits in (32, 64)
]
MULTIGRID = [
    ("multigrid", [8192, 8192], 1, 64, 5, [[2592, 2592], [25920, 25920]]),
    ("multigrid", [512, 512, 512], 1, 64, 3, [[240, 240, 240], [1104, 1104, 1104]]),
]
CASES = ADVECTION + SPINODAL + MULTIGRID

OTHERS = {
    "advection-cpu": [BUILD / "bin/advection_benchmark"],
    "phase-field-cpu": [BUILD / "bin/phase_field_benchmark"],
    "phase-field-jax": [sys.executable, HERE / "spinodal_jax.py"],
    "phase-field-py-pde": [sys.executable, HERE / "spinodal_py_pde.py"],
    **{f"poisson-{table}": [BUILD / "bin/poisson_benchmark", table] for table in ("speed", "counts", "methods")},
    "poisson-cpu-peers": [sys.executable, HERE / "poisson_cpu_peers.py", BUILD / "bin/poisson_benchmark", CORES],
    "airfoil-su2": [sys.executable, HERE / "airfoil_su2.py", CORES],
    "melt-lammps": [sys.executable, HERE / "melt_lammps.py", CORES],
    "service": [BUILD / "bin/service_benchmark"],
    "cluster": [BUILD / "bin/cluster_benchmark"],
    "judge": [sys.executable, HERE / "contest_benchmark.py"],
    "previews": [sys.executable, HERE / "previews.py"],
}


def json_of(*command):
    print(*command, flush=True)
    return json.loads(subprocess.check_output([str(word) for word in command]))


def time_kernel(kind, cells, steps, bits, *more):
    precision = ["--float64"] if bits == 64 else []
    figures = json_of(BUILD / "bin/gpu_benchmark", kind, "--steps", steps, *precision, *more, "--cells", *cells)
    return figures | {"kind": kind, "cells": cells, "bits": bits}


def measure_targets():
    kernels = []
    for *case, target, _ in CASES:
        if case[0] == "multigrid":
            figures = time_kernel(*case) | json_of(sys.executable, HERE / "poisson_jax.py", *case[1])
        else:
            figures = time_kernel(*case, "--yardstick")
        kernels.append(figures | {"target": target})
    return {"kernels": kernels, "files": whole_jobs.from_files(16384, 8192), "snapshots": whole_jobs.with_snapshots()}


def measure_sizes():
    kernels = [[time_kernel(kind, each, steps, bits) for each in others] for kind, _, steps, bits, _, others in CASES]
    files = [whole_jobs.from_files(*cells, repeats=1, yardsticks=False) for cells in ADVECTION[0][-1]]
    return {"kernels": kernels, "files": files}


MEASURES = {
    "targets": measure_targets,
    "sizes": measure_sizes,
    "edges": measure_edges,
    "strategies": measure_strategies,
    "atoms": measure_atoms,
    "pairs": measure_pairs,
    "metis": measure_metis,
    "differences": measure_differences,
    "transport": measure_transport,
    "scaling": measure_scaling,
    "model": measure_model,
}


def run_others(out):
    """Returns those that failed, as they do without the code that they race."""
    failed = []
    for name, command in OTHERS.items():
        print(name, flush=True)
        with (out / f"{name}.txt").open("w") as log:
            if subprocess.run(command, stdout=log, stderr=log).returncode != 0:
                failed.append(log.name)
    return failed


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all; `draw` only writes the docs again")
    parser.add_argument("--docs", type=Path, default=ROOT / "docs", help="the folder of performance.md")
    parser.add_argument("--out", type=Path, default=BUILD / "benchmarks", help="for the figures as they were measured")
    options = parser.parse_args()
    parts = options.parts or [*MEASURES, "others"]
    if unknown := set(parts) - {*MEASURES, "others", "draw"}:
        parser.error(f"there is no part {unknown.pop()}")
    options.out.mkdir(parents=True, exist_ok=True)

    files = {part: options.out / f"{part}.json" for part in MEASURES}
    for part, measure in MEASURES.items():
        if part in parts:
            files[part].write_text(json.dumps(measure() | {"card": json_of(BUILD / "bin/gpu_benchmark", "card")}))
    figures = {part: json.loads(file.read_text()) for part, file in files.items() if file.exists()}
    tables = tables_of_edges(figures.get("edges"), figures.get("strategies"))
    tables |= tables_of_atoms(figures.get("atoms"), figures.get("pairs"), figures.get("metis"))
    tables |= tables_of_local_methods(figures.get("differences"), figures.get("transport"))
    tables |= tables_of_scaling(figures.get("scaling")) | tables_of_model(figures.get("model"))
    if "targets" in figures:
        tables |= tables_of_targets(figures["targets"], figures.get("sizes"))
        draw_roofline(options.docs / "pictures/roofline.png", figures["targets"], figures.get("sizes"))
    if tables:
        print(write_tables(options.docs / "performance.md", tables))
    if failed := "others" in parts and run_others(options.out):
        sys.exit(f"These failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
