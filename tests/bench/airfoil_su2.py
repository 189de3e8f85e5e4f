"""Times the transonic NACA 0012 on the CPU, by Simserve and by SU2, as whole commands on the same cores.

python3 tests/bench/airfoil_su2.py [CORES]

It needs SU2_CFD and its mpirun on the PATH, and airfoil/mesh_NACA0012_inv.su2 in SIM_TEST_DATA.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "end_to_end"))
from harness import Daemon, read_series
from whole_jobs import seconds_of

MESH = Path(os.environ["SIM_TEST_DATA"]).resolve() / "airfoil/mesh_NACA0012_inv.su2"
CORES = sys.argv[1] if len(sys.argv) > 1 else "1"
# The codes measure their residuals differently, so a run ends once its lift and drag stay this near their last values.
SETTLED = 1e-4

CASE = {
    "SOLVER": "EULER",
    "MESH_FILENAME": MESH,
    "MACH_NUMBER": 0.8,
    "AOA": 1.25,
    "MARKER_EULER": "(airfoil)",
    "MARKER_MONITORING": "(airfoil)",
    "MARKER_FAR": "(farfield)",
    "CONV_NUM_METHOD_FLOW": "JST",
    "JST_SENSOR_COEFF": "(0.5, 0.02)",
    "CONV_FIELD": "REL_RMS_DENSITY",
    "CONV_RESIDUAL_MINVAL": -8,
    "HISTORY_OUTPUT": "(ITER, AERO_COEFF)",
    "SCREEN_WRT_FREQ_INNER": 1000,
    "OUTPUT_WRT_FREQ": 100000,
    "OUTPUT_FILES": "(PARAVIEW)",
}
IMPLICIT = {
    "TIME_DISCRE_FLOW": "EULER_IMPLICIT",
    "CFL_NUMBER": 1000,
    "LINEAR_SOLVER_PREC": "ILU",
    "LINEAR_SOLVER_ITER": 10,
    "LINEAR_SOLVER_ERROR": 0.01,
}
METHODS = {
    "implicit": IMPLICIT,
    "implicit, with multigrid": IMPLICIT | {"MGLEVEL": 3, "MGCYCLE": "W_CYCLE"},
    "Newton-Krylov": IMPLICIT | {"NEWTON_KRYLOV": "YES"},
}


def run_su2(method, iterations):
    options = CASE | method | {"ITER": iterations}
    Path("case.cfg").write_text("".join(f"{key}= {value}\n" for key, value in options.items()))
    command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", CORES, "SU2_CFD", "case.cfg"]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    history = read_series("history.csv")
    return history["Inner_Iter"] + 1, history["CL"], history["CD"]


def run_ours(simctl, iterations):
    Path("case.txtpb").write_text(f"""
        mesh {{ file: "{MESH}" }}
        euler {{
          mach: 0.8 angle_of_attack_degrees: 1.25 wall: "airfoil" far_field: "farfield" max_iterations: {iterations}
        }}""")
    simctl("submit", "case.txtpb", "--out", "out", "--force", status=0 if iterations == 100_000 else 3)
    series = read_series("out/series.csv")
    return series["step"], series["lift"], series["drag"]


def race(name, run):
    whole, (steps, *forces) = seconds_of(lambda: run(100_000))
    unsettled = np.max([abs(force / force[-1] - 1) for force in forces], axis=0) > SETTLED
    enough = int(steps[np.flatnonzero(unsettled)[-1] + 1])
    seconds = statistics.median(seconds_of(lambda: run(enough))[0] for _ in range(3))
    print(
        f"{name}: lift {forces[0][-1]:.6f} and drag {forces[1][-1]:.6f}; settled after {enough} iterations and "
        f"{seconds:.2f} s; converged after {steps[-1]:.0f} and {whole:.2f} s",
        flush=True,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        with Daemon(Path(folder, "data"), OMP_NUM_THREADS=CORES) as daemon:
            race("Simserve", lambda iterations: run_ours(daemon.simctl, iterations))
        for name, method in METHODS.items():
            race(f"SU2, {name}", lambda iterations, method=method: run_su2(method, iterations))
