"""A figure of one field, with a panel for each run and one scale for all."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib import pyplot
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from simserve._labels import plain
from simserve._runs import Cuts, Frame, Runs
from simserve._views import View, Window, view_of
from simserve.errors import InvalidInput, NotFound

MOST_PANELS = 36
Moment = Sequence[Frame]  # a frame for each panel

_PANEL_INCHES = 3.6
_SMALL_PANEL_INCHES = 2.3


@dataclasses.dataclass(frozen=True)
class Style:
    slice: Cuts | None = None
    range: tuple[float, float] | None = None
    window: Window | None = None
    colormap: str = "viridis"

    def __post_init__(self) -> None:
        for name, ends, form in ("range", self.range, "LOW,HIGH"), ("window", self.window, "X0,X1,Y0,Y1"):
            if ends is None:
                continue
            fits = len(ends) == form.count(",") + 1 and np.isfinite(ends).all()
            if not fits or not np.less(ends[::2], ends[1::2]).all():
                raise InvalidInput(f"{name}: expected {form}, with each low end below its high end")
        if self.colormap not in matplotlib.colormaps:
            raise InvalidInput(f"matplotlib has no colormap {self.colormap!r}; try viridis, magma, gray or RdBu_r")


class Panels:
    def __init__(self, runs: Runs, field: str | None, style: Style) -> None:
        if not runs.fields:
            raise NotFound("there are no fields to draw")
        if field is None and len(runs.fields) > 1:
            raise InvalidInput(f"name a field: {', '.join(runs.fields)}")
        field = field or runs.fields[0]
        if field not in runs.fields:
            raise NotFound(f"there is no field {field!r}; the fields are {', '.join(runs.fields)}")
        if len(runs.members) > MOST_PANELS:
            raise InvalidInput(
                f"{len(runs.members)} jobs are more than the {MOST_PANELS} panels of a figure; draw fewer"
            )
        self.style = style
        self.labels = runs.labels
        self.views = [view_of(run, field, style.slice or {}) if run.frames_of(field) else None for run in runs.members]
        self.shown = [view for view in self.views if view is not None]
        last_values = (
            {run.record.get("settings", {}).get(runs.paths[-1]) for run in runs.members} if len(runs.paths) > 1 else ()
        )
        count = len(runs.members)
        self.columns = len(last_values) if 1 < len(last_values) <= 6 else count if count <= 4 else math.ceil(count**0.5)

    def moment_at(self, step: int | None) -> Moment:
        """By default, the last of each run."""
        moment = []
        for view in self.shown:
            frames = {frame.step: frame for frame in view.frames}
            if step is not None and step not in frames:
                nearest = sorted(sorted(frames, key=lambda other: abs(other - (step or 0)))[:2])
                raise NotFound(f"there is no {view.field} at step {step}; try {' or '.join(map(str, nearest))}")
            moment.append(view.frames[-1] if step is None else frames[step])
        return moment

    def timeline(self, most: int) -> list[Moment]:
        """Evenly thinned out to `most`. A run with fewer frames stays at its last."""
        count = max(len(view.frames) for view in self.shown)
        places = np.linspace(0, count - 1, min(count, most)).round().astype(int)
        return [[view.frames[min(place, len(view.frames) - 1)] for view in self.shown] for place in places]

    def open(self, moments: Sequence[Moment]) -> "Sheet":
        """With a scale that suits all those."""
        low, high = math.inf, -math.inf
        for moment in moments:
            for view, frame in zip(self.shown, moment, strict=True):
                values = view.values(frame)
                low = min(low, float(values.min(initial=math.inf, where=np.isfinite(values))))
                high = max(high, float(values.max(initial=-math.inf, where=np.isfinite(values))))
        return Sheet(self, (low, high) if low <= high else (0, 0))


class Sheet:
    """The figure, on which moments are shown in turn."""

    def __init__(self, panels: Panels, extremes: tuple[float, float]) -> None:
        self._panels = panels
        self._artists: list[Any] = []
        low, high = panels.style.range or extremes
        if low == high:
            low, high = low - (abs(low) or 1) / 2, high + (abs(high) or 1) / 2
        self.colours = ScalarMappable(Normalize(low, high), panels.style.colormap)
        first = panels.shown[0]
        rows = math.ceil(len(panels.views) / panels.columns)
        side = _PANEL_INCHES if len(panels.views) == 1 else _SMALL_PANEL_INCHES
        shape = min(max(self._height_to_width(first), 0.25), 4) if first.is_coloured else 0.62
        width, height = side / shape**0.5, side * shape**0.5
        size = (
            panels.columns * (width + 0.25) + (1.4 if first.is_coloured else 0.6),
            rows * (height + 0.4 + 0.15 * panels.labels[0].count("\n")) + 0.5,
        )
        self.figure, grid = pyplot.subplots(rows, panels.columns, figsize=size, squeeze=False, layout="compressed")
        self._axes = [
            (axes, label) for axes, view, label in zip(grid.flat, panels.views, panels.labels, strict=False) if view
        ]
        for place, axes in enumerate(grid.flat):
            self._set_up(axes, place)
        if first.is_coloured:
            cut_off = ("neither", "min", "max", "both")[(extremes[0] < low) + 2 * (extremes[1] > high)]
            self.figure.colorbar(
                self.colours,
                ax=grid.ravel().tolist(),
                label=plain(first.quantity),
                extend=cut_off,
                aspect=20 * min(shape, 1) * rows**0.5,
            )

    def show(self, moment: Moment) -> None:
        is_first = not self._artists
        while self._artists:
            self._artists.pop().remove()
        captions = [
            ", ".join(
                filter(None, [f"t = {frame.time:.6g}" if view.has_time else f"iteration {frame.step}", view.place])
            )
            for view, frame in zip(self._panels.shown, moment, strict=True)
        ]
        is_shared = len(self._panels.views) > 1 and len(set(captions)) == 1
        if is_shared:
            self.figure.suptitle(captions[0], fontsize="medium")
        elif self.figure.texts:
            self.figure.suptitle(" ", fontsize="medium")
        for (axes, label), view, frame, caption in zip(self._axes, self._panels.shown, moment, captions, strict=True):
            self._artists.append(view.draw(axes, frame, self.colours))
            lines = filter(None, [plain(label), "" if is_shared else caption])
            axes.set_title("\n".join(lines), fontsize="small" if label else "medium")
        if is_first:
            self.figure.draw_without_rendering()  # one pass of the layout leaves labels outside the figure

    def _height_to_width(self, view: View) -> float:
        left, right, bottom, top = self._panels.style.window or view.window
        return (top - bottom) / (right - left)

    def _set_up(self, axes: Any, place: int) -> None:
        views, columns = self._panels.views, self._panels.columns
        if place >= len(views) or (view := views[place]) is None:
            axes.set_axis_off()
            if place < len(views):
                axes.set_title(plain(self._panels.labels[place]) + "\nno results", fontsize="small")
            return
        is_first_column, is_lowest = place % columns == 0, place + columns >= len(views)
        left, right, bottom, top = self._panels.style.window or view.window
        if not view.is_coloured and not self._panels.style.window:
            bottom, top = self.colours.get_clim()
            margin = 0 if self._panels.style.range else (top - bottom) / 20
            bottom, top = bottom - margin, top + margin
        to_scale = view.is_coloured and 0.1 <= self._height_to_width(view) <= 10
        axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal" if to_scale else "auto")
        if all(other.window == view.window for other in self._panels.shown):
            axes.tick_params(labelleft=is_first_column, labelbottom=is_lowest)
        if is_lowest:
            axes.set_xlabel(view.axis_names[0])
        if is_first_column:
            axes.set_ylabel(view.axis_names[1] if view.is_coloured else plain(view.quantity))
