"""Figures of a Job, a Group, a list of jobs, or a folder that simctl wrote. Each job gets a panel or a curve.

slice      the cells to show of a grid, such as {"z": 32}; by default in 3D, the middle z
range      the ends of the colour scale; by default, the extremes of all that is drawn
window     the part to show: (left, right, bottom, top)
colormap   one of matplotlib's
"""

import os
from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from simserve._gif import MOST_FRAMES, write_gif
from simserve._panels import Panels, Style
from simserve._runs import Results, open_runs
from simserve._series_plot import plot_series
from simserve.errors import InvalidInput

__all__ = ["animation", "series", "still"]


def still(
    results: Results,
    field: str | None = None,
    *,
    step: int | None = None,
    slice: Mapping[str, int] | None = None,
    range: tuple[float, float] | None = None,
    window: tuple[float, float, float, float] | None = None,
    colormap: str = "viridis",
) -> Figure:
    """A field at a snapshot's step or at the end, with axes and a colour bar."""
    panels = Panels(open_runs(results), field, Style(slice, range, window, colormap))
    moment = panels.moment_at(step)
    sheet = panels.open([moment])
    sheet.show(moment)
    return sheet.figure


def animation(
    results: Results,
    path: str | os.PathLike[str],
    field: str | None = None,
    *,
    fps: float = 10,
    slice: Mapping[str, int] | None = None,
    range: tuple[float, float] | None = None,
    window: tuple[float, float, float, float] | None = None,
    colormap: str = "viridis",
) -> Path:
    """Writes a GIF of a field's snapshots, on one colour scale. More than 500 are thinned out."""
    if Path(path).suffix.lower() != ".gif" or not 0 < fps <= 50:
        raise InvalidInput("an animation is a .gif file, of up to 50 frames a second")
    panels = Panels(open_runs(results), field, Style(slice, range, window, colormap))
    write_gif(path, panels, panels.timeline(MOST_FRAMES), fps)
    return Path(path)


def series(results: Results, *columns: str) -> Figure:
    """Those columns, or all, against time or the iteration."""
    return plot_series(open_runs(results), columns)
