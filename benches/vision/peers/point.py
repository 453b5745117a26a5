"""The peers of src/cases/point.rs."""

import warnings

import cv2
import numpy as np
from cases import case
from skimage import color, util

LEVELS = np.arange(256)
SQUARES = (LEVELS * LEVELS // 255).astype(np.uint8)
COLOURS = np.stack([LEVELS, 255 - LEVELS, 3 * LEVELS], -1).astype(np.uint8)
# scikit-image's YPbPr is YCbCr with gray at 0.
GRAY = np.array([0, 0.5, 0.5])

# Colours outside sRGB are meant.
warnings.filterwarnings("ignore", "Conversion from CIE-LAB")

case("convert", skimage=lambda i: np.rint(255 * util.img_as_float64(i.gray)))
case("rescale", opencv=lambda i: cv2.convertScaleAbs(i.float, alpha=300, beta=2))
case("add", opencv=lambda i: cv2.add(i.gray, i.other))
case("add_rgb", opencv=lambda i: cv2.add(i.rgb, i.rgb))
case("subtract", opencv=lambda i: cv2.subtract(i.gray, i.other))
case("abs_diff", opencv=lambda i: cv2.absdiff(i.gray, i.other))
case("minimum", opencv=lambda i: cv2.min(i.gray, i.other))
case("maximum", opencv=lambda i: cv2.max(i.gray, i.other))
case("multiply", opencv=lambda i: cv2.multiply(i.gray, i.other, scale=1 / 128))
case("divide", opencv=lambda i: cv2.divide(i.gray, i.other, scale=64))
case("blend", opencv=lambda i: cv2.addWeighted(i.gray, 0.75, i.other, 0.375, 0))
case("threshold", opencv=lambda i: cv2.threshold(i.gray, 127, 255, cv2.THRESH_BINARY)[1])
case("in_range", opencv=lambda i: cv2.inRange(i.rgb, (40, 60, 80), (160, 180, 200)))
case("select", opencv=lambda i: cv2.copyTo(i.gray, i.mask, i.other.copy()))
case("channel", opencv=lambda i: cv2.extractChannel(i.rgb, 1))
case("lookup", opencv=lambda i: cv2.LUT(i.gray, SQUARES))
case("palette", opencv=lambda i: cv2.applyColorMap(i.gray, COLOURS[:, None]))
case("rgb_to_gray", opencv=lambda i: cv2.cvtColor(i.rgb, cv2.COLOR_RGB2GRAY))
case("gray_to_rgb", opencv=lambda i: cv2.cvtColor(i.gray, cv2.COLOR_GRAY2RGB))
case("rgb_to_ycbcr", skimage=lambda i: color.rgb2ypbpr(i.rgb) + GRAY, tolerance=1e-6)
case("rgb_to_hsv", skimage=lambda i: color.rgb2hsv(i.rgb), tolerance=1e-6)
case("rgb_to_lab", skimage=lambda i: color.rgb2lab(i.rgb), tolerance=1e-3)
case("ycbcr_to_rgb", skimage=lambda i: color.ypbpr2rgb(i.rgb / 256 - GRAY), tolerance=2e-6)
case("hsv_to_rgb", skimage=lambda i: color.hsv2rgb(i.rgb / 256), tolerance=1e-6)
case("lab_to_rgb", skimage=lambda i: color.lab2rgb(i.rgb / 4), tolerance=1e-4)
case("separate_stains_hed", skimage=lambda i: color.rgb2hed(i.rgb), tolerance=1e-6)
case("separate_stains_hdx", skimage=lambda i: color.separate_stains(i.rgb, color.hdx_from_rgb), tolerance=1e-6)
