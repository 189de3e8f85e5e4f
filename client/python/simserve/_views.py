"""How one field of one run is drawn, for each place that values can lie."""

import abc
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import EllipseCollection
from matplotlib.tri import Triangulation
from numpy.typing import NDArray

from simserve._runs import Cuts, Frame, Run
from simserve._slices import AXES, index_of
from simserve.errors import InvalidInput

Window = tuple[float, float, float, float]

_MOST_ATOMS_DRAWN = 100_000


class View(abc.ABC):
    is_coloured = True  # or else a curve
    axis_names = ("x", "y")
    window: Window
    place = ""  # of a slice

    def __init__(self, run: Run, field: str) -> None:
        self.field = field
        self.quantity = field
        self.frames = run.frames_of(field)
        self.has_time = "time" in run.problem

    def values(self, frame: Frame) -> NDArray[Any]:
        values = frame.fields[self.field]({})
        if values.ndim == 1:
            return values
        self.quantity = f"|{self.field}|"
        return np.asarray(np.linalg.norm(values, axis=1))

    @abc.abstractmethod
    def draw(self, axes: Axes, frame: Frame, colours: ScalarMappable) -> Any:
        """Returns the artist."""


class GridView(View):
    def __init__(self, run: Run, field: str, cuts: Cuts) -> None:
        super().__init__(run, field)
        grid = run.problem["grid"]
        cells = np.array(grid["cells"])
        spacing = np.array(grid.get("spacing") or grid["length"] / cells)
        origin = np.array(grid.get("origin") or np.zeros(len(cells)))
        if any(run.cuts.get(axis, at) != at for axis, at in cuts.items()):
            held = ",".join(f"{axis}={at}" for axis, at in run.cuts.items())
            raise InvalidInput(f"it holds only the slice {held}; fetch another, or the whole fields")
        self.cuts = {**run.cuts, **cuts} or ({"z": int(cells[2]) // 2} if len(cells) == 3 else {})
        index_of(cells[::-1].tolist(), self.cuts)
        shown = [axis for axis in range(len(cells)) if AXES[axis] not in self.cuts]
        if not shown:
            raise InvalidInput("the slice leaves no axis to draw")
        self.place = ", ".join(
            f"{name} = {origin[axis] + (self.cuts[name] % cells[axis] + 0.5) * spacing[axis]:.4g}"
            for axis, name in enumerate(AXES)
            if name in self.cuts
        )
        ends = origin + cells * spacing
        self.is_coloured = len(shown) == 2
        self.axis_names = AXES[shown[0]], AXES[shown[-1]]
        self.window = origin[shown[0]], ends[shown[0]], origin[shown[-1]], ends[shown[-1]]

    def values(self, frame: Frame) -> NDArray[Any]:
        return frame.fields[self.field](self.cuts)

    def draw(self, axes: Axes, frame: Frame, colours: ScalarMappable) -> Any:
        if not self.is_coloured:
            return _draw_curve(axes, self.window, self.values(frame))
        return axes.imshow(
            self.values(frame), colours.cmap, colours.norm, aspect=axes.get_aspect(), origin="lower", extent=self.window
        )


class MeshView(View):
    def __init__(self, run: Run, field: str) -> None:
        super().__init__(run, field)
        self.mesh = run.triangles
        self.triangulation = Triangulation(self.mesh.points[:, 0], self.mesh.points[:, 1], self.mesh.corners)
        self.is_by_cell = "transport" in run.problem
        low, high = self.mesh.points.min(axis=0), self.mesh.points.max(axis=0)
        # Most points of a mesh around a body lie near it, and its far field would make it a speck.
        inner_low, inner_high = np.quantile(self.mesh.points, [0.2, 0.8], axis=0)
        if (reach := 0.8 * (inner_high - inner_low).max()) < (high - low).min() / 8:
            centre = (inner_low + inner_high) / 2
            low, high = np.maximum(low, centre - reach), np.minimum(high, centre + reach)
        self.window = low[0], high[0], low[1], high[1]

    def draw(self, axes: Axes, frame: Frame, colours: ScalarMappable) -> Any:
        style: dict[str, Any] = {"cmap": colours.cmap, "norm": colours.norm, "rasterized": True}
        if self.is_by_cell:
            return axes.tripcolor(self.triangulation, facecolors=self.values(frame)[self.mesh.cells], **style)
        return axes.tripcolor(self.triangulation, self.values(frame), shading="gouraud", **style)


class AtomView(View):
    """From above."""

    def __init__(self, run: Run, field: str) -> None:
        super().__init__(run, field)
        self.frames = [frame for frame in self.frames if "position" in frame.fields]
        if not self.frames:
            raise InvalidInput(f"to draw {field}, the atoms' position is needed too")
        self.diameter = run.problem["molecular_dynamics"].get("sigma", 1)
        ends = np.concatenate([frame.fields["position"]({}) for frame in (self.frames[0], self.frames[-1])])
        low, high = np.nanmin(ends, axis=0) - self.diameter / 2, np.nanmax(ends, axis=0) + self.diameter / 2
        self.window = low[0], high[0], low[1], high[1]

    def values(self, frame: Frame) -> NDArray[Any]:
        if self.field != "position":
            return super().values(frame)
        self.quantity = "z"
        return frame.fields["position"]({})[:, 2]

    def draw(self, axes: Axes, frame: Frame, colours: ScalarMappable) -> Any:
        position = frame.fields["position"]({})
        front = np.argsort(position[:, 2])[-_MOST_ATOMS_DRAWN:]
        discs = EllipseCollection(
            self.diameter,
            self.diameter,
            0,
            units="xy",
            offsets=position[front, :2],
            offset_transform=axes.transData,
            facecolors=colours.to_rgba(self.values(frame)[front]),
            edgecolors="0.15",
            linewidths=0.3 if len(front) < 5000 else 0,
            rasterized=True,
        )
        return axes.add_collection(discs)


class RadialView(View):
    is_coloured = False
    axis_names = ("r", "")

    def __init__(self, run: Run, field: str) -> None:
        super().__init__(run, field)
        model = run.problem["molecular_dynamics"]
        self.quantity = "g(r)"
        atoms = model["atoms"]
        lattice = atoms.get("fcc")
        side = min(lattice["cells"]) * (4 / lattice["density"]) ** (1 / 3) if lattice else min(atoms["arrays"]["box"])
        self.window = 0, model.get("rdf", {}).get("range", min(5 * model.get("sigma", 1), side / 2)), 0, 1

    def draw(self, axes: Axes, frame: Frame, colours: ScalarMappable) -> Any:
        return _draw_curve(axes, self.window, self.values(frame))


def view_of(run: Run, field: str, cuts: Cuts) -> View:
    if "grid" in run.problem:
        return GridView(run, field, cuts)
    if cuts:
        raise InvalidInput("only a grid has cells to slice")
    if "mesh" in run.problem:
        return MeshView(run, field)
    return RadialView(run, field) if field == "rdf" else AtomView(run, field)


def _draw_curve(axes: Axes, window: Window, values: NDArray[Any]) -> Any:
    centres = window[0] + (np.arange(len(values)) + 0.5) * (window[1] - window[0]) / len(values)
    return axes.plot(centres, values, color="black", linewidth=1.2)[0]
