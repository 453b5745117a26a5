"""Scores and times variants of OpenCV's SGBM. Takes FOLDER SCALE MAX for each pair, and prints JSON.

SGBM gets every advantage: the views are widened so that it matches the left margin too, its holes are filled from the
background, and neither that nor the conversion to grey is timed.
"""

import itertools
import json
import statistics
import sys
import time
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

MODES = {"3-way": cv2.STEREO_SGBM_MODE_SGBM_3WAY, "5 paths": cv2.STEREO_SGBM_MODE_SGBM}
RUNS = 5


def filled(disparity: NDArray[Any]) -> NDArray[Any]:
    def last_known(rows: NDArray[Any]) -> NDArray[Any]:
        places = np.maximum.accumulate(np.where(rows >= 0, np.arange(rows.shape[1]), 0), axis=1)
        return np.take_along_axis(np.where(rows >= 0, rows, np.inf), places, axis=1)

    return np.minimum(last_known(disparity), last_known(disparity[:, ::-1])[:, ::-1])


def measure(case: list[str], mode: str, grey: bool, block: int, widen: bool, runs: int) -> tuple[float, float]:
    """The percentage of bad pixels, and the median milliseconds."""
    folder, scale, count = case[0], float(case[1]), (int(case[2]) // 16 + 1) * 16
    margin, flag = count * widen, cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR
    views = [cv2.imread(f"{folder}/{name}.png", flag) for name in ("left", "right")]
    views = [cv2.copyMakeBorder(view, 0, 0, margin, 0, cv2.BORDER_REPLICATE) for view in views]
    samples = block * block * (1 if grey else 3)
    matcher = cv2.StereoSGBM.create(0, count, block, 8 * samples, 32 * samples, mode=MODES[mode])
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        disparity = matcher.compute(*views)
        times.append(1e3 * (time.perf_counter() - start))
    truth, mask = (cv2.imread(f"{folder}/{name}.png", cv2.IMREAD_GRAYSCALE) for name in ("truth", "nonocc"))
    bad = np.abs(filled(disparity[:, margin:] / 16) - truth / scale) > 1
    return 100 * float(bad[(mask == 255) & (truth > 0)].mean()), statistics.median(times)


def main() -> None:
    cases = [sys.argv[first : first + 3] for first in range(1, len(sys.argv), 3)]
    variants = [(*variant, True) for variant in itertools.product(MODES, (True, False), (3, 5))]
    outcomes = []
    for mode, grey, block, widen in [*variants, ("3-way", True, 3, False)]:
        results = [measure(case, mode, grey, block, widen, RUNS if case is cases[0] else 1) for case in cases]
        name = f"SGBM {mode}, {'grey' if grey else 'colour'}, {block}x{block}{'' if widen else ', no margin'}"
        outcomes.append({"variant": name, "errors": [error for error, _ in results], "ms": results[0][1]})
    print(json.dumps(outcomes))


main()
