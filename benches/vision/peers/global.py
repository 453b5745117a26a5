"""The peers of src/cases/global.rs."""

import cv2
import numpy as np
from cases import case, ready
from scipy import ndimage
from skimage import filters, transform

CLAHE_8, CLAHE_16 = cv2.createCLAHE(2.0, (8, 8)), cv2.createCLAHE(40.0, (8, 8))

case("histogram", opencv=lambda i: cv2.calcHist([i.gray], [0], None, [256], [0, 256]))
case("histogram_u16", opencv=lambda i: cv2.calcHist([i.deep], [0], None, [65536], [0, 65536]))
case("histogram_between", opencv=lambda i: cv2.calcHist([i.float], [0], None, [64], [0, 1]))
# OpenCV has no threshold without the thresholded image, so it is not timed.
case("otsu", opencv=lambda i: cv2.threshold(i.gray, 0, 1, cv2.THRESH_OTSU)[0], is_timed=False)
# scikit-image sums its counts in float32, which moves a 16-bit threshold.
case("otsu_u16", opencv=lambda i: cv2.threshold(i.deep, 0, 1, cv2.THRESH_OTSU)[0], is_timed=False)
case("otsu_f32", skimage=lambda i: filters.threshold_otsu(i.float), tolerance=1e-6)
case("equalize", opencv=lambda i: cv2.equalizeHist(i.gray))
case("clahe", opencv=lambda i: CLAHE_8.apply(i.gray))
case("clahe_u16", opencv=lambda i: CLAHE_16.apply(i.deep))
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
