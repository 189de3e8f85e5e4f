"""Molecular dynamics, as a user meets it."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from harness import EXAMPLES, contents, read_series, settings
from PIL import Image

MELT = [EXAMPLES / "melt.txtpb", "--no-check", *settings("molecular_dynamics.atoms.fcc.cells=[4,4,4]")]
BOX = np.array([8.0, 16, 8])
ORIGIN = np.array([-4.0, 0, 2])
IDS = np.arange(40) * 3 + 5
SHARES = np.stack(np.unravel_index(np.arange(40), (2, 5, 4)), axis=1) / [8, 16, 8] * 1.125
POSITION = ORIGIN + SHARES * BOX
VELOCITY = np.random.default_rng(1).normal(size=(40, 3))


def rows(*columns):
    table = np.column_stack(columns)[np.random.default_rng(2).permutation(len(IDS))]
    return "".join(" ".join(f"{value:.17g}" for value in row) + "\n" for row in table)


def dump(names, *columns):
    bounds = "".join(f"{low} {low + side}\n" for low, side in zip(ORIGIN, BOX, strict=True))
    head = f"ITEM: TIMESTEP\n7\nITEM: NUMBER OF ATOMS\n40\nITEM: BOX BOUNDS pp pp pp\n{bounds}ITEM: ATOMS {names}\n"
    return head + rows(*columns)


def problem_of(file, text=None):
    if text is not None:
        Path(file).write_text(text)
    Path("p.txtpb").write_text(
        f'time {{ step: 0.005 steps: 20 }} molecular_dynamics {{ atoms {{ file: "{file}" }} cutoff: 2.5 }}'
    )
    return "p.txtpb"


def read_xyz(path):
    count, comment, *lines = Path(path).read_text().splitlines()
    assert int(count) == len(lines)
    return dict(word.split("=") for word in shlex.split(comment)), np.array([line.split() for line in lines])


def test_every_form_of_a_file_gives_the_same_results_by_id(daemon_on_device):
    images = np.random.default_rng(3).integers(-2, 3, (40, 3))
    bounds = "".join(f"{low} {low + side} {x}lo {x}hi\n" for low, side, x in zip(ORIGIN, BOX, "xyz", strict=True))
    lattice = 'Lattice="8 0 0 0 16 0 0 0 8" Origin="-4 0 2" Properties=velo:R:3:id:I:1:pos:R:3'
    forms = {
        "plain.dump": dump("id x y z vx vy vz", IDS, POSITION, VELOCITY),
        "scaled.dump": dump("vx vy vz zs ys xs id", VELOCITY, SHARES[:, ::-1], IDS),
        "unwrapped.dump": dump("id xu yu zu vx vy vz", IDS, POSITION + images * BOX, VELOCITY),
        "atoms.data": f"A title\n\n40 atoms\n1 atom types\n{bounds}\nAtoms\n\n{rows(IDS, np.ones(40), POSITION)}"
        f"\nVelocities\n\n{rows(IDS, VELOCITY)}",
        "atoms.xyz": f"40\n{lattice}\n{rows(VELOCITY, IDS, POSITION)}",
    }
    for name, text in forms.items():
        daemon_on_device.simctl("submit", problem_of(name, text), "--out", f"out-{name}")
        assert contents(f"out-{name}") == contents("out-plain.dump"), name
    daemon_on_device.simctl("submit", "p.txtpb", "--out", "start", *settings("time.steps=0"))
    assert (np.load("start/position.npy") == POSITION).all()
    assert (np.load("start/velocity.npy") == VELOCITY).all()
    assert (read_xyz("start/atoms.xyz")[1][:, -1].astype(int) == IDS).all()


def test_the_results_have_every_digit_and_start_another_run(simctl):
    report = simctl("submit", *MELT, "--out", "out").stdout
    assert "GATHER over BLOCKS parts" in report
    assert re.search(r"256 atoms and \d+ pairs; \d+ builds in ", report)
    assert re.search("position.png.* atoms.xyz, rdf.csv", report)
    series = read_series("out/series.csv")
    assert series.dtype.names == ("step", "time", "temperature", "potential_energy", "total_energy", "pressure")
    heading, table = read_xyz("out/atoms.xyz")
    assert heading["Properties"] == "species:S:1:pos:R:3:velo:R:3:forces:R:3:id:I:1"
    assert (heading["Step"], heading["Time"]) == ("250", "1.25")
    fields = np.hstack([np.load(f"out/{name}.npy") for name in ("position", "velocity", "force")])
    assert (table[:, 1:10].astype(float) == fields).all()
    assert Path("out/snapshots/atoms_000000250.xyz").read_text() == Path("out/atoms.xyz").read_text()
    for name in ("position", "velocity", "force", "rdf"):
        assert len(Image.open(f"out/{name}.png").getcolors()) > (1 if name == "rdf" else 20)

    again = [problem_of("out/snapshots/atoms_000000200.xyz"), *settings("time.steps=50")]
    energy = simctl.json("submit", *again, "--out", "again")["metrics"]["potential_energy"]
    assert energy == pytest.approx(series["potential_energy"][-1], abs=1e-11)


def test_the_rdf_table_counts_the_shells_of_a_crystal(simctl):
    simctl("submit", *MELT, "--out", "out", *settings("time.steps=0", "molecular_dynamics.rdf={}"))
    table = read_series("out/rdf.csv")
    assert np.interp([1, 1.4, 1.9, 2.2], table["r"], table["neighbours"]) == pytest.approx([0, 12, 18, 42])
    assert table["g"] == pytest.approx(np.load("out/rdf.npy"))


def test_a_resumed_job_has_the_bits_of_an_unbroken_one(daemon_on_device):
    simctl = daemon_on_device.simctl
    problem = [*MELT, *settings("molecular_dynamics.thermostat.temperature=1", "reduction.strategy=GATHER")]
    simctl("submit", *problem, "--out", "whole")
    first = simctl.json("submit", *problem, "--out", "first", *settings("time_limit_seconds=1e-6"), status=3)
    resumed = simctl.json("resume", first["id"], "--out", "resumed", *settings("time_limit_seconds=0"))
    assert 0 < resumed["start_step"] < 250
    assert contents("resumed") == contents("whole")


def test_atoms_come_from_npy_files_and_from_another_jobs_result(simctl):
    np.save("position", POSITION.astype(np.float32))
    Path("p.txtpb").write_text("""
        time { step: 0.005 steps: 10 }
        molecular_dynamics {
          atoms { arrays { position { file: "position.npy" } box: [8, 16, 8] origin: [-4, 0, 2] } } cutoff: 2.5 }""")
    first = simctl.json("submit", "p.txtpb")["id"]
    path = "molecular_dynamics.atoms.arrays"
    start = (f'{path}.{name}={{result {{job: "{first}" field: "{name}"}}}}' for name in ("position", "velocity"))
    simctl("submit", "p.txtpb", "--out", "chained", *settings(*start, "reduction.parts=4"))
    simctl("submit", "p.txtpb", "--out", "whole", *settings("time.steps=20"))
    assert np.load("chained/velocity.npy") == pytest.approx(np.load("whole/velocity.npy"), abs=1e-12)


def test_bad_atoms_are_refused_by_name(simctl):
    good = dump("id x y z", IDS, POSITION)
    heaped = np.where(IDS[:, None] == 11, POSITION[0] + 0.01, POSITION)
    for text, cause in [
        (good[:-40], "cut short"),
        (dump("id x y z", np.minimum(IDS, 119), POSITION), "the id 119 is repeated"),
        (dump("id x y z", IDS, heaped), "atoms 5 and 11 overlap"),
    ]:
        for command in ("validate", "submit"):
            assert re.search(f"start.dump.*{cause}", simctl(command, problem_of("start.dump", text), status=2).stderr)
    too_far = settings("molecular_dynamics.cutoff=4.5")
    assert "cutoff: 4.5 is more than half the box" in simctl.refusal("submit", problem_of("start.dump", good), *too_far)


def test_a_runaway_fails_its_job_and_no_other(daemon_on_device):
    simctl = daemon_on_device.simctl
    job = simctl.json("submit", *MELT, *settings("time.step=0.05"), status=3)
    assert (job["error"]["reason"], job["attempts"]) == ("BLOW_UP", 1)
    assert re.search(r"atom \d+ has run away at step \d+", job["error"]["message"])
    assert simctl.json("submit", *MELT, *settings("time.steps=150"))["state"] == "SUCCEEDED"


def test_a_short_run_in_float32_verifies_stage_by_stage(daemon_on_device, device):
    short = settings("time.steps=20", "precision=FLOAT32", "molecular_dynamics.rdf={}")
    job = daemon_on_device.simctl.json("submit", *MELT, *short, "--device", device, "--verify", "--out", "out")
    assert job["verification"]["verdict"] == "PASSED"
    assert np.load("out/stages/000000020/002_force.npy") == pytest.approx(np.load("out/force.npy"))


def test_another_job_clears_the_files_of_atoms(simctl):
    job = simctl.json("submit", *MELT, "--out", "out")
    assert "atoms" in simctl.refusal("get", job["id"], "--slice", "x=1")
    only_rdf = settings('output={fields: "rdf"}')
    simctl("submit", *MELT, "--out", "out", "--force", *only_rdf)
    assert set(contents("out")) == {"rdf.npy", "rdf.png", "rdf.csv", "series.csv"}
