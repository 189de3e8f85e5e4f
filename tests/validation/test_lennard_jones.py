"""Lennard-Jones atoms, beside NIST's reference calculations and LAMMPS's melt."""

import csv
from pathlib import Path

import numpy as np
import pytest
from harness import read_series, settings

POTENTIALS = {"truncated": "TRUNCATED", "force_shift": "FORCE_SHIFTED"}


@pytest.fixture
def data(outside_data):
    return outside_data / "lennard-jones"


@pytest.fixture
def melt(daemon_on_device, data):
    Path("melt.txtpb").write_text(f"""
        time {{ step: 0.005 steps: 250 }} output {{ series_every: 50 fields: "rdf" }}
        molecular_dynamics {{ atoms {{ file: "{data}/generated_melt_step0.dump" }} cutoff: 2.5 }}""")

    def run(*changes):
        daemon_on_device.simctl("submit", "melt.txtpb", "--out", "out", "--force", *settings(*changes))
        return read_series("out/series.csv")

    return run


def test_energies_and_virials_have_nists_digits(daemon_on_device, data):
    cases = list(csv.DictReader((data / "nist_reference.csv").read_text().splitlines()))
    assert len(cases) == 6
    for case in cases:
        np.save("position", np.loadtxt(data / f"lj_sample_config_periodic{case['config']}.txt", skiprows=2)[:, 1:])
        Path("nist.txtpb").write_text(f"""
            time {{ step: 0.005 steps: 0 }} output {{ fields: "rdf" }}
            molecular_dynamics {{
              atoms {{ arrays {{ position {{ file: "position.npy" }} box: {[float(case["box"])] * 3} }} }}
              cutoff: {case["rc"]} potential: {POTENTIALS[case["scheme"]]}
              tail_correction: {case["scheme"] == "truncated"} }}""")
        metrics = daemon_on_device.simctl.json("submit", "nist.txtpb")["metrics"]
        ours = [f"{metrics[name]:.4E}" for name in ("pair_energy", "virial", "tail_energy")]
        print(*ours)
        assert list(map(float, ours)) == [float(case[name]) for name in ("u_pair", "w_pair", "u_lrc")]


def worst_error(series, data):
    theirs = read_series(data / "generated_melt_thermo_exact_lists.csv")
    names = {"temperature": "temp", "potential_energy": "e_pair", "total_energy": "e_total", "pressure": "press"}
    assert (series["step"] == theirs["step"]).all()
    return max(np.abs(series[ours] - theirs[name]).max() for ours, name in names.items())


def test_the_melt_has_the_thermodynamics_of_lammps(melt, data):
    error = worst_error(melt(), data)
    print(f"the series differ by {error:.1e}")
    assert error < 1e-6


@pytest.mark.long
@pytest.mark.parametrize("strategy", ["GATHER", "PARTITIONED", "ATOMIC", "REPLICATED"])
def test_the_melt_is_the_same_with_every_reduction(melt, data, strategy):
    for partitioner in ("BLOCKS", "COORDINATE", "METIS"):
        error = worst_error(melt(f"reduction.strategy={strategy}", f"reduction.partitioner={partitioner}"), data)
        print(f"{strategy} over {partitioner}: {error:.1e}")
        assert error < 1e-6


@pytest.mark.long
def test_the_melts_energy_drifts_as_the_square_of_the_step(melt):
    drifts = []
    for step in (0.004, 0.002, 0.001):
        changes = "molecular_dynamics.potential=FORCE_SHIFTED", "time.end=1", "output.series_every=1"
        energy = melt(f"time.step={step}", *changes)["total_energy"]
        drifts.append(np.abs(energy - energy[0]).max())
    orders = -np.diff(np.log2(drifts))
    print("drifts", drifts, "of orders", orders)
    assert orders == pytest.approx(2, abs=0.05)
