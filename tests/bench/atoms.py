"""The benchmarks of molecular dynamics, through a real daemon, and their tables in docs/performance.md."""

import multiprocessing
import statistics
import subprocess
from itertools import product
from pathlib import Path

from edges import PARTITIONERS, STRATEGIES
from figures import duration, table, verdict
from whole_jobs import warm_daemon

TARGET = 5e8
SIDES = [21, 32, 100]  # in cells of four atoms: the sizes of Huo et al., and 4 M
STEPS = 100
LISTS = [1000, 20]  # steps between builds

# The cells, the temperature at the start, and the precision.
SPEED_CASES = [
    ([20, 20, 40], 1.44, 32),
    ([20, 20, 40], 3, 32),
    ([20, 20, 40], 1.44, 64),
    ([10, 10, 10], 1.44, 32),
    ([100, 100, 100], 1.44, 32),
]


def run(simctl, cells, temperature, steps, more, bits=32, reduction=""):
    Path("atoms.txtpb").write_text(f"""
        time {{ step: 0.005 steps: {steps} }} precision: FLOAT{bits} device: GPU reduction {{ {reduction} }}
        output {{ fields: "rdf" keep_checkpoint: false }}
        molecular_dynamics {{
          atoms {{ fcc {{ cells: {cells} density: 0.8442 temperature: {temperature} }} }} {more} }}""")
    job = simctl.json("submit", "atoms.txtpb", "--out", "out", "--force")
    assert not job["warnings"], job["warnings"]
    return job["metrics"]


def run_cold_crystal(simctl, side, strategy, partitioner, every):
    """Its lists hold twelve shells of neighbours, and stay valid, so that every run has the same answer."""
    lists = f"cutoff: 4.1 skin: 0.1 potential: FORCE_SHIFTED rebuild_every: {every}"
    metrics = run(simctl, [side] * 3, 0.002, STEPS, lists, reduction=f"strategy: {strategy} partitioner: {partitioner}")
    seconds = metrics["compute_seconds"] + metrics["first_list_seconds"]
    print(side, strategy, partitioner, every, duration(seconds), flush=True)
    return metrics | {"seconds": seconds, "case": [side, strategy, partitioner, every]}


def gpu_bytes_in_use():
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return int(subprocess.check_output(query).split()[0]) << 20


def held_by(strategy):
    """A worker's pool keeps the most that any of its jobs held."""
    with warm_daemon() as simctl:
        idle = gpu_bytes_in_use()
        jobs = (run_cold_crystal(simctl, side, strategy, "BLOCKS", 20) for side in (32, 63, 100))
        return [{"pairs": job["edges"], "bytes": gpu_bytes_in_use() - idle} for job in jobs]


def measure_atoms():
    with warm_daemon() as simctl:

        def median_run(cells, temperature, bits):
            steps = 500 if cells[0] == 100 else 5000
            runs = [run(simctl, cells, temperature, steps, "cutoff: 2.5", bits) for _ in range(3)]
            return runs[0] | {
                "steps": steps,
                "rate": statistics.median(one["updates_per_second"] for one in runs),
                "temperature": temperature,
                "bits": bits,
            }

        speeds = [median_run(*case) for case in SPEED_CASES]
    return {"speeds": speeds, "memory": {strategy: held_by(strategy) for strategy in STRATEGIES}}


def measure_pairs():
    with warm_daemon() as simctl:
        for strategy in STRATEGIES:  # loads the kernels
            run_cold_crystal(simctl, 10, strategy, "COORDINATE", 20)
        cases = product(SIDES, STRATEGIES, ["BLOCKS", "COORDINATE"], LISTS)
        return {"runs": [run_cold_crystal(simctl, *case) for case in cases]}


def run_with_metis(side, strategy, every):
    with warm_daemon() as simctl:
        run_cold_crystal(simctl, 10, strategy, "BLOCKS", 20)
        return run_cold_crystal(simctl, side, strategy, "METIS", every)


def measure_metis():
    """One partition of the largest takes minutes and tens of GB, so that size has only two runs."""
    cases = [*product(SIDES[-1:], STRATEGIES[:2], LISTS[:1]), *product(SIDES[1::-1], STRATEGIES, LISTS)]
    with multiprocessing.Pool(10) as pool:
        return {"runs": pool.starmap(run_with_metis, cases, chunksize=1)}


def table_of_speeds(figures):
    rows = [["atoms", "start", "precision", "steps a build", "a step", "atom-steps a second"]]
    for one in figures["speeds"]:
        rate = f"{one['rate']:.2e}".replace("e+0", "e")
        is_target = (one["atoms"], one["bits"]) == (64_000, 32)
        rows.append(
            [
                f"{one['atoms']:,.0f}",
                f"T = {one['temperature']}",
                f"float{one['bits']}",
                f"{one['steps'] / (one['list_builds'] - 1):.1f}",
                duration(one["atoms"] / one["rate"]),
                verdict(rate, not is_target or one["rate"] >= TARGET),
            ]
        )
    return f"On an {figures['card']['name']}. The target at 64,000 atoms in float32 is 5e8.\n\n{table(*rows)}"


def table_of_memory(figures):
    columns = figures["memory"]
    rows = [["pairs", *(f"`{strategy}`" for strategy in columns)]]
    for jobs in zip(*columns.values(), strict=True):
        rows.append([f"{jobs[0]['pairs'] / 1e6:.1f} M", *(f"{job['bytes'] / job['pairs']:.1f}" for job in jobs)])
    return table(*rows)


def table_of_pairs(runs, cards):
    rows = [["atoms / pairs", "partitioner", "cut pairs", "one partition", *(f"`{name}`" for name in STRATEGIES)]]
    seconds = {tuple(one["case"]): duration(one["seconds"]) for one in runs}
    for side, partitioner in product(SIDES, PARTITIONERS):
        heats = [one["temperature"] for one in runs if one["case"][0] == side]
        assert max(heats) / min(heats) < 1.001, heats
        first = next(one for one in runs if one["case"] == [side, "GATHER", partitioner, LISTS[0]])
        size = f"{first['atoms']:,.0f} / {first['edges'] / 1e6:.1f} M" if partitioner == PARTITIONERS[0] else ""
        times = (
            "; ".join(seconds.get((side, name, partitioner, every), "-") for every in LISTS) for name in STRATEGIES
        )
        cost = duration(first["partition_seconds"])
        rows.append([size, f"`{partitioner}`", f"{first['cut_edge_share']:.0%}", cost, *times])
    return f"On an {' and an '.join(sorted(cards))}.\n\n{table(*rows)}"


def tables_of_atoms(atoms=None, pairs=None, metis=None):
    tables = {"atom speeds": table_of_speeds(atoms), "atom memory": table_of_memory(atoms)} if atoms else {}
    if pairs and metis:
        cards = {part["card"]["name"] for part in (pairs, metis)}
        tables["pair strategies"] = table_of_pairs(pairs["runs"] + metis["runs"], cards)
    return tables
