"""The peers of src/cases/global.rs."""

import cv2
import numpy as np
from cases import case, ready
from skimage import filters, transform

CLAHE_8, CLAHE_16 = cv2.createCLAHE(2.0, (8, 8)), cv2.createCLAHE(40.0, (8, 8))

case("histogram", opencv=lambda i: cv2.calcHist([i.gray], [0], None, [256], [0, 256]))
case("histogram_u16", opencv=lambda i: cv2.calcHist([i.deep], [0], None, [65536], [0, 65536]))
case(
    "histogram_between",
    opencv=lambda i: cv2.calcHist([i.float], [0], None, [64], [0, 1]),
    numpy=lambda i: np.histogram(i.float, 64, (0, 1))[0],
)
# OpenCV has no threshold without the thresholded image, so it is not timed.
case("otsu", skimage=lambda i: filters.threshold_otsu(i.gray))
case("otsu_u16", skimage=lambda i: filters.threshold_otsu(i.deep))
case("otsu_f32", skimage=lambda i: filters.threshold_otsu(i.float), tolerance=1e-6)
case("equalize", opencv=lambda i: cv2.equalizeHist(i.gray))
case("clahe", opencv=lambda i: CLAHE_8.apply(i.gray))
case("clahe_u16", opencv=lambda i: CLAHE_16.apply(i.deep))
case("statistics_min", numpy=lambda i: i.float.min())
case("statistics_max", numpy=lambda i: i.float.max())
case("statistics_mean", opencv=lambda i: cv2.mean(i.float)[0], tolerance=1e-9)
case("statistics_deviation", opencv=lambda i: cv2.meanStdDev(i.float)[1], tolerance=1e-9)
case("integral", opencv=lambda i: cv2.integral(i.gray, ready(tuple(np.add(i.gray.shape, 1)), "int32"))[1:, 1:])
case("integral_volume", skimage=lambda i: transform.integral_image(i.volume, dtype=np.float64), tolerance=1e-9)
case("project_min", opencv=lambda i: cv2.reduce(i.gray, 1, cv2.REDUCE_MIN))
case("project_max", numpy=lambda i: i.volume.max(axis=0))
case("project_sum", opencv=lambda i: cv2.reduce(i.gray, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S))
case("project_mean", numpy=lambda i: i.volume.mean(axis=1, dtype=np.float64), tolerance=1e-6)
