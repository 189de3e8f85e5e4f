"""Predicts the time of a step on many GPUs, from what one rank computes and sends when it runs alone."""

import json
import math
import subprocess

from figures import duration, shape_of, size, table
from harness import BUILD
from rank_cases import PROBLEMS

# Assumed: a port of 200 Gbit/s for each GPU, and nothing hidden behind computing.
SECONDS_A_MESSAGE = 5e-6
BYTES_A_SECOND = 25e9
BYTES_A_SUM = 64  # at most; every rank gets that of each

COUNTS = [8, 64, 512, 4096]
CASES = [
    ("advection", [65536, 65536], 24),
    ("differences", [2048, 2048, 2048], 4),
    ("spectral", [2048, 2048, 2048], 2),
    ("multigrid", [2048, 2048, 2048], 2),
    ("multigrid", [8192, 8192], 2),
    ("interpolated stencil", [8192, 8192], 2),
]
STENCILS = CASES[:2]
COUNTS_FOR_SLABS = [4, 8, 16, 32, 64, 512, 2048]


def run_alone(case, resources, rank=0):
    """None if the grid cannot be cut so."""
    name, cells, steps = case
    command = [BUILD / "bin/rank_benchmark", PROBLEMS[name](cells, 2 * steps), "--set", f"resources={{{resources}}}"]
    done = subprocess.run([*command, "--steps", str(steps), "--rank", str(rank)], capture_output=True, text=True)
    if "resources." in done.stderr:
        return None
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def predict(run):
    ranks = math.prod(run["blocks"])
    messages = run["messages"] + run["reductions"] * math.log2(ranks)
    sent = run["bytes"] + run["reductions"] * ranks * BYTES_A_SUM
    return run["seconds"] + messages * SECONDS_A_MESSAGE + sent / BYTES_A_SECOND


def slowest_rank(case, count):
    """Between walls, rank 0 has the coarse levels, and one in the middle has the most neighbours."""
    first = run_alone(case, f"ranks: {count}")
    if first is None or "poisson" not in PROBLEMS[case[0]](case[1], 0):
        return first
    middle = 0
    for blocks in reversed(first["blocks"]):
        middle = middle * blocks + blocks // 2
    return max(first, run_alone(case, f"ranks: {count}", middle), key=predict)


def as_slabs_and_blocks(case, count):
    """The blocks are as near to cubes as powers of two can be, even where slabs have less surface."""
    axes, doublings = len(case[1]), int(math.log2(count))
    shapes = [[1] * (axes - 1) + [count], [2 ** ((doublings + axis) // axes) for axis in range(axes)]]
    return [run_alone(case, f"blocks: {shape}") for shape in shapes]


def measure_model():
    return {
        "strong": [[slowest_rank(case, count) for count in COUNTS] for case in CASES],
        "slabs": [[as_slabs_and_blocks(case, count) for count in COUNTS_FOR_SLABS] for case in STENCILS],
    }


def tables_of_model(figures):
    if not figures:
        return {}
    strong = [["method", "GPUs", "blocks", "messages", "bytes", "computing", "predicted step", "efficiency"]]
    for (name, cells, _), runs in zip(CASES, figures["strong"], strict=True):
        for count, run in zip(COUNTS, runs, strict=True):
            title = [f"{name}, {shape_of(cells)}" if count == COUNTS[0] else "", str(count)]
            if run is None:
                strong.append([*title, "too many", *[""] * 5])
                continue
            counted = [" x ".join(map(str, run["blocks"])), f"{round(run['messages'], 1):g}", size(run["bytes"])]
            efficiency = predict(runs[0]) * COUNTS[0] / (predict(run) * count)
            strong.append([*title, *counted, duration(run["seconds"]), duration(predict(run)), f"{efficiency:.0%}"])
    slabs = [["GPUs", *map(str, COUNTS_FOR_SLABS)]]
    for (name, cells, _), pairs in zip(STENCILS, figures["slabs"], strict=True):
        slabs.append([f"{name}, {shape_of(cells)}", *(f"{predict(one) / predict(other):.2f}" for one, other in pairs)])
    return {"predicted scaling": table(*strong), "slabs and blocks": table(*slabs)}
