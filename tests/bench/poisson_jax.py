"""The yardstick of MULTIGRID: a V(2,2) cycle as a user would write it in JAX. Periodic, random, float64, to 1e-10.

python3 tests/bench/poisson_jax.py 8192 8192
"""

import json
import os
import statistics
import sys
import time

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


def around(u):
    return sum(jnp.roll(u, shift, axis) for axis in range(u.ndim) for shift in (1, -1))


def residual(u, b):
    return b - 2 * u.ndim * u + around(u)


def smooth(u, b):
    colour = sum(jax.lax.broadcasted_iota(jnp.int32, u.shape, axis) for axis in range(u.ndim)) % 2
    for half_sweep in range(4):
        u = jax.lax.optimization_barrier(jnp.where(colour == half_sweep % 2, (b + around(u)) / (2 * u.ndim), u))
    return u


def interpolate(e):
    for axis in range(e.ndim):
        halves = jnp.stack([0.75 * e + 0.25 * jnp.roll(e, shift, axis) for shift in (1, -1)], axis + 1)
        e = halves.reshape((*e.shape[:axis], -1, *e.shape[axis + 1 :]))
    return e


def cycle(u, b):
    u = smooth(u, b)
    if u.shape[0] > 2:
        cells = residual(u, b).reshape([m for n in u.shape for m in (n // 2, 2)])
        coarse = 4 * cells.mean(tuple(range(1, 2 * u.ndim, 2)))
        u = u + interpolate(cycle(jnp.zeros_like(coarse), coarse))
    return smooth(u, b)


def theirs(shape):
    """The cycles, and their time alone: unlike ours, it leaves out the checks of the residual."""
    b = jax.random.normal(jax.random.key(0), shape, jnp.float64)
    b -= b.mean()
    run, u, cycles = jax.jit(cycle), jnp.zeros_like(b), 0
    while jnp.linalg.norm(residual(u, b)) > 1e-10 * jnp.linalg.norm(b):
        u, cycles = run(u, b), cycles + 1
    times = []
    for _ in range(5):
        start = time.perf_counter()
        for _ in range(cycles):
            u = run(u, b)
        u.block_until_ready()
        times.append(time.perf_counter() - start)
    return cycles, statistics.median(times)


cycles, seconds = theirs(tuple(map(int, sys.argv[1:])))
print(json.dumps({"yardstick_cycles": cycles, "yardstick_seconds": seconds}))
