"""Time to the same accuracy on PFHub 1a, to t = 1000, beside py-pde. Needs `pip install py-pde`.

The error is the largest relative one of the free energy at t = 10, 100 and 1000, from a run on 600 x 600 cells.
Each code has its own measure of the energy. Compiling is left out of py-pde's time.
"""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pde

ROOT = Path(__file__).resolve().parents[2]
TIMES = [10, 100, 1000]


def simserve(cells, scheme, steps):
    changes = [
        f"grid.cells=[{cells},{cells}]",
        f"phase_field.scheme={scheme}",
        f"time={{end:1000 {steps}}}",
        f"output={{series_times:{TIMES}}}",
    ]
    command = [ROOT / "build/bin/simctl", "submit", ROOT / "examples/pfhub-1a.txtpb", "--json", "--no-check"]
    with tempfile.TemporaryDirectory() as out:
        options = ["--device=cpu", f"--out={out}", *(f"--set={change}" for change in changes)]
        job = json.loads(subprocess.run(command + options, capture_output=True, check=True).stdout)
        energies = np.genfromtxt(f"{out}/series.csv", delimiter=",", names=True)["free_energy"][1:]
    return energies, job["timings"]["total_seconds"]


def py_pde(cells):
    """By explicit Euler steps just inside the limit of stability."""
    grid = pde.CartesianGrid([[0, 200], [0, 200]], cells, periodic=True)
    c = pde.ScalarField.from_expression(
        grid,
        "0.5 + 0.01*(cos(0.105*x)*cos(0.11*y) + (cos(0.13*x)*cos(0.087*y))**2"
        " + cos(0.025*x-0.15*y)*cos(0.07*x-0.02*y))",
    )
    equation = pde.PDE({"c": "5 * laplace(10*(c-0.3)*(0.7-c)*(1-2*c) - 2*laplace(c))"})
    k2 = 8 * (cells / 200) ** 2
    stepper = pde.solvers.EulerSolver(equation, backend="numba").make_stepper(c, dt=1.9 / (5 * k2 * (2 * k2 + 1.6)))
    stepper(c.copy(), 0.0, 0.1)
    energies, now, start = [], 0.0, time.perf_counter()
    for until in TIMES:
        now = stepper(c, now, float(until))
        energies.append((5 * (c - 0.3) ** 2 * (0.7 - c) ** 2 - c * c.laplace("periodic")).integral)
    return np.array(energies), time.perf_counter() - start


def report(label, energies, seconds):
    print(f"{label:<52} error {100 * np.max(np.abs(energies / converged - 1)):6.3f}% {seconds:8.2f} s", flush=True)


converged, _ = simserve(600, "ETDRK4", "step:0.01 tolerance:1e-5")
print("converged:", converged)
for cells in 128, 200:
    report(f"py-pde {pde.__version__}, {cells}", *py_pde(cells))
for run in [
    (128, "SEMI_IMPLICIT", "step:0.25"),
    (128, "ETDRK2", "step:0.25"),
    (200, "ETDRK2", "step:0.1"),
]:
    report(f"Simserve {run}", *simserve(*run))
