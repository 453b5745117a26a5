"""The peers of src/cases/neighbourhood.rs."""

from functools import cache

import cv2
import numpy as np
from cases import Array, case
from scipy import ndimage
from skimage import morphology

CLAMP = cv2.BORDER_REPLICATE
# An integer against the true value: rounded to the nearest, unless that lies within 0.001 of a tie.
ROUNDED = 0.501
TAPS = np.array([1, 4, 8, 10, 6, 2, 1], np.float32) / 32
DISC = morphology.disk(4)
WIDE_DISC = morphology.disk(30)


@cache
def mask(*shape: int) -> Array:
    z, y, x = np.indices((1, *shape)[-3:])
    weights = (1 + (3 * x + 5 * y + x * y + 7 * z) % 13) / 2 ** np.ceil(np.log2(8 * x.size))
    return weights.reshape(shape).astype(np.float32)


def correlated(image: Array, weights: Array) -> Array:
    return ndimage.correlate(image.astype(float), weights, mode="nearest", axes=(0, 1))


def square(name: str, side: int, source: str) -> None:
    case(
        name,
        opencv=lambda i: cv2.filter2D(getattr(i, source), -1, mask(side, side), borderType=CLAMP),
        scipy=lambda i: np.rint(correlated(getattr(i, source), mask(side, side))).clip(0, 255),
    )


def gaussian(name: str, sigma: int, source: str, tolerance: float) -> None:
    size = (8 * sigma + 1, 8 * sigma + 1)
    case(
        name,
        opencv=lambda i: cv2.GaussianBlur(getattr(i, source), size, sigma, borderType=CLAMP),
        scipy=lambda i: ndimage.gaussian_filter(getattr(i, source).astype(float), sigma, mode="nearest", axes=(0, 1)),
        tolerance=tolerance,
    )


def box(name: str, side: int, source: str) -> None:
    case(
        name,
        opencv=lambda i: cv2.blur(getattr(i, source), (side, side), borderType=CLAMP),
        scipy=lambda i: np.rint(ndimage.uniform_filter(getattr(i, source).astype(float), side, mode="nearest")),
    )


def bilateral(name: str, source: str, radius: int, sigma_space: float, sigma_value: float, tolerance: float) -> None:
    """OpenCV takes its weights from tables, and rounds, so the definition judges."""

    def exact(image: Array) -> Array:
        image = np.atleast_3d(image).astype(float)
        padded = np.pad(image, [(radius, radius)] * 2 + [(0, 0)], "edge")
        sums, total = np.zeros_like(image), np.zeros_like(image)
        for y, x in np.argwhere(morphology.disk(radius)):
            values = padded[y : y + image.shape[0], x : x + image.shape[1]]
            step = np.abs(values - image).sum(-1, keepdims=True)
            weight = np.exp(-0.5 * ((np.hypot(x - radius, y - radius) / sigma_space) ** 2 + (step / sigma_value) ** 2))
            sums, total = sums + weight * values, total + weight
        return sums / total

    side = 2 * radius + 1
    case(
        name,
        opencv=lambda i: cv2.bilateralFilter(getattr(i, source), side, sigma_value, sigma_space, borderType=CLAMP),
        numpy=lambda i: exact(getattr(i, source)),
        tolerance=tolerance,
    )


def ones(side: int) -> Array:
    return np.ones((side, side), np.uint8)


for n in (3, 5, 7, 9, 11, 13, 15):
    square(f"correlate_{n}x{n}", n, "gray")
square("correlate_5x5_rgb", 5, "rgb")
case("correlate_5x5_f32", opencv=lambda i: cv2.filter2D(i.float, -1, mask(5, 5), borderType=CLAMP), tolerance=1e-6)
case("convolve_4x3x2", scipy=lambda i: ndimage.convolve(i.volume, mask(2, 3, 4), mode="wrap"), tolerance=1e-6)
case(
    "separable_7",
    opencv=lambda i: cv2.sepFilter2D(i.gray, -1, TAPS, TAPS, borderType=CLAMP),
    scipy=lambda i: np.rint(correlated(i.gray, np.outer(TAPS, TAPS))),
)
for n in (5, 21, 61):
    box(f"box_filter_{n}x{n}", n, "gray")
box("box_filter_9x9_u16", 9, "deep")
case("box_filter_401x401_f32", opencv=lambda i: cv2.blur(i.float, (401, 401), borderType=CLAMP), tolerance=1e-6)
gaussian("gaussian_1", 1, "gray", ROUNDED)
gaussian("gaussian_3", 3, "gray", ROUNDED)
gaussian("gaussian_2_f32", 2, "float", 1e-6)
gaussian("gaussian_1_rgb", 1, "rgb", ROUNDED)
case(
    "gaussian_2_f64",
    scipy=lambda i: ndimage.gaussian_filter(i.float.astype(float), 2, mode="constant", cval=0.5),
    tolerance=1e-14,
)
case("gaussian_3d", scipy=lambda i: ndimage.gaussian_filter(i.volume, (0.7, 1.5, 2), mode="reflect"), tolerance=1e-6)
case("sobel", opencv=lambda i: cv2.spatialGradient(i.gray, borderType=CLAMP))
case("sobel_3d", scipy=lambda i: tuple(ndimage.sobel(i.volume, a, mode="nearest") for a in (2, 1, 0)), tolerance=1e-5)
case("laplacian", opencv=lambda i: cv2.Laplacian(i.gray, cv2.CV_16S, borderType=CLAMP))
case("laplacian_3d", scipy=lambda i: ndimage.laplace(i.volume, mode="nearest"), tolerance=1e-6)
case("median_3x3", opencv=lambda i: cv2.medianBlur(i.gray, 3))
case("median_5x5", opencv=lambda i: cv2.medianBlur(i.gray, 5))
case("median_9x9", opencv=lambda i: cv2.medianBlur(i.gray, 9))
case("median_31x31", opencv=lambda i: cv2.medianBlur(i.gray, 31))
case("median_101x101", opencv=lambda i: cv2.medianBlur(i.gray, 101))
case("median_15x61_u16", scipy=lambda i: ndimage.median_filter(i.deep, (61, 15), mode="nearest"))
case("median_3x201_u16", scipy=lambda i: ndimage.median_filter(i.deep, (201, 3), mode="nearest"))
case("median_3x3_u16", opencv=lambda i: cv2.medianBlur(i.deep, 3))
case("median_3d", scipy=lambda i: ndimage.median_filter(i.volume, 3, mode="nearest"))
bilateral("bilateral_5", "gray", 2, 2, 25, ROUNDED)
bilateral("bilateral_9_f32", "float", 4, 3, 0.1, 1e-5)
bilateral("bilateral_5_rgb", "rgb", 2, 2, 25, ROUNDED)
case("erode_3x3", opencv=lambda i: cv2.erode(i.gray, ones(3), borderType=CLAMP))
case("dilate_15x15", opencv=lambda i: cv2.dilate(i.gray, ones(15), borderType=CLAMP))
case("open_5x5", opencv=lambda i: cv2.morphologyEx(i.gray, cv2.MORPH_OPEN, ones(5), borderType=CLAMP))
case("close_3d", scipy=lambda i: ndimage.grey_closing(i.volume_mask, (3, 5, 5), mode="nearest"))
case("erode_with_disc_9", opencv=lambda i: cv2.erode(i.gray, DISC, borderType=CLAMP))
case("erode_with_disc_61", opencv=lambda i: cv2.erode(i.gray, WIDE_DISC, borderType=CLAMP))
case(
    "dilate_with_ball_5",
    scipy=lambda i: ndimage.grey_dilation(i.volume_mask, footprint=morphology.ball(2), mode="nearest"),
)
case("canny", opencv=lambda i: cv2.Canny(i.gray, 60, 90, L2gradient=True))
case("harris", opencv=lambda i: cv2.cornerHarris(i.float, 3, 3, 0.04, borderType=CLAMP), tolerance=1e-10)
