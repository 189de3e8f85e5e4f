"""Plots of the series."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps, pyplot
from matplotlib.figure import Figure

from simserve._labels import plain
from simserve._runs import Runs
from simserve.errors import NotFound

_MOST_LABELS = 12


def plot_series(runs: Runs, columns: Sequence[str] = ()) -> Figure:
    tables = [
        (label.replace("\n", ", "), table)
        for label, run in zip(runs.labels, runs.members, strict=True)
        if (table := run.read_series())
    ]
    known = list(dict.fromkeys(name for _, table in tables for name in table if name not in ("step", "time")))
    if not known:
        raise NotFound("there is no series to plot")
    if unknown := [name for name in columns if name not in known]:
        raise NotFound(f"the series has no column {unknown[0]!r}; it has {', '.join(known)}")
    columns = columns or known
    problem = runs.members[0].problem
    along = "time" if "time" in problem else "step"
    across = math.ceil(len(columns) ** 0.5) if len(columns) > 3 else len(columns)
    down = math.ceil(len(columns) / across)
    has_legend = bool(tables[0][0]) and len(tables) <= _MOST_LABELS
    size = 3.6 * across + 0.4, 2.6 * down + 0.2
    figure, grid = pyplot.subplots(down, across, figsize=size, squeeze=False, layout="constrained")
    colours = (
        colormaps["tab10"](range(len(tables)))
        if len(tables) <= 10
        else colormaps["viridis"](np.linspace(0, 1, len(tables)))
    )
    for axes, name in zip(grid.flat, columns, strict=False):
        for (label, table), colour in zip(tables, colours, strict=True):
            if name in table:
                marker = "o" if len(table[name]) <= 10 else ""
                axes.plot(
                    table[along],
                    table[name],
                    color=colour,
                    linewidth=1.2,
                    marker=marker,
                    markersize=3,
                    label=plain(label),
                )
        axes.set(xlabel="time" if along == "time" else "iteration", ylabel=plain(name))
        if "residual" in name and any((table.get(name, np.zeros(1)) > 0).any() for _, table in tables):
            axes.set_yscale("log")
        if "series_log" in problem.get("output", {}):
            axes.set_xscale("log", nonpositive="mask")
    for axes in grid.flat[len(columns) :]:
        axes.set_axis_off()
    if has_legend:
        grid.flat[0].legend(fontsize="x-small", frameon=False)
    return figure
