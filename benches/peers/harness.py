"""What cpu.py and gpu.py share: the command line, the inputs and the form of a result."""

import argparse
import json
import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]

# Values for the Halide pipelines' run-time parameters.
PARAMS = {"box_radius_f32": [3]}
# Large inputs repeat after this many values: a prime, so that no two rows are alike.
NOISE_PERIOD = 8_388_617


def parser(description: str | None, size: str, volume: str) -> argparse.ArgumentParser:
    def shape(text: str) -> Shape:
        return tuple(int(n) for n in reversed(text.split("x")))

    result = argparse.ArgumentParser(description=description)
    result.add_argument("workloads", nargs="*", help="default: all")
    result.add_argument("--size", type=shape, default=size, metavar="WxH")
    result.add_argument("--volume", type=shape, default=volume, metavar="WxHxD")
    return result


@cache
def noise(dtype: str, shape: Shape) -> Array:
    count, rng = min(math.prod(shape), NOISE_PERIOD), np.random.default_rng(0)
    if dtype == "uint16":
        return np.resize(rng.integers(0, 65536, count, np.uint16), shape)
    values = rng.integers(0, 256, count, np.uint8)
    return np.resize(values.astype(np.float32) / 255 if dtype == "float32" else values, shape)


def halide_layout(workload: str, size: Shape, volume: Shape) -> tuple[str, Shape]:
    """The type and shape of both the input and the output of a Halide pipeline."""
    if workload == "laplacian3d_f32":
        return "float32", volume
    if workload == "blur3_rgb":
        return "uint8", (size[0], 3 * size[1])
    return {"u8": "uint8", "u16": "uint16", "f32": "float32", "mandelbrot": "uint8"}[workload.split("_")[-1]], size


def report(workload: str, peer: str, variant: str, seconds: float) -> None:
    """One line of JSON at once, so that a later crash loses nothing."""
    print(json.dumps({"workload": workload, "peer": peer, "variant": variant, "ms": seconds * 1e3}), flush=True)
