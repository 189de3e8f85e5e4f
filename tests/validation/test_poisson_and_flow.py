"""A real electrode against a direct solve, and the cavity against Ghia, Ghia and Shin (1982)."""

from pathlib import Path

import numpy as np
import plain_poisson
import pytest
from harness import EXAMPLES, read_series, settings


@pytest.mark.parametrize(
    ("method", "axis"),
    [
        ("MULTIGRID", "x"),
        ("MULTIGRID", "y"),
        ("ADDITIVE_CORRECTION", "x"),
        pytest.param("INTERPOLATED_STENCIL", "x", marks=pytest.mark.long),
    ],
)
def test_an_electrode_with_insulating_solids(daemon_on_device, outside_data, method, axis):
    image = outside_data / "electrode/electrode_slice128.npy"
    Path("problem.txtpb").write_text(f"""
        grid {{ cells: [256, 256] spacing: [1, 1] }}
        poisson {{
          coefficient {{ file: "{image}" map [{{ key: 0 value: 1 }}, {{ key: 85 value: 0 }}, {{ key: 170 value: 0 }}] }}
          boundary {{ on: "{axis}_low" value {{ constant: 1 }} }}
          boundary {{ on: "{axis}_high" value {{ constant: 0 }} }}
          method: {method} tolerance: 1e-12
        }}""")
    job = daemon_on_device.simctl.json("submit", "problem.txtpb", "--out", "out")

    a = (np.load(image) == 0).astype(float)
    expected = plain_poisson.solve(a, [1, 1], {f"{axis}_low": 1, f"{axis}_high": 0})
    conductivity = plain_poisson.side_of(2 * a * expected, f"{axis}_high").sum()
    error, metrics = np.abs(np.load("out/phi.npy") - expected).max(), job["metrics"]
    print(f"{method}, {axis}: {metrics['iterations']} iterations, off by {error:.2g}; conductivity {conductivity:.8g}")
    assert error < 1e-8
    assert metrics["effective_conductivity"] == pytest.approx(conductivity, abs=1e-9)
    assert (conductivity > 1e-3) == (axis == "x")  # the pores connect along x only
    assert metrics["floating_parts"] > 0
    assert job["warnings"] == []


@pytest.mark.parametrize(
    ("reynolds", "changes"),
    [
        (1000, []),
        (1000, ["precision=FLOAT32"]),
        (100, ["grid.cells=[64,64]", "time={step:0.005 end:20}"]),
        pytest.param(100, ["time={step:0.001 end:30}"], marks=pytest.mark.long),
        pytest.param(1000, ["incompressible_flow.pressure_method=MULTIGRID"], marks=pytest.mark.long),
    ],
)
def test_the_cavitys_centre_lines(daemon_on_device, outside_data, reynolds, changes):
    changes = settings(f"incompressible_flow.viscosity={1 / reynolds}", *changes)
    job = daemon_on_device.simctl.json("submit", EXAMPLES / "cavity.txtpb", "--no-check", "--out", "out", *changes)
    assert job["warnings"] == []
    for name, along, lid in ("u", "y", 1), ("v", "x", 0):
        field = np.load(f"out/{name}.npy") if name == "v" else np.load("out/u.npy").T
        n = len(field)
        line = field[n // 2 - 1 : n // 2 + 1].mean(axis=0)
        table = read_series(outside_data / f"cavity/ghia1982_{name}.csv")
        ours = np.interp(table[along], [0, *(np.arange(n) + 0.5) / n, 1], [0, *line, lid])
        error = np.abs(ours - table[f"{name}_re{reynolds}"]).max()
        print(f"Re {reynolds} {changes[3::2]}: {name} is off by {error:.4f}")
        assert error < 0.02
