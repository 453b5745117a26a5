"""Scores and times variants of OpenCV's SGBM. Takes FOLDER SCALE MAX for each pair.

For each line of its input, which holds a number of runs, it times the first pair and prints a line of JSON.

SGBM gets every advantage: the views are widened so that it matches the left margin too, its holes are filled from the
background, and neither that nor the conversion to grey is timed.
"""

import json
import sys
import timeit
from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

MODES = {"3-way": cv2.STEREO_SGBM_MODE_SGBM_3WAY, "5 paths": cv2.STEREO_SGBM_MODE_SGBM}


class Variant(NamedTuple):
    mode: str
    grey: bool
    block: int
    widen: bool = True

    def name(self) -> str:
        margin = "" if self.widen else ", no margin"
        return f"SGBM {self.mode}, {'grey' if self.grey else 'colour'}, {self.block}x{self.block}{margin}"


VARIANTS = [
    *(Variant("3-way", grey, block) for grey in (False, True) for block in (3, 5)),
    Variant("3-way", True, 3, widen=False),
    Variant("5 paths", True, 3),
]


def filled(disparity: NDArray[Any]) -> NDArray[Any]:
    def last_known(rows: NDArray[Any]) -> NDArray[Any]:
        places = np.maximum.accumulate(np.where(rows >= 0, np.arange(rows.shape[1]), 0), axis=1)
        return np.take_along_axis(np.where(rows >= 0, rows, np.inf), places, axis=1)

    return np.minimum(last_known(disparity), last_known(disparity[:, ::-1])[:, ::-1])


def matching(case: list[str], variant: Variant) -> Callable[[], NDArray[Any]]:
    """What is timed. It gives sixteenths of a pixel."""
    count = (int(case[2]) // 16 + 1) * 16
    margin, flag = count * variant.widen, cv2.IMREAD_GRAYSCALE if variant.grey else cv2.IMREAD_COLOR
    views = [cv2.imread(f"{case[0]}/{name}.png", flag) for name in ("left", "right")]
    views = [cv2.copyMakeBorder(view, 0, 0, margin, 0, cv2.BORDER_REPLICATE) for view in views]
    samples = variant.block**2 * (1 if variant.grey else 3)
    matcher = cv2.StereoSGBM.create(0, count, variant.block, 8 * samples, 32 * samples, mode=MODES[variant.mode])
    return lambda: matcher.compute(*views)[:, margin:]


def error(case: list[str], variant: Variant) -> float:
    truth, mask = (cv2.imread(f"{case[0]}/{name}.png", cv2.IMREAD_GRAYSCALE) for name in ("truth", "nonocc"))
    bad = np.abs(filled(matching(case, variant)() / 16) - truth / float(case[1])) > 1
    return 100 * float(bad[(mask == 255) & (truth > 0)].mean())


def main() -> None:
    cases = [sys.argv[first : first + 3] for first in range(1, len(sys.argv), 3)]
    rows = [(each.name(), [error(case, each) for case in cases], matching(cases[0], each)) for each in VARIANTS]
    for runs in sys.stdin:
        outcomes = [
            {"variant": name, "errors": errors, "seconds": timeit.repeat(match, number=1, repeat=int(runs))}
            for name, errors, match in rows
        ]
        print(json.dumps(outcomes), flush=True)


main()
