"""The step of phase_field_benchmark as a user would write it in JAX, with the state kept in Fourier space."""

import os
import statistics
import time
from functools import partial

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=(0, 1))
def advance(shape, steps, spectrum, keep, push):
    def step(_, spectrum):
        c = jnp.fft.irfftn(spectrum, shape)
        return keep * spectrum + push * jnp.fft.rfftn(c * c * c - c)

    return jax.lax.fori_loop(0, steps, step, spectrum)


def step_seconds(shape, steps, real):
    axes = [jnp.fft.fftfreq(n) for n in shape[:-1]] + [jnp.fft.rfftfreq(shape[-1])]
    k2 = sum((2 * jnp.pi * k) ** 2 for k in jnp.meshgrid(*axes, indexing="ij", sparse=True)).astype(real)
    keep = 1 / (1 + 0.1 * k2 * k2)
    arrays = jnp.fft.rfftn(jax.random.uniform(jax.random.key(0), shape, real, -0.1, 0.1)), keep, -0.1 * k2 * keep
    times = []
    for _ in range(6):
        start = time.perf_counter()
        advance(shape, steps, *arrays).block_until_ready()
        times.append((time.perf_counter() - start) / steps)
    return statistics.median(times[1:])


print(jax.devices()[0].device_kind)
for shape, steps in [((256, 256), 200), ((4096, 4096), 20), ((512, 512, 512), 20)]:
    for real in jnp.float32, jnp.float64:
        print(f"{shape} {real.__name__}: JAX step {1e3 * step_seconds(shape, steps, real):.4f} ms")
