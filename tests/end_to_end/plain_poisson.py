"""The finite-volume equations of a Poisson problem, assembled plainly and solved by SciPy's sparse LU."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve


def side_of(array, side):
    return np.moveaxis(array, array.ndim - 1 - "xyz".index(side[0]), 0)[0 if side.endswith("low") else -1]


def assemble(a, spacing, values, fluxes=None, source=0.0, absorption=0.0):
    """Returns A, b and the couplings to zero. `values` and `fluxes` are by side; the other sides have no flux."""
    cells = np.arange(a.size).reshape(a.shape)
    ground, b = np.zeros(a.shape) + absorption, np.zeros(a.shape) - source
    for side, value in values.items():
        coupling = 2 * side_of(a, side) / spacing["xyz".index(side[0])] ** 2
        side_of(ground, side)[...] += coupling
        side_of(b, side)[...] += coupling * value
    for side, flux in (fluxes or {}).items():
        side_of(b, side)[...] += flux / spacing["xyz".index(side[0])]
    couplings = sparse.csr_matrix((a.size, a.size))
    for axis, h in enumerate(spacing[::-1]):
        low, high = np.delete(cells, -1, axis).ravel(), np.delete(cells, 0, axis).ravel()
        with np.errstate(divide="ignore"):
            harmonic = 2 / (1 / a.flat[low] + 1 / a.flat[high])
        couplings += sparse.coo_matrix((harmonic / h**2, (low, high)), couplings.shape)
    couplings += couplings.T
    couplings.eliminate_zeros()
    return (sparse.diags(ground.ravel() + couplings.sum(axis=1).A1) - couplings).tocsr(), b.ravel(), ground.ravel()


def solve(a, spacing, values, **more):
    """Zero wherever no path leads to a fixed value."""
    matrix, b, ground = assemble(a, spacing, values, **more)
    _, parts = connected_components(matrix)
    held = np.isin(parts, parts[ground > 0])
    phi = np.zeros(a.size)
    phi[held] = spsolve(matrix[held][:, held].tocsc(), b[held])
    return phi.reshape(a.shape)
