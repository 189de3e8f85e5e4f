"""The benchmarks of finite differences, solidification and transport, and their tables in the docs."""

import json
import os
import statistics
import subprocess
from itertools import product
from pathlib import Path

import numpy as np
from figures import duration, shape_of, table, verdict
from harness import BUILD, EXAMPLES, settings
from whole_jobs import warm_daemon

BY_DIFFERENCES = "phase_field.discretization=FINITE_DIFFERENCE"
SCHEMES = ["SEMI_IMPLICIT", "ETDRK2", "ETDRK4"]
WAVES = "cos(6*pi*x/200 + 1)*cos(8*pi*y/200) + sin(10*pi*(x + y)/200) + cos(4*pi*(2*x - 3*y)/200 + 2)"

# Each in a periodic square of side 200, to t = 20.
MODELS = {
    "Cahn-Hilliard": f"""free_energy: "5*(u - 0.3)^2*(0.7 - u)^2" field {{ name: "u" conserved: true
        mobility {{ constant: 5 }} kappa {{ constant: 2 }} initial {{ formula: "0.5 + 0.04*({WAVES})" }} }}""",
    "Allen-Cahn": f"""free_energy: "(u^2 - 1)^2/4"
        field {{ name: "u" kappa {{ constant: 4 }} initial {{ formula: "0.3*({WAVES})" }} }}""",
}

CONDUCTION = """source { formula: "10*sin(3*x)*y" }
    boundary { on: "x_low" value { constant: 1 } } boundary { on: "x_high" value { constant: 0 } }"""
CONVECTION = """coefficient { constant: 0.001 } u { constant: 0.8 } v { constant: 0.5 } w { constant: 0.3 }
    boundary { on: "x_low" value { constant: 1 } } boundary { on: ["y_low", "z_low"] value { constant: 0 } }"""
MESHES = [[1000, 1000], [2000, 2000], [100, 100, 100], [160, 160, 160]]
PRECONDITIONERS = ["preconditioner: JACOBI", *(f"sweeps: {sweeps}" for sweeps in (1, 2, 4, 8))]
USUAL = "sweeps: 2"


def seconds_of_a_copy(cells, bits):
    import torch

    field = torch.rand(*cells, dtype=getattr(torch, f"float{bits}"), device="cuda")
    other = torch.empty_like(field)
    times = []
    for _ in range(6):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(100):
            other.copy_(field)
            field.copy_(other)
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / 200e3)
    return statistics.median(times[1:])


def time_a_step(cells, bits, steps=200):
    command = [BUILD / "bin/gpu_benchmark", "spinodal", "--steps", steps, *settings(BY_DIFFERENCES, "time.step=0.001")]
    command += [*["--float64"] * (bits == 64), "--cells", *cells]
    seconds = json.loads(subprocess.check_output(list(map(str, command))))["seconds"] / steps
    return {"cells": cells, "bits": bits, "seconds": seconds, "copy_seconds": seconds_of_a_copy(cells, bits)}


def evolve(simctl, model, side, step, method):
    """The field and the least time of two runs, or None if the step is refused or blows up."""
    Path("box.txtpb").write_text(f"""
        grid {{ cells: [{side}, {side}] length: [200, 200] periodic: [true, true] }} time {{ step: {step} end: 20 }}
        device: GPU output {{ keep_checkpoint: false }} phase_field {{ {method} {MODELS[model]} }}""")
    command = [BUILD / "bin/simctl", "submit", "box.txtpb", "--out", "out", "--force", "--json"]
    runs = [
        subprocess.run(command, env=os.environ | simctl.variables, capture_output=True, text=True) for _ in range(2)
    ]
    if runs[0].returncode != 0:
        return None, runs[0].stdout
    return np.load("out/u.npy"), min(json.loads(run.stdout)["metrics"]["compute_seconds"] for run in runs)


def error_of(field, reference):
    """The root mean square, against the reference's Fourier series at the field's cell centres."""
    fine, coarse = len(reference), len(field)
    waves = np.fft.fftfreq(fine, 1 / fine)
    to_centres = np.exp(2j * np.pi * np.outer((np.arange(coarse) + 0.5) / coarse - 0.5 / fine, waves)) / fine
    return float(np.sqrt(np.mean((field - (to_centres @ np.fft.fft2(reference) @ to_centres.T).real) ** 2)))


def race_to_accuracy(simctl, model):
    reference, _ = evolve(simctl, model, 512, 0.005, "scheme: ETDRK4")
    differences = []
    for side in 128, 256, 512:
        _, refusal = evolve(simctl, model, side, 20, "discretization: FINITE_DIFFERENCE")
        step = json.loads(refusal)["error"]["message"].split()[-1]
        field, seconds = evolve(simctl, model, side, step, "discretization: FINITE_DIFFERENCE")
        differences.append({"side": side, "step": float(step), "error": error_of(field, reference), "seconds": seconds})
    spectral = []
    for scheme, side in product(SCHEMES, (128, 256)):
        for step in 0.5 ** np.arange(9):
            field, seconds = evolve(simctl, model, side, step, f"scheme: {scheme}")
            if field is not None:
                spectral.append({"scheme": scheme, "error": error_of(field, reference), "seconds": seconds})
                if spectral[-1]["error"] <= differences[-1]["error"]:
                    break
    return {"differences": differences, "spectral": spectral}


def measure_differences():
    steps = [time_a_step(cells, bits) for cells in ([4096] * 2, [512] * 3) for bits in (64, 32)]
    with warm_daemon() as simctl:
        races = {model: race_to_accuracy(simctl, model) for model in MODELS}
        dendrite = simctl.json("submit", EXAMPLES / "pfhub-3a.txtpb", "--out", "dendrite")["timings"]
    return {"steps": steps, "races": races, "dendrite": dendrite}


def solve(simctl, cells, method, device="GPU", profile=False):
    Path("mesh.txtpb").write_text(f"""
        mesh {{ box {{ cells: {cells} distortion: 0.1 }} }} device: {device} profile: {str(profile).lower()}
        transport {{ {method} {CONDUCTION if len(cells) == 2 else CONVECTION} }}""")
    job = simctl.json("wait", simctl("submit", "mesh.txtpb", "--detach").stdout.strip())
    print(cells, method, device, job["metrics"]["iterations"], duration(job["metrics"]["compute_seconds"]), flush=True)
    return job


def bytes_moved_by(job):
    return sum(timer.get("bytes", 0) for timer in job["profile"]["timers"] if timer["name"] == "compute")


def measure_transport():
    cases = []
    with warm_daemon() as simctl:
        for cells in MESHES:
            runs = {method: solve(simctl, cells, method)["metrics"] for method in PRECONDITIONERS}
            runs["cpu"] = solve(simctl, cells, USUAL, "CPU")["metrics"]
            if np.prod(cells) < 2e6:
                runs["exact"] = solve(simctl, cells, "preconditioner: DILU_EXACT", "CPU")["metrics"]
            cases.append(
                {"cells": cells, "runs": runs, "bytes": bytes_moved_by(solve(simctl, cells, USUAL, profile=True))}
            )
    return {"cases": cases}


def table_of_steps(figures):
    rows = [["work", "time", "a copy of the field", "ratio", "target"]]
    for run in figures["steps"]:
        ratio = run["seconds"] / run["copy_seconds"]
        target = verdict("2.5x", ratio <= 2.5) if len(run["cells"]) == 2 else ""
        work = f"a Cahn-Hilliard step, {shape_of(run['cells'])}, float{run['bits']}"
        rows.append([work, duration(run["seconds"]), duration(run["copy_seconds"]), f"{ratio:.2f}x", target])
    seconds = figures["dendrite"]["total_seconds"]
    rows.append(["PFHub 3a, from submit to check", duration(seconds), "", "", verdict("60 s", seconds < 60)])
    return f"Measured on an {figures['card']['name']}.\n\n{table(*rows)}"


def table_of_races(figures):
    rows = [["model", "grid", "step", "error", "finite differences", *(f"`{scheme}`" for scheme in SCHEMES)]]
    for model, race in figures["races"].items():
        for run in race["differences"]:
            as_good = [other for other in race["spectral"] if other["error"] <= run["error"]]
            times = [[other["seconds"] for other in as_good if other["scheme"] == scheme] for scheme in SCHEMES]
            cells = [f"{run['side']}²", f"{run['step']:g}", f"{run['error']:.1e}", duration(run["seconds"])]
            rows.append([model, *cells, *(duration(min(each)) if each else "none" for each in times)])
    return table(*rows)


def tables_of_transport(figures):
    cases, card = figures["cases"], figures["card"]
    heads = [shape_of(case["cells"]) for case in cases]
    speeds = [["cells", "GPU", "CPU", "ratio", "of the card's bandwidth", "target"]]
    for head, case in zip(heads, cases, strict=True):
        gpu, cpu = (case["runs"][key]["compute_seconds"] for key in (USUAL, "cpu"))
        share = case["bytes"] / gpu / card["bytes_per_second"]
        target = verdict("20x or 60%", cpu / gpu >= 20 or share >= 0.6)
        speeds.append([head, duration(gpu), duration(cpu), f"{cpu / gpu:.0f}x", f"{share:.0%}", target])
    names = {method: f"`DILU`, {method.split()[-1]}" for method in PRECONDITIONERS}
    names |= {PRECONDITIONERS[0]: "`JACOBI`", "exact": "`DILU_EXACT`, on the CPU"}
    methods = [["preconditioner, sweeps", *heads]]
    for method, name in names.items():
        runs = (case["runs"].get(method) for case in cases)
        methods.append(
            [name, *(f"{run['iterations']:.0f} in {duration(run['compute_seconds'])}" if run else "" for run in runs)]
        )
    return {"transport": f"Measured on an {card['name']}.\n\n{table(*speeds)}", "preconditioners": table(*methods)}


def tables_of_local_methods(differences, transport):
    tables = {"stencils": table_of_steps(differences), "accuracy": table_of_races(differences)} if differences else {}
    return tables | (tables_of_transport(transport) if transport else {})
