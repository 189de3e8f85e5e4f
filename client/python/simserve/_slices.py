"""Slices, which name an axis and an index, as in {"z": 32}."""

import operator
from collections.abc import Mapping, Sequence

from simserve.errors import InvalidInput

AXES = ("x", "y", "z")


def index_of(shape: Sequence[int], cuts: Mapping[str, int], axes: Sequence[str] = AXES) -> tuple[int | slice, ...]:
    """NumPy's index for the cuts, in an array whose last axis is the first of `axes`."""
    index: dict[str, int | slice] = dict.fromkeys(axes[: len(shape)], slice(None))
    for axis, at in cuts.items():
        if axis not in index:
            raise InvalidInput(f"there is no axis {axis!r} to slice; the field has {', '.join(index)}")
        side = shape[-1 - axes.index(axis)]
        if not -side <= at < side:
            raise InvalidInput(f"{axis}={at} is outside the field, where {axis} goes from 0 to {side - 1}")
        index[axis] = operator.index(at) % side
    return tuple(reversed(index.values()))


def parse_cuts(texts: Sequence[str]) -> dict[str, int]:
    """From texts such as "z=32"."""
    cuts = {}
    for text in texts:
        axis, _, at = text.strip().partition("=")
        if axis not in AXES or not at.isdecimal():
            raise InvalidInput(f"{text!r} is not an axis and a cell's index from 0, such as z=32")
        if axis in cuts:
            raise InvalidInput(f"{axis} is sliced twice; draw one slice at a time")
        cuts[axis] = int(at)
    return cuts
