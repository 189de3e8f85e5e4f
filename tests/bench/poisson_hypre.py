"""One MPI rank of hypre's PFMG, for poisson_cpu_peers.py: walls at zero, a random source, to 1e-10.

Prints a JSON list of [settings, iterations, set-up seconds, solve seconds]. The ranks share out the last axis.
"""

import json
import statistics
import sys
import time
from ctypes import CDLL, RTLD_GLOBAL, addressof, byref, c_char, c_double, c_int, c_void_p
from ctypes.util import find_library
from itertools import product

import numpy as np

mpi = CDLL(find_library("mpi"), RTLD_GLOBAL)
hypre = CDLL(find_library("HYPRE"))
WORLD = c_void_p(addressof(c_char.in_dll(mpi, "ompi_mpi_comm_world")))


def call(name, *arguments):
    assert getattr(hypre, f"HYPRE_Struct{name}")(*arguments) == 0, name


def create(name, *arguments):
    handle = c_void_p()
    call(f"{name}Create", *arguments, byref(handle))
    return handle


def ask(function, of):
    value = c_int()
    function(of, byref(value))
    return value.value


def ints(values):
    return (c_int * len(values))(*values)


def now():
    mpi.MPI_Barrier(WORLD)
    return time.perf_counter()


class System:
    def __init__(self, cells, rank, ranks):
        axes = len(cells)
        low = [0] * (axes - 1) + [cells[-1] * rank // ranks]
        end = [*cells[:-1], cells[-1] * (rank + 1) // ranks]
        self.box = ints(low), ints([n - 1 for n in end])
        self.grid = create("Grid", WORLD, axes)
        call("GridSetExtents", self.grid, *self.box)
        call("GridAssemble", self.grid)

        # Symmetric storage, which is the faster: the centre, and the neighbour before along each axis.
        stencil = create("Stencil", axes, 1 + axes)
        for entry in range(1 + axes):
            call("StencilSetElement", stencil, entry, ints([-(axis + 1 == entry) for axis in range(axes)]))
        indices = np.meshgrid(*map(np.arange, low[::-1], end[::-1]), indexing="ij")[::-1]
        centre = sum(2.0 + (index == 0) + (index == n - 1) for index, n in zip(indices, cells, strict=True))
        values = np.stack([centre, *(-1.0 * (index > 0) for index in indices)], axis=-1)
        self.matrix = create("Matrix", WORLD, self.grid, stencil)
        call("MatrixSetSymmetric", self.matrix, 1)
        call("MatrixInitialize", self.matrix)
        call(
            "MatrixSetBoxValues", self.matrix, *self.box, 1 + axes, ints(range(1 + axes)), c_void_p(values.ctypes.data)
        )
        call("MatrixAssemble", self.matrix)
        self.b = self.vector(np.random.default_rng(rank).normal(size=centre.shape))
        self.x = self.vector(np.zeros(centre.shape))

    def vector(self, values):
        vector = create("Vector", WORLD, self.grid)
        call("VectorInitialize", vector)
        call("VectorSetBoxValues", vector, *self.box, c_void_p(values.ctypes.data))
        call("VectorAssemble", vector)
        return vector

    def solve(self, red_black, sweeps, with_cg):
        call("VectorSetConstantValues", self.x, c_double(0))
        start = now()
        solver = pfmg = create("PFMG", WORLD)
        options = {"RelaxType": 2 if red_black else 1, "RAPType": int(red_black), "SkipRelax": 1}
        for option, value in (options | {"NumPreRelax": sweeps, "NumPostRelax": sweeps, "MaxIter": 1}).items():
            call(f"PFMGSet{option}", pfmg, value)
        call("PFMGSetZeroGuess", pfmg)
        kind = "PCG" if with_cg else "PFMG"
        if with_cg:
            call("PFMGSetTol", pfmg, c_double(0))
            solver = create("PCG", WORLD)
            call("PCGSetTwoNorm", solver, 1)
            call("PCGSetPrecond", solver, hypre.HYPRE_StructPFMGSolve, hypre.HYPRE_StructPFMGSetup, pfmg)
        call(f"{kind}SetTol", solver, c_double(1e-10))
        call(f"{kind}SetMaxIter", solver, 200)
        call(f"{kind}Setup", solver, self.matrix, self.b, self.x)
        ready = now()
        call(f"{kind}Solve", solver, self.matrix, self.b, self.x)
        done = now()
        iterations = ask(getattr(hypre, f"HYPRE_Struct{kind}GetNumIterations"), solver)
        assert 0 < iterations < 200
        if with_cg:
            call("PCGDestroy", solver)
        call("PFMGDestroy", pfmg)
        return iterations, ready - start, done - ready


mpi.MPI_Init(None, None)
hypre.HYPRE_Init()
rank = ask(mpi.MPI_Comm_rank, WORLD)
system = System([int(n) for n in sys.argv[1:]], rank, ask(mpi.MPI_Comm_size, WORLD))
results = []
for red_black, sweeps, with_cg in product([False, True], [1, 2], [False, True]):
    runs = [system.solve(red_black, sweeps, with_cg) for _ in range(3)]
    label = f"{'red-black' if red_black else 'Jacobi'} V({sweeps},{sweeps}){' with CG' * with_cg}"
    results.append([label, *map(statistics.median, zip(*runs, strict=True))])
if rank == 0:
    print(json.dumps(results))
mpi.MPI_Finalize()
