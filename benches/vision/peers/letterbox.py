"""The peers of src/letterbox.rs, and of its last step."""

import cv2
import numpy as np
from cases import Array, case, ready
from derived import Frame, derived
from frames import limited_bt601
from geometry import zoomed

MEANS = np.array([123.675, 116.28, 103.53])
DEVIATIONS = np.array([58.395, 57.12, 57.375])
SIDE = 640
BAR = 114


def normalize(planes: list[Array], results: list[Array]) -> None:
    for plane, result, mean, deviation in zip(
        planes, results, MEANS, DEVIATIONS, strict=True
    ):
        cv2.addWeighted(
            plane, 1 / deviation, plane, 0, -mean / deviation, result, cv2.CV_32F
        )


def normalized(planar: Array) -> Array:
    result = ready(planar.shape, "float32")
    normalize(list(planar), list(result))
    return result


def new_height(frame: Frame) -> int:
    return SIDE * frame.luma.shape[0] // frame.luma.shape[1]


def converted_first(frame: Frame) -> Array:
    rgb = cv2.cvtColorTwoPlane(frame.luma, frame.chroma, cv2.COLOR_YUV2RGB_NV12)
    return cv2.resize(rgb, (SIDE, new_height(frame)))


def resized_first(frame: Frame) -> Array:
    """The chroma stays at half the size, so it is coarser than hcv's."""
    height = new_height(frame)
    luma = cv2.resize(frame.luma, (SIDE, height))
    chroma = cv2.resize(frame.chroma, (SIDE // 2, height // 2))
    return cv2.cvtColorTwoPlane(luma, chroma, cv2.COLOR_YUV2RGB_NV12)


def letterboxed(rgb: Array) -> Array:
    height = len(rgb)
    above = (SIDE - height) // 2
    boxed = cv2.copyMakeBorder(
        rgb, above, SIDE - height - above, 0, 0, cv2.BORDER_CONSTANT, value=[BAR] * 3
    )
    result = ready((3, SIDE, SIDE), "float32")
    normalize(cv2.split(boxed), list(result))
    return result


def exactly_letterboxed(frame: Frame) -> Array:
    height = new_height(frame)
    above = (SIDE - height) // 2
    yuv = np.full((SIDE, SIDE, 3), [BAR, 128, 128], float)
    yuv[above : above + height] = np.dstack(
        [zoomed(plane, (height, SIDE), 1) for plane in (frame.luma, frame.chroma)]
    )
    return np.moveaxis((limited_bt601(yuv) - MEANS) / DEVIATIONS, -1, 0)


case("normalize_planar", opencv=lambda i: normalized(derived(i).planar), tolerance=1e-6)
# Rounding Y, U and then blue to bytes can move blue by 2.15 levels.
for name, scaled in [
    ("letterbox", converted_first),
    ("letterbox_coarse_peer", resized_first),
]:
    case(
        name,
        opencv=lambda i, scaled=scaled: letterboxed(scaled(derived(i).camera)),
        scipy=lambda i: exactly_letterboxed(derived(i).camera),
        tolerance=2.15 / DEVIATIONS[2],
    )
