"""Writes scikit-image's copy of Middlebury's motorcycle pair (Scharstein et al., 2014) into the given folder."""

import sys
from pathlib import Path

import cv2
import numpy as np
from skimage.data import stereo_motorcycle

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
left, right, disparity = stereo_motorcycle()
is_known = np.isfinite(disparity)
disparity = np.where(is_known, disparity, 0)

# A pixel is occluded if one to its right lands further left in the right view.
landing = np.where(is_known, np.arange(disparity.shape[1]) - disparity, np.inf)
leftmost = np.minimum.accumulate(landing[:, ::-1], axis=1)[:, ::-1]
is_seen = is_known & (landing >= 0) & (landing < leftmost + 0.5)

pictures = [left[..., ::-1], right[..., ::-1], (4 * disparity).round(), 255 * is_seen]
for name, picture in zip(["left", "right", "truth", "nonocc"], pictures):
    cv2.imwrite(str(folder / f"{name}.png"), picture.astype(np.uint8))
