"""The folder of results."""

import json
from pathlib import Path

import numpy as np
import pytest
from harness import ENDLESS, read_until, wait_until, write_problem
from PIL import Image


def read_table(path):
    return np.genfromtxt(path, delimiter=",", names=True)


def test_the_files_of_a_job(simctl):
    problem = write_problem(more='name: "my wave" output { series_every: 4 snapshot_every: 5 }')
    job = simctl.json("submit", problem)
    folder = Path(f"my-wave-{job['id']}")
    snapshots = [f"snapshots/ink_{step:09}.npy" for step in [0, 5, 10]]
    files = {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}
    assert files == {"ink.npy", "ink.png", "result.json", "series.csv", "snapshots/index.csv", *snapshots}
    assert json.loads((folder / "result.json").read_text()) == simctl.json("show", job["id"]) == job

    ink = np.load(folder / "ink.npy")
    assert np.array_equal(np.load(folder / snapshots[-1]), ink)
    assert read_table(folder / "snapshots/index.csv").tolist() == [(0, 0), (5, 0.05), (10, 0.1)]
    series = read_table(folder / "series.csv")
    assert series.dtype.names == ("step", "time", "mean_ink", "min_ink", "max_ink")
    assert series["step"].tolist() == [0, 4, 8, 10]
    assert job["metrics"]["max_ink"] == series["max_ink"][-1] == ink.max()
    assert job["metrics"]["updates_per_second"] * job["metrics"]["compute_seconds"] == pytest.approx(20 * 12 * 10)


def test_the_record_is_enough_to_run_the_job_again(simctl):
    np.save("ink", np.random.default_rng(5).random((16, 24)))
    first = simctl.json("submit", write_problem(ink='file: "ink.npy"', u='formula: "uniform()"', more="seed: 7"))
    Path("ink.npy").unlink()
    Path("again.json").write_text(json.dumps(first["problem"]))
    again = simctl.json("submit", "again.json")
    assert (again["key"], again["fields"]) == (first["key"], first["fields"])


def test_the_picture_has_y_upward_and_at_most_2048_pixels_a_side(simctl):
    problem = write_problem(cells="[4100, 50]", grid="length: [2, 1]", time="step: 1e-4 steps: 0", ink='formula: "y"')
    simctl("submit", problem, "--out", "out")
    picture = Image.open("out/ink.png")
    assert picture.size == (2048, 1024)
    brightness = np.asarray(picture.convert("L"), dtype=int)[:, 1000]
    assert (np.diff(brightness) <= 0).all()
    assert brightness[0] - brightness[-1] > 150


def test_snapshots_arrive_while_the_job_runs(simctl):
    problem = write_problem(**ENDLESS, more="output { snapshot_times: [0.01] }")
    submit = simctl.start("submit", problem, "--out", "out")
    wait_until(Path("out/snapshots/ink_000000010.npy").exists)
    assert np.load("out/snapshots/ink_000000010.npy").shape == (512, 512)
    (job,) = simctl.json("list")["jobs"]
    assert job["state"] == "RUNNING"
    simctl("cancel", job["id"])
    assert submit.wait() == 3
    assert json.loads(Path("out/result.json").read_text())["state"] == "CANCELLED"


def test_another_jobs_results_are_replaced_only_by_force(simctl):
    first = simctl.json("submit", write_problem(more="output { snapshot_every: 5 }"), "--out", "out")
    Path("out/notes.txt").write_text("mine")
    assert f"holds the results of job {first['id']}" in simctl.refusal("submit", write_problem(), "--out", "out")
    simctl("get", first["id"], "--out", "out")
    assert len(read_table("out/snapshots/index.csv")) == 3

    simctl.refusal("submit", write_problem(cells="[600, 600]", u="constant: 99"), "--out", "out", "--force")
    assert json.loads(Path("out/result.json").read_text()) == first

    simctl("submit", write_problem(), "--out", "out", "--force")
    assert not list(Path("out").glob("snapshots/*"))
    assert Path("out/notes.txt").read_text() == "mine"


def test_results_do_not_replace_the_input(simctl):
    np.save("ink", np.ones((16, 24)))
    problem = write_problem(ink='file: "ink.npy"')
    assert "./ink.npy, the input of advection.ink" in simctl.refusal("submit", problem, "--out", ".", "--force")
    assert "would replace ./ink.npy" in simctl.refusal("submit", write_problem(), "--out", ".")


def test_a_job_that_never_ran_replaces_nothing(simctl):
    first = simctl.json("submit", write_problem(), "--out", "out")
    simctl.wait_for_steps(simctl.detach(write_problem(**ENDLESS)))
    queued = simctl.detach(write_problem())
    simctl("cancel", queued)
    simctl("get", queued, "--out", "out", "--force", status=3)
    assert json.loads(Path("out/result.json").read_text()) == first


def test_a_folder_that_is_taken_meanwhile_does_not_lose_the_job(simctl):
    running = simctl.detach(write_problem(**ENDLESS))
    submit = simctl.start("submit", write_problem(), "--out", "out")
    read_until(submit.stderr, "Waiting")
    Path("out").mkdir()
    Path("out/series.csv").write_text("mine")
    simctl("cancel", running)
    assert "fetch it with `simctl get " in read_until(submit.stderr, "would replace out/series.csv")
    assert Path("out/series.csv").read_text() == "mine"


def test_a_name_stays_text(simctl):
    job = simctl.json("submit", write_problem(more=r'name: "../-x \x1b[2J $(y)"'))
    (folder,) = Path().glob(f"*-{job['id']}")
    assert folder.name.startswith("x-")
    assert "\x1b" not in simctl("list").stdout + simctl("show", job["id"]).stdout
