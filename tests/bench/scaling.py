"""Strong and weak scaling over the CPU's cores, as jobs through a daemon, with one thread a rank."""

import math
import statistics
import tempfile
from contextlib import chdir
from pathlib import Path

import psutil
from figures import duration, shape_of, size, table
from harness import Daemon
from rank_cases import PROBLEMS

COUNTS = [count for count in (1, 2, 4, 8, 16) if count <= psutil.cpu_count()]

# The cells of a rank in weak scaling, and the steps. Strong scaling shares the grid of eight such ranks.
CASES = [
    ("advection", [2048, 2048], 48),
    ("differences", [2048, 2048], 24),
    ("differences", [160, 160, 160], 12),
    ("spectral", [128, 128, 128], 12),
    ("multigrid", [2048, 2048], 0),
    ("aggregates", [512, 512], 0),
    ("interpolated stencil", [256, 256], 0),
]


def grown(cells, count):
    """By doubling each axis in turn, from the last."""
    cells = list(cells)
    for turn in range(int(math.log2(count))):
        cells[-1 - turn % len(cells)] *= 2
    return cells


def submit(daemon, case, cells, ranks, copies=1, repeats=3):
    """The median of a few runs, each of which takes as long as the slowest of its copies."""
    name, _, steps = case
    Path("problem.txtpb").write_text(PROBLEMS[name](cells, steps) + " output { keep_checkpoint: false }")
    times = []
    for _ in range(repeats):
        daemon.simctl("drain")
        ids = [daemon.simctl.detach("problem.txtpb", "--ranks", ranks, "--no-check") for _ in range(copies)]
        daemon.simctl("undrain")
        jobs = [daemon.simctl.json("wait", each) for each in ids]
        times.append(max(job["timings"]["compute_seconds"] / job["progress"]["step"] for job in jobs))
        daemon.simctl("delete", *ids)
    return {"seconds": statistics.median(times), "metrics": jobs[0]["metrics"], "device": jobs[0]["device"]["name"]}


def measure_scaling():
    """`apart` is for as many jobs of one rank at once, which share the memory's bandwidth and exchange nothing."""
    most = COUNTS[-1]
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        Daemon(Path(folder, "data"), config=f"workers {{ cpu_count: {most} }}", OMP_NUM_THREADS=str(most)) as daemon,
    ):
        cases = [
            {
                "name": case[0],
                "cells": case[1],
                "weak": [submit(daemon, case, grown(case[1], count), count) for count in COUNTS],
                "strong": [submit(daemon, case, grown(case[1], 8), count, repeats=1) for count in COUNTS],
                "apart": submit(daemon, case, case[1], 1, copies=min(8, most)),
            }
            for case in CASES
        ]
    return {"counts": COUNTS, "cases": cases}


def tables_of_scaling(figures):
    if not figures:
        return {}
    counts = [str(count) for count in figures["counts"][1:]]
    weak = [["method", "cells a rank", "1 rank", *counts, "8 jobs apart"]]
    strong = [["method", "cells", "1 rank", *counts]]
    memory = [["method", "cells", *counts]]
    sent = [["method", "cells", "messages", "bytes", "sums"]]
    for case in figures["cases"]:
        one, *more = (run["seconds"] for run in [*case["weak"], case["apart"]])
        weak.append([case["name"], shape_of(case["cells"]), duration(one), *(f"{one / each:.0%}" for each in more)])
        title = [case["name"], shape_of(grown(case["cells"], 8))]
        one, *more = (run["seconds"] for run in case["strong"])
        strong.append([*title, duration(one), *(f"{one / each:.1f}x" for each in more)])
        memory.append([*title, *(f"{run['metrics']['rank_host_bytes'] / 2**20:.0f}" for run in case["strong"][1:])])
        counted = case["strong"][:4][-1]["metrics"]  # of 8 ranks, if there were that many
        messages, sums = (f"{counted[f'{name}_per_step']:.3g}" for name in ("messages", "reductions"))
        sent.append([*title, messages, size(counted["message_bytes_per_step"]), sums])
    tables = {"weak scaling": weak, "strong scaling": strong, "memory of a rank": memory, "what a rank sends": sent}
    return {name: table(*rows) for name, rows in tables.items()}
