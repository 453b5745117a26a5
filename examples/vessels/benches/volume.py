"""Runs `vessels` on simulated volumes: a small one in tiles and whole, to compare the bits, and then a large one."""

import argparse
import filecmp
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile


def slices(width: int, height: int, depth: int) -> Iterator[np.ndarray]:
    """Slanted tubes in noise."""
    random, (y, x) = np.random.default_rng(0), np.ogrid[:height, :width]
    for z in range(depth):
        squares = ((x + 0.4 * z) % 61 - 30) ** 2 + ((y + 0.7 * z) % 47 - 23) ** 2
        yield (
            900 * np.exp(-squares / 8) + 100 * random.random((height, width))
        ).astype(np.float32)


def write_volume(path: Path, shape: list[int]) -> None:
    tifffile.imwrite(
        path,
        slices(*shape),
        shape=shape[::-1],
        dtype=np.float32,
        bigtiff=True,
        metadata={"axes": "ZYX"},
    )


def run(title: str, binary: str, volume: Path, output: Path, tile: str = "") -> None:
    start, settings = time.perf_counter(), {"HCV_TILE_SHAPE": tile} if tile else {}
    child = subprocess.Popen(
        [binary, volume, "-o", output],
        env=os.environ | settings,
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise SystemExit(f"{title} has failed")
    seconds, size = time.perf_counter() - start, volume.stat().st_size / 2**20
    print(
        f"{title:16}{size:10.0f}{usage.ru_maxrss / 1024:10.0f}{seconds:10.1f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", default="320x320x256")
    parser.add_argument("--large", default="1024x1024x512")
    parser.add_argument("--binary", default="target/release/vessels")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        volume, whole, tiled = (
            Path(name, own) for own in ("volume.tif", "whole.nii", "tiled.nii")
        )
        print(f"{'':16}{'input MiB':>10}{'peak MiB':>10}{'seconds':>10}")
        write_volume(volume, [int(side) for side in options.small.split("x")])
        run("small, whole", options.binary, volume, whole, options.small)
        run("small, default", options.binary, volume, tiled)
        print(
            "the bits are",
            "the same" if filecmp.cmp(whole, tiled, shallow=False) else "DIFFERENT",
            flush=True,
        )
        write_volume(volume, [int(side) for side in options.large.split("x")])
        run("large, default", options.binary, volume, tiled)


if __name__ == "__main__":
    main()
