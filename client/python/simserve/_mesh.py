"""A 2D mesh's triangles, from the .vtu file that simctl wrote."""

import base64
import dataclasses
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from simserve.errors import InvalidInput

_VTK_TRIANGLE, _VTK_QUADRILATERAL = 5, 9


@dataclasses.dataclass
class Triangles:
    points: NDArray[Any]
    corners: NDArray[Any]
    cells: NDArray[Any]  # that each is, or is half of


def read_triangles(folder: Path) -> Triangles:
    files = [*folder.glob("fields.vtu"), *folder.glob("snapshots/fields_*.vtu")]
    if not files:
        raise InvalidInput("there is no fields.vtu with the mesh; fetch the results with --format vtk")
    try:
        arrays = _read_mesh_arrays(files[0])
    except (ElementTree.ParseError, KeyError, ValueError):
        raise InvalidInput(f"{files[0].name} is not as simctl wrote it; fetch the results again") from None
    kinds, ends, corners = arrays["types"], arrays["offsets"], arrays["connectivity"]
    if not np.isin(kinds, (_VTK_TRIANGLE, _VTK_QUADRILATERAL)).all():
        raise InvalidInput("a 3D mesh is not drawn here; fetch it with --format vtk, and open fields.pvd in ParaView")
    quadrilaterals = np.flatnonzero(kinds == _VTK_QUADRILATERAL)
    places = np.concatenate([ends[:, None] - [3, 2, 1], ends[quadrilaterals, None] - [4, 3, 1]])
    cells = np.concatenate([np.arange(len(kinds)), quadrilaterals])
    return Triangles(arrays["Points"].reshape(-1, 3)[:, :2], corners[places], cells)


def _read_mesh_arrays(file: Path) -> dict[str, NDArray[Any]]:
    root = ElementTree.parse(file)
    arrays = {
        array.attrib["Name"]: np.frombuffer(base64.b64decode(array.text or ""), array.attrib["type"].lower(), offset=8)
        for array in [*root.iterfind(".//Points/DataArray"), *root.iterfind(".//Cells/DataArray")]
    }
    return {name: arrays[name] for name in ("Points", "connectivity", "offsets", "types")}
