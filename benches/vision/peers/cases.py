"""What the groups of peers share: the inputs, and the list of cases."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Inputs:
    """As in src/inputs.rs, with the axes (z,) y, x (, channel)."""

    gray: Array
    other: Array
    float: Array
    deep: Array
    rgb: Array
    mask: Array
    volume: Array
    volume_mask: Array
    map_x: Array
    map_y: Array


@cache
def ready(shape: tuple[int, ...], dtype: str) -> Array:
    """A buffer for a large result, which spares the peer the page faults of a new one."""
    return np.zeros(shape, dtype)


# Gives an array, a number, or a tuple of those.
Run = Callable[[Inputs], Any]


@dataclass(frozen=True)
class Case:
    judge_name: str
    judge: Run
    tolerance: float
    opencv: Run | None
    is_timed: bool


CASES: dict[str, Case] = {}


def case(
    name: str,
    *,
    opencv: Run | None = None,
    scipy: Run | None = None,
    skimage: Run | None = None,
    numpy: Run | None = None,
    padded: Run | None = None,
    tolerance: float = 0,
    is_timed: bool = True,
) -> None:
    """OpenCV is timed. It also judges the result, within the absolute tolerance, unless another peer is given."""
    peers = {"SciPy": scipy, "scikit-image": skimage, "NumPy": numpy, "OpenCV, padded": padded, "OpenCV": opencv}
    judge_name, judge = next((peer, run) for peer, run in peers.items() if run)
    CASES[name] = Case(judge_name, judge, tolerance, opencv, is_timed)
