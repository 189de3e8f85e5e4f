"""`simctl render`. It reports to simctl as JSON, on descriptor 3."""

import argparse
import json
import os
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import pyplot
from matplotlib.figure import Figure

from simserve._gif import CREATOR, MOST_FRAMES, write_gif
from simserve._panels import MOST_PANELS, Panels, Style
from simserve._runs import open_runs
from simserve._series_plot import plot_series
from simserve._slices import parse_cuts
from simserve.errors import Error, InvalidInput

_DOTS_PER_INCH = 300


class _Rendering:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.style = Style(
            parse_cuts(options.slice),
            _numbers("range", options.range),
            _numbers("window", options.window),
            options.colormap,
        )
        self.steps = [_step(text) for text in options.step]
        self.runs = open_runs(options.folder)
        self.files: list[str] = []
        self.notes: list[str] = []

    def run(self) -> None:
        is_everything = not (self.options.field or self.steps)
        fields = self.options.field or [name for name in self.runs.fields if not name.endswith("_faces")]
        if is_everything and len(self.runs.members) > MOST_PANELS:
            self.notes.append(f"a figure has at most {MOST_PANELS} panels, so render a job's own folder for its fields")
            fields = []
        # All are checked before the first is drawn.
        drawings = [Panels(self.runs, field, self.style) for field in fields]
        moments = [[panels.moment_at(step) for step in self.steps or [None]] for panels in drawings]
        for panels, stills in zip(drawings, moments, strict=True):
            self._draw_field(panels, stills)
        if is_everything and any(run.read_series() for run in self.runs.members):
            self._save(plot_series(self.runs), "series")
        if not self.files:
            raise InvalidInput("there are no fields and no series to draw")

    def _draw_field(self, panels: Panels, stills: list[Any]) -> None:
        name = panels.shown[0].field + "".join(f"-{axis}{at}" for axis, at in (self.style.slice or {}).items())
        sheet = panels.open(stills)
        for step, moment in zip(self.steps or [None], stills, strict=True):
            sheet.show(moment)
            self._save(sheet.figure, name if step is None else f"{name}_{step:09}")
        if self.steps:
            return
        count = max(len(view.frames) for view in panels.shown)
        if count > 1:
            write_gif(self._path_for(f"{name}.gif"), panels, panels.timeline(MOST_FRAMES), self.options.fps)
        if count > MOST_FRAMES:
            self.notes.append(f"{name}.gif has {MOST_FRAMES} of the {count} frames")
        if count == 1 and not self.notes:
            self.notes.append("there are no snapshots to animate; set output.snapshot_every in the problem")

    def _save(self, figure: Figure, stem: str) -> None:
        path = self._path_for(f"{stem}.{self.options.format}")
        mark = {"Software" if self.options.format == "png" else "Creator": CREATOR}
        figure.savefig(path, dpi=_DOTS_PER_INCH, bbox_inches="tight", metadata=mark)
        pyplot.close(figure)

    def _path_for(self, name: str) -> Path:
        folder: Path = self.options.out
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / Path(name).name
        if path.exists() and CREATOR.encode() not in path.read_bytes():
            raise InvalidInput(f"a figure would replace {path}, which render did not draw; choose another --out")
        self.files.append(path.name)
        return path


def _numbers(option: str, text: str | None) -> Any:
    try:
        return None if text is None else tuple(float(part) for part in text.split(","))
    except ValueError:
        raise InvalidInput(f"--{option}: {text!r} is not a list of numbers, with commas between them") from None


def _step(text: str) -> int | None:
    if text != "last" and not text.isdecimal():
        raise InvalidInput(f'--step: {text!r} is neither a step\'s number nor "last"')
    return None if text == "last" else int(text)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    for name in "--field", "--slice", "--step":
        parser.add_argument(name, action="append", default=[])
    for name, default in ("--range", None), ("--window", None), ("--colormap", "viridis"), ("--format", "png"):
        parser.add_argument(name, default=default)
    parser.add_argument("--fps", type=float, default=10)
    matplotlib.use("agg")
    matplotlib.rcParams["pdf.fonttype"] = 42  # journals refuse the default, Type 3
    outcome: dict[str, Any]
    try:
        rendering = _Rendering(parser.parse_args())
        rendering.run()
        outcome = {"files": rendering.files, "notes": rendering.notes}
    except (Error, OSError) as error:
        outcome = {"error": str(error).encode(errors="replace").decode()}
    os.write(3, json.dumps(outcome).encode())
