"""The scheme as it is published, in float64 NumPy. It shares nothing with the product."""

import numpy as np


def cubic(a):
    """The weights of the cells 2 and 1 upwind, the cell itself, and the cell downwind."""
    return [-a * (1 - a**2) / 6, a * (1 + a) * (2 - a) / 2, (1 - a**2) * (2 - a) / 2, -a * (1 - a) * (2 - a) / 6]


def upwind(a):
    """A first-order scheme, for the checker to fail."""
    return [0 * a, a, 1 - a, 0 * a]


def advect(ink, courant_x, courant_y, steps, weights=cubic):
    """Between walls."""
    ink = np.array(ink, dtype=float)
    rows, columns = np.mgrid[2 : ink.shape[0] - 2, 2 : ink.shape[1] - 2]
    cx, cy = courant_x[2:-2, 2:-2], courant_y[2:-2, 2:-2]
    terms = [
        (wx * wy, (rows + j * np.where(cy < 0, -1, 1)) * ink.shape[1] + columns + i * np.where(cx < 0, -1, 1))
        for j, wy in enumerate(weights(abs(cy)), start=-2)
        for i, wx in enumerate(weights(abs(cx)), start=-2)
    ]
    for _ in range(steps):
        ink[2:-2, 2:-2] = sum(weight * ink.take(cells) for weight, cells in terms)
    return ink


def centres(nx, ny, dx, dy):
    return np.meshgrid((np.arange(nx) + 0.5) * dx, (np.arange(ny) + 0.5) * dy)


def rotating_disc(steps=1280, weights=cubic):
    x, y = centres(256, 256, 1 / 256, 1 / 256)
    ink = np.exp(-((x - 0.5) ** 2 + (y - 0.75) ** 2) / 0.005)
    cells_per_speed = 0.00078125 * 256
    return advect(
        ink, -2 * np.pi * (y - 0.5) * cells_per_speed, 2 * np.pi * (x - 0.5) * cells_per_speed, steps, weights
    )


def max_rel_error(answer, reference):
    assert answer.shape == reference.shape
    return abs(answer - reference).max() / abs(reference).max()
