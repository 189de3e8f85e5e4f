"""The judge's overhead, and a race of the sample against Simserve's own kernel, through a real daemon.

python3 tests/bench/contest_benchmark.py [overhead] [race]      (default: both; the race needs a GPU)
"""

import shutil
import statistics
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "end_to_end"))
import harness
from contests import ANSWER, INIT, write_entry
from harness import ROOT, Daemon, write_problem

harness.DEADLINE_SECONDS = 1800


def write_disc(path, nx, ny, steps, sharpness):
    """A solid rotation at a Courant number of up to 0.63, with ripples that a first-order scheme would lose."""
    return write_problem(
        path,
        cells=f"[{nx}, {ny}]",
        grid="length: [1, 1]",
        time=f"step: {0.2 / max(nx, ny)} steps: {steps}",
        ink=f'formula: "exp(-((x-0.5)^2 + (y-0.75)^2) / 0.005) * cos({sharpness} * x)"',
        u='formula: "-2*pi*(y-0.5)"',
        v='formula: "2*pi*(x-0.5)"',
    )


def create(simctl, name, problems, repeats):
    Path("contest.txtpb").write_text(f'name: "{name}" repeats: {repeats} {problems}')
    simctl("contest", "create", "contest.txtpb")


def measure_overhead(simctl):
    """An entry that answers at once is wrong, and so is not repeated; each figure is another entry."""
    write_entry("nothing", INIT + ANSWER)
    for nx, ny, count in [(256, 256, 21), (16384, 8192, 5)]:
        write_disc("disc.txtpb", nx, ny, 8, nx / 2)
        create(simctl, f"overhead-{nx}", 'problem { number: 1 file: "disc.txtpb" }', 1)
        entries = [simctl.json("grade", f"overhead-{nx}", "nothing", status=1) for _ in range(count)]
        assert {entry["verdict"] for entry in entries} == {"WRONG_ANSWER"}
        times = sorted(1000 * entry["problems"][0]["seconds"] for entry in entries)
        print(
            f"overhead at {nx} x {ny}: median {statistics.median(times):.3f} ms of {count}, from {times[0]:.3f} to "
            f"{times[-1]:.3f}, on {entries[0]['device']['name']}",
            flush=True,
        )


def race(simctl):
    write_disc("small.txtpb", 256, 256, 1280, 0)
    write_disc("large.txtpb", 4096, 4096, 20480, 200)
    problems = 'problem { number: 1 file: "small.txtpb" } problem { number: 2 file: "large.txtpb" hidden: true }'
    create(simctl, "race", problems, 5)
    simctl("toolkit", "class/sample")
    shutil.copytree(Path(__file__).with_name("tuned_entry"), "class/tuned")
    shutil.copytree(ROOT / "kernels", "class/tuned/kernels")
    for entry in simctl.json("grade", "race", "--all", "class")["entries"]:
        print(simctl("wait", entry["id"]).stdout)
    print(simctl("leaderboard", "race").stdout)
    assert [row["student"] for row in simctl.json("leaderboard", "race")["rows"]] == ["tuned", "sample"]


with tempfile.TemporaryDirectory() as folder, chdir(folder), Daemon(Path(folder, "data"), gpu=True) as daemon:
    for part in sys.argv[1:] or ["overhead", "race"]:
        {"overhead": measure_overhead, "race": race}[part](daemon.simctl)
