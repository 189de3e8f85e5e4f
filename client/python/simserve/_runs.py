"""A job's results as figures need them, from a folder or a server."""

from __future__ import annotations

import dataclasses
import functools
import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from simserve._labels import labels_of
from simserve._mesh import Triangles, read_triangles
from simserve._npy import open_npy
from simserve._slices import AXES, index_of, parse_cuts
from simserve.errors import InvalidInput, within

if TYPE_CHECKING:
    from simserve.fields import Fields
    from simserve.job import Job

Results: TypeAlias = "Job | Sequence[Job] | str | os.PathLike[str]"
Cuts: TypeAlias = Mapping[str, int]


@dataclasses.dataclass
class Frame:
    step: int
    time: float
    fields: dict[str, Callable[[Cuts], NDArray[Any]]]


@dataclasses.dataclass
class Run:
    record: dict[str, Any]  # as in result.json
    frames: list[Frame]
    read_series: Callable[[], dict[str, NDArray[Any]]]
    folder: Path | None = None
    cuts: Cuts = dataclasses.field(default_factory=dict)  # that its files have had already

    @property
    def problem(self) -> Any:
        return self.record["problem"]

    @functools.cached_property
    def triangles(self) -> Triangles:
        if self.folder is None:
            raise InvalidInput("simctl builds meshes, so draw this job from its folder: job.save(FOLDER)")
        return read_triangles(self.folder)

    def frames_of(self, field: str) -> list[Frame]:
        """Each step once."""
        return list({frame.step: frame for frame in self.frames if field in frame.fields}.values())


@dataclasses.dataclass
class Runs:
    """One, or those of a sweep."""

    members: list[Run]
    paths: list[str]

    @property
    def fields(self) -> list[str]:
        return sorted({name for run in self.members for frame in run.frames for name in frame.fields})

    @property
    def labels(self) -> list[str]:
        if self.paths or len(self.members) == 1:
            return labels_of(self.paths, [run.record.get("settings", {}) for run in self.members])
        return [f"{run.record.get('name', '')[:20]} {run.record['id']}".strip() for run in self.members]


def open_runs(results: Results) -> Runs:
    if isinstance(results, str | os.PathLike):
        return _open_folder(Path(results))
    from simserve.group import Group  # here, as a folder needs no gRPC

    if isinstance(results, Group):
        return Runs([_open_job(job) for job in results], results.paths)
    if not isinstance(results, Sequence):
        return Runs([_open_job(results)], [])
    jobs = cast("Sequence[Job]", results)
    return Runs([_open_job(job) for job in jobs], sorted({path for job in jobs for path in job.settings}))


def _open_job(job: Job) -> Run:
    def frame(step: int, time: float, fields: Fields) -> Frame:
        def read(name: str, cuts: Cuts) -> NDArray[Any]:
            return fields.slice(name, **cuts)

        return Frame(step, time, {name: functools.partial(read, name) for name in fields})

    frames = [frame(snapshot.step, snapshot.time, snapshot) for snapshot in job._snapshots(bar=False)]
    record = job.record
    if "fields" in record:
        frames.append(frame(record["progress"].get("step", 0), record["progress"].get("time", 0), job.fields))
    return Run(record, frames, lambda: job.series if "series" in record else {})


def _read_record(folder: Path) -> Any:
    try:
        return json.loads((folder / "result.json").read_bytes())
    except (OSError, ValueError) as error:
        raise InvalidInput(f"cannot read {folder / 'result.json'}, which a folder of results has: {error}") from None


def _open_folder(folder: Path) -> Runs:
    record = _read_record(folder)
    if "group" not in record:
        return Runs([_open_job_folder(folder)], [])
    members = sorted(file.parent for file in folder.glob("*/result.json") if file.parent.name.isdecimal())
    return Runs([_open_job_folder(member) for member in members], record["group"].get("paths", []))


def _open_job_folder(folder: Path) -> Run:
    record = _read_record(folder)
    slice_file = folder / "slice.txt"
    cuts = parse_cuts(slice_file.read_text().split(",")) if slice_file.exists() else {}

    def read(file: Path, wanted: Cuts) -> NDArray[Any]:
        with within(file.relative_to(folder)):
            values = open_npy(file)
        more = {axis: at for axis, at in wanted.items() if axis not in cuts}
        return np.array(values[index_of(values.shape, more, [axis for axis in AXES if axis not in cuts])])

    index = _read_table(folder / "snapshots/index.csv")
    frames = {
        int(step): Frame(int(step), time, {})
        for step, time in zip(index.get("step", ()), index.get("time", ()), strict=True)
    }
    for file in folder.glob("snapshots/*.npy"):
        name, _, step = file.stem.rpartition("_")
        if step.isdecimal() and int(step) in frames and not name.startswith("."):
            frames[int(step)].fields[name] = functools.partial(read, file)
    files = {name: folder / f"{Path(name).name}.npy" for name in record.get("fields", {})}
    end = record.get("progress", {})
    last = {name: functools.partial(read, file) for name, file in files.items() if file.exists()}
    timeline = [*frames.values(), Frame(end.get("step", 0), end.get("time", 0), dict(last))]
    return Run(record, timeline, functools.cache(lambda: _read_table(folder / "series.csv")), folder, cuts)


def _read_table(file: Path) -> dict[str, NDArray[Any]]:
    if not file.exists():
        return {}
    try:
        heading, *rows = file.read_text("utf-8-sig").splitlines()
        return dict(zip(heading.split(","), np.loadtxt(rows, delimiter=",", ndmin=2).T, strict=True)) if rows else {}
    except ValueError as error:
        raise InvalidInput(f"{file.name} is not as simctl wrote it: {error}") from None
