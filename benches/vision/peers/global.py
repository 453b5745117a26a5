"""The peers of src/cases/global.rs."""

import cv2
import numpy as np
from cases import Array, case, ready
from scipy import ndimage
from skimage import transform

CLAHE_8, CLAHE_16 = cv2.createCLAHE(2.0, (8, 8)), cv2.createCLAHE(40.0, (8, 8))


def otsu_of_floats(image: Array) -> float:
    """OpenCV parts 16-bit bins. scikit-image gives the middle of a bin, which cuts through the lower class."""
    rises = image.astype(float) - image.min()
    bins = np.ldexp(rises, 16 - np.frexp(rises.max())[1]).astype(np.uint16)
    return float(image[bins <= cv2.threshold(bins, 0, 1, cv2.THRESH_OTSU)[0]].max())


def clahe_of_16_bits(image: Array, tiles: int, clip_limit: float) -> Array:
    """OpenCV's steps and precision, but what is clipped goes to all bins alike, where OpenCV favours the low ones."""
    extra = any(side % tiles for side in image.shape)
    size = [side // tiles + extra for side in image.shape]
    cover = np.pad(image, [(0, tiles * part - side) for part, side in zip(size, image.shape)], "reflect")
    area = size[0] * size[1]
    curves = np.zeros((tiles, tiles, 65536), np.float32)
    for row, column in np.ndindex(tiles, tiles):
        tile = cover[row * size[0] :, column * size[1] :][: size[0], : size[1]]
        kept = np.bincount(tile.ravel(), minlength=65536).clip(max=max(int(clip_limit * area / 65536), 1))
        ranks = np.cumsum(kept + (area - kept.sum()) / 65536).astype(np.float32)
        curves[row, column] = np.rint(ranks * (np.float32(65535) / np.float32(area)))

    y, x = (at * (np.float32(1) / part) - 0.5 for at, part in zip(np.indices(image.shape, np.float32), size))
    rows, (left, right) = ([(np.floor(at) + step).clip(0, tiles - 1).astype(int) for step in (0, 1)] for at in (y, x))
    down, across = y - np.floor(y), x - np.floor(x)
    upper, lower = (curves[row, left, image] * (1 - across) + curves[row, right, image] * across for row in rows)
    return np.rint(upper * (1 - down) + lower * down)


case("histogram", opencv=lambda i: cv2.calcHist([i.gray], [0], None, [256], [0, 256]))
case("histogram_u16", opencv=lambda i: cv2.calcHist([i.deep], [0], None, [65536], [0, 65536]))
case("histogram_between", opencv=lambda i: cv2.calcHist([i.float], [0], None, [64], [0, 1]))
# OpenCV has no threshold without the thresholded image, so it is not timed.
case("otsu", opencv=lambda i: cv2.threshold(i.gray, 0, 1, cv2.THRESH_OTSU)[0], is_timed=False)
# scikit-image sums its counts in float32, which moves a 16-bit threshold.
case("otsu_u16", opencv=lambda i: cv2.threshold(i.deep, 0, 1, cv2.THRESH_OTSU)[0], is_timed=False)
case("otsu_f32", numpy=lambda i: otsu_of_floats(i.float))
case("equalize", opencv=lambda i: cv2.equalizeHist(i.gray))
case("clahe", opencv=lambda i: CLAHE_8.apply(i.gray))
case("clahe_u16", numpy=lambda i: clahe_of_16_bits(i.deep, 8, 40.0), opencv=lambda i: CLAHE_16.apply(i.deep))
case("statistics_min", scipy=lambda i: ndimage.minimum(i.float))
case("statistics_max", scipy=lambda i: ndimage.maximum(i.float))
case("statistics_mean", opencv=lambda i: cv2.mean(i.float)[0], tolerance=1e-9)
case("statistics_deviation", opencv=lambda i: cv2.meanStdDev(i.float)[1], tolerance=1e-9)
case("integral", opencv=lambda i: cv2.integral(i.gray, ready(tuple(np.add(i.gray.shape, 1)), "int32"))[1:, 1:])
case("integral_volume", skimage=lambda i: transform.integral_image(i.volume, dtype=np.float64), tolerance=1e-9)
case("project_min", opencv=lambda i: cv2.reduce(i.gray, 1, cv2.REDUCE_MIN))
case("project_max", opencv=lambda i: cv2.reduce(i.volume.reshape(len(i.volume), -1), 0, cv2.REDUCE_MAX))
case("project_sum", opencv=lambda i: cv2.reduce(i.gray, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S))
case(
    "project_mean",
    skimage=lambda i: transform.downscale_local_mean(i.volume.astype(float), (1, i.volume.shape[1], 1)),
    tolerance=1e-6,
)
