"""The transonic NACA 0012, beside SU2 8.5 on the same mesh."""

from pathlib import Path

import numpy as np
import pytest
from harness import settings


@pytest.fixture
def solve(daemon_on_device, outside_data):
    Path("airfoil.txtpb").write_text(f"""
        mesh {{ file: "{outside_data}/airfoil/mesh_NACA0012_inv.su2" }}
        euler {{ mach: 0.8 angle_of_attack_degrees: 1.25 wall: "airfoil" far_field: "farfield" tolerance: 1e-8 }}""")

    def run(*changes):
        metrics = daemon_on_device.simctl.json("submit", "airfoil.txtpb", "--out", "out", *settings(*changes))[
            "metrics"
        ]
        print(f"lift {metrics['lift']:.6f} and drag {metrics['drag']:.6f} after {metrics['iterations']:.0f} iterations")
        return metrics

    return run


def test_jst_has_the_forces_and_pressures_of_su2(solve, outside_data):
    metrics = solve()
    assert metrics["lift"] == pytest.approx(0.3285, rel=0.02)
    assert metrics["drag"] == pytest.approx(0.02148, rel=0.05)
    theirs = np.loadtxt(outside_data / "airfoil/naca0012_solution_flow.csv", delimiter=",", skiprows=1)[:, 7] / 101325
    error = np.linalg.norm(np.load("out/pressure.npy") - theirs) / np.linalg.norm(theirs - 1)
    print(f"the pressure's disturbance differs by {error:.2%}")
    assert error < 0.02


@pytest.mark.long
def test_roe_has_the_forces_of_su2(solve):
    metrics = solve("euler.scheme=ROE")
    assert (metrics["lift"], metrics["drag"]) == pytest.approx((0.253667, 0.038890), rel=0.02)
