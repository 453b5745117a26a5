"""Blurs, shrinks and sharpens a tiled TIFF file with libvips, and prints the cost as JSON.

Usage: large.py INPUT OUTPUT none|deflate random|sequential
"""

import json
import sys
import time


def megabytes(field: str) -> float:
    with open("/proc/self/status") as status:
        line = next(line for line in status if line.startswith(field))
    return int(line.split()[1]) * 1024 / 1e6


def main(source: str, target: str, compression: str, access: str) -> None:
    # Python's own memory and start are no part of the cost of libvips.
    interpreter = megabytes("VmRSS")
    import pyvips

    start = time.perf_counter()
    image = pyvips.Image.new_from_file(source, access=access)
    image = image.gaussblur(2.0).resize(0.9, kernel="linear")
    weights = [[-1, -1, -1], [-1, 16, -1], [-1, -1, -1]]
    mask = pyvips.Image.new_from_list(weights, scale=8)
    image.conv(mask, precision="integer").tiffsave(
        target,
        bigtiff=True,
        tile=True,
        tile_width=512,
        tile_height=512,
        compression=compression,
        predictor="horizontal",
        level=2,
    )
    seconds = time.perf_counter() - start
    peak = megabytes("VmHWM") - interpreter
    print(json.dumps({"seconds": seconds, "megabytes": peak}))


if __name__ == "__main__":
    main(*sys.argv[1:])
