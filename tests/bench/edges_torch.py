"""The yardstick of edge reductions, as one would write it in PyTorch. Prints the seconds of a loop, as JSON."""

import json
import statistics
import time

import torch

SIDE = 128
LOOPS = 10


@torch.compile
def diffuse(values, weights, first, second):
    flux = weights * (values[first] - values[second])
    return torch.zeros_like(values).index_add(0, first, -flux).index_add(0, second, flux)


def seconds_of_a_loop(*arrays):
    laps = []
    for _ in range(6):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(LOOPS):
            diffuse(*arrays)
        torch.cuda.synchronize()
        laps.append((time.perf_counter() - start) / LOOPS)
    return statistics.median(laps[1:])


torch.set_default_device("cuda")
nodes = torch.arange(SIDE**3).reshape(SIDE, SIDE, SIDE)
moves = (0,), (1,), (2,), (0, 1), (1, 2), (0, 2)
first = nodes.flatten().repeat_interleave(len(moves))
second = torch.stack([nodes.roll((1,) * len(axes), axes).flatten() for axes in moves], 1).flatten()
values, weights = torch.rand(SIDE**3, 5), torch.rand(len(first), 1)
numberings = {"in order": nodes.flatten(), "shuffled": torch.randperm(SIDE**3)}
seconds = {key: seconds_of_a_loop(values, weights, names[first], names[second]) for key, names in numberings.items()}
print(json.dumps(seconds | {"version": torch.__version__}))
