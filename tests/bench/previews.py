"""Times jobs with and without a reader of the web page, who asks for a picture four times a second.

python3 tests/bench/previews.py [SECONDS]      (of each phase; default: 10)
"""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "end_to_end"))
from harness import EXAMPLES, Daemon, settings
from site_client import OPEN_WEB, Site

CASES = {
    "advection, 256²": ["rotating-disc", "time.steps=999999999"],
    "advection, 16384 x 8192": ["rotating-disc", "grid.cells=[16384,8192]", "time={step: 1e-5 steps: 999999999}"],
    "Cahn-Hilliard, 4096²": ["pfhub-1a", "grid={cells: [4096, 4096] spacing: [1, 1] periodic: [true, true]}"],
    "Cahn-Hilliard, 512³": [
        "pfhub-1a",
        "grid={cells: [512, 512, 512] spacing: [1, 1, 1] periodic: [true, true, true]}",
    ],
}


def phase(site, job, seconds, watched):
    """Returns the steps a second, and each new picture's bytes."""

    def step():
        return site.call("GetJob", id=job)["progress"]["step"]

    def at_next_report():
        last = step()
        while (now := step()) == last:
            time.sleep(0.002)
        return now, time.perf_counter()

    pictures = {}
    first, start = at_next_report()
    while time.perf_counter() < start + seconds:
        if watched and "step" in (preview := site.call("GetPreview", id=job)):
            pictures[preview["step"]] = len(json.dumps(preview))
        time.sleep(0.25)
    last, end = at_next_report()
    return (last - first) / (end - start), [size for at, size in pictures.items() if at > first]


def main():
    seconds = float(sys.argv[1]) if sys.argv[1:] else 10
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder, "data"), gpu=True, config=OPEN_WEB) as daemon:
        site = Site(daemon)
        for name, (example, *changes) in CASES.items():
            changes = settings("time.steps=999999999", "output={series_every: 1000000}", *changes)
            job = daemon.simctl.detach(EXAMPLES / f"{example}.txtpb", "--no-check", *changes)
            daemon.simctl.wait_for_steps(job)
            phases = [phase(site, job, seconds, watched) for watched in [False, True] * 2]
            alone, watched = (statistics.mean(rate for rate, _ in phases[first::2]) for first in [0, 1])
            sizes = [size for _, some in phases for size in some]
            print(
                f"{name}: {watched / alone:.1%} of its speed, a picture every {2 * seconds / len(sizes):.1f} s, "
                f"of {statistics.median(sizes) / 1000:.0f} kB, on {daemon.simctl.json('show', job)['device']['name']}"
            )
            daemon.simctl("cancel", job)


if __name__ == "__main__":
    main()
