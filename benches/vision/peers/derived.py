"""The inputs of src/inputs.rs that are made from the others."""

from dataclasses import dataclass

import numpy as np
from cases import Array, Inputs


@dataclass(frozen=True)
class Frame:
    """A 4:2:0 frame of even size."""

    luma: Array
    chroma: Array
    i420: Array


@dataclass(frozen=True)
class Derived:
    planar: Array
    frame: Frame
    camera: Frame


def sampled_frame(inputs: Inputs, step: int) -> Frame:
    height, width = (side // (2 * step) for side in inputs.gray.shape)
    luma = inputs.gray[::step, ::step][: 2 * height, : 2 * width].copy()
    chroma = inputs.rgb[:: 2 * step, :: 2 * step, 1:][:height, :width].copy()
    i420 = np.concatenate([luma.ravel(), np.moveaxis(chroma, -1, 0).ravel()]).reshape(
        -1, 2 * width
    )
    return Frame(luma, chroma, i420)


# Arrays have no hash, so `functools.cache` cannot do this.
KNOWN: dict[int, Derived] = {}


def derived(inputs: Inputs) -> Derived:
    if id(inputs) not in KNOWN:
        planar = np.moveaxis(inputs.rgb, -1, 0).copy()
        KNOWN[id(inputs)] = Derived(
            planar, sampled_frame(inputs, 1), sampled_frame(inputs, 2)
        )
    return KNOWN[id(inputs)]
