"""The benchmarks of edge reductions, and their tables in docs/performance.md."""

import json
import subprocess
import sys
from pathlib import Path

from figures import duration, table, verdict
from harness import BUILD

STRATEGIES = ["GATHER", "PARTITIONED", "ATOMIC", "REPLICATED"]
PARTITIONERS = ["COORDINATE", "METIS", "BLOCKS"]
SIDES = [27, 37, 58, 79]  # of cubes with about the nodes of Huo et al., and ten times those
STEPS = 10_000
PART_SIZES = [64, 128, 256, 512, 1024, 2048]
SHARES = ["", *(f"shared_memory_percent: {percent}" for percent in (0, 50, 100))]
YARDSTICK_CASES = {
    "`COORDINATE`": "",
    "`METIS`": "partitioner: METIS",
    "`BLOCKS`": "partitioner: BLOCKS",
    "`COORDINATE`, values left in place": "#in_place",
}


def run(*arguments):
    print("edge_benchmark", *arguments, flush=True)
    output = subprocess.check_output([BUILD / "bin/edge_benchmark", *map(str, arguments)], text=True)
    return [json.loads(line) for line in output.splitlines()]


def euler(side, steps, cases, *more):
    return run("euler", "--side", side, "--steps", steps, *more, *cases)


def measure_edges():
    torch = json.loads(subprocess.check_output([sys.executable, Path(__file__).with_name("edges_torch.py")]))
    cases = YARDSTICK_CASES.values()
    yardstick = {"in order": run("yardstick", *cases), "shuffled": run("yardstick", "--shuffled", *cases)}
    on_cpu = ["#serial", "strategy: REPLICATED #serial", ""]
    solver = [euler(side, 400, [""]) + euler(side, 1_000_000 // side**3 + 1, on_cpu, "--cpu") for side in SIDES]
    splits = [
        f"strategy: {strategy} parts: {SIDES[-1] ** 3 // size + 1} {share}"
        for size in PART_SIZES
        for strategy in STRATEGIES[:2]
        for share in SHARES
    ]
    return {"torch": torch, "yardstick": yardstick, "solver": solver, "splits": euler(SIDES[-1], 100, splits)}


def measure_strategies():
    def cases(strategies):
        return [f"strategy: {one} partitioner: {partitioner}" for one in strategies for partitioner in PARTITIONERS]

    def at(side):
        if side in SIDES[:2]:
            return euler(side, STEPS, cases(STRATEGIES))
        return euler(side, STEPS, cases(STRATEGIES[:-1])) + euler(side, STEPS // 20, cases(STRATEGIES[-1:]))

    return {"sizes": [at(side) for side in SIDES]}


def size_of(case):
    return f"{case['points']:,.0f} / {case['edges']:,.0f}"


def set_up(case):
    return [f"{case['cut_edge_share']:.0%}", duration(case["partition_seconds"]), duration(case["reorder_seconds"])]


def table_of_yardstick(figures):
    rows = [["nodes", "partitioner", "cut edges", "partition", "reorder", "a loop", "torch.compile", "ratio"]]
    for order, cases in figures["yardstick"].items():
        theirs = figures["torch"][order]
        for name, case in zip(YARDSTICK_CASES, cases, strict=True):
            ratio = theirs / case["seconds"]
            rows.append([order, name, *set_up(case), duration(case["seconds"]), duration(theirs), f"{ratio:.1f}x"])
    met = all(figures["torch"][order] >= 3 * cases[0]["seconds"] for order, cases in figures["yardstick"].items())
    where = f"On an {figures['card']['name']}, with PyTorch {figures['torch']['version']}."
    return f"{where} The target for the default is {verdict('3x', met)}.\n\n{table(*rows)}"


def table_of_solver(figures):
    rows = [["points / edges", "GPU", "serial", "ratio", "all cores", "GPU's bytes an edge", "preparing the mesh"]]
    for gpu, *serial, threaded in figures["solver"]:
        best = min(case["seconds"] for case in serial)
        ratio = verdict(f"{best / gpu['seconds']:.0f}x", best >= 100 * gpu["seconds"])
        times = duration(gpu["seconds"]), duration(best), ratio, duration(threaded["seconds"])
        rows.append([size_of(gpu), *times, f"{gpu['gpu_bytes'] / gpu['edges']:.0f}", duration(gpu["mesh_seconds"])])
    return table(*rows)


def table_of_splits(figures):
    rows = [["nodes a part", "parts", "cut edges", *(f"`{strategy}`" for strategy in STRATEGIES[:2])]]
    cases = iter(figures["splits"])
    for size in PART_SIZES:
        groups = [[next(cases) for _ in SHARES] for _ in STRATEGIES[:2]]
        times = ["; ".join(f"{1e3 * case['seconds']:.2f}" for case in group) for group in groups]
        rows.append([str(size), f"{groups[0][0]['parts']:.0f}", set_up(groups[0][0])[0], *times])
    return table(*rows)


def table_of_strategies(figures):
    rows = [["points / edges", "partitioner", "cut edges", "partition", "reorder", *(f"`{s}`" for s in STRATEGIES)]]
    for cases in figures["sizes"]:
        for index, partitioner in enumerate(PARTITIONERS):
            own = cases[index :: len(PARTITIONERS)]
            times = (duration(STEPS * case["seconds"]) for case in own)
            rows.append(["" if index else size_of(own[0]), f"`{partitioner}`", *set_up(own[1]), *times])
    return f"On an {figures['card']['name']}.\n\n{table(*rows)}"


def tables_of_edges(edges=None, strategies=None):
    makers = {"edge yardstick": table_of_yardstick, "gas flow": table_of_solver, "splits": table_of_splits}
    tables = {name: make(edges) for name, make in makers.items() if edges}
    return tables | ({"strategies": table_of_strategies(strategies)} if strategies else {})
