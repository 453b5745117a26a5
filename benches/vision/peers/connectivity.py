"""The peers of src/cases/connectivity.rs."""

import cv2
import numpy as np
from cases import Array, case, ready
from scipy import ndimage
from skimage import measure, segmentation

MEASURES = ["area", "perimeter", "bbox", "centroid", "axis_major_length", "axis_minor_length"]
INTENSITIES = ["intensity_min", "intensity_max", "intensity_mean"]


def label(mask: Array, reach: int) -> Array:
    """Neighbours differ on up to `reach` axes."""
    return ndimage.label(mask, ndimage.generate_binary_structure(mask.ndim, reach))[0]


def opencv_label(mask: Array, neighbours: int) -> Array:
    """With 8 neighbours it numbers by blocks of 2x2, and not in raster order."""
    return cv2.connectedComponents(mask, ready(mask.shape, "int32"), neighbours)[1]


def measures(mask: Array, image: Array) -> Array:
    return np.column_stack(list(measure.regionprops_table(label(mask, 2), image, MEASURES + INTENSITIES).values()))


def basins(image: Array, mask: Array | None, reach: int) -> Array:
    return segmentation.watershed(-image, label(image > 0.96875, 1), reach, mask=mask)


case("measure", skimage=lambda i: measures(i.mask, i.gray), tolerance=1e-6)
case("measure_rgb", skimage=lambda i: measures(i.mask, i.rgb), tolerance=1e-6)
case("fill_holes", scipy=lambda i: 255 * ndimage.binary_fill_holes(i.mask))
case("fill_holes_volume", scipy=lambda i: 255 * ndimage.binary_fill_holes(i.volume_mask))
case(
    "distance",
    opencv=lambda i: cv2.distanceTransform(i.mask, cv2.DIST_L2, cv2.DIST_MASK_PRECISE, ready(i.mask.shape, "float32")),
    scipy=lambda i: ndimage.distance_transform_edt(i.mask).astype(np.float32),
)
case(
    "distance_volume",
    scipy=lambda i: ndimage.distance_transform_edt(i.volume_mask, (2.5, 1.25, 0.75)).astype(np.float32),
)
case("watershed", skimage=lambda i: basins(i.float, None, 1))
case("watershed_volume", skimage=lambda i: basins(i.volume, i.volume_mask > 0, 3))
case("label_4", opencv=lambda i: opencv_label(i.mask, 4), scipy=lambda i: label(i.mask, 1))
case("label_8", opencv=lambda i: opencv_label(i.mask, 8), scipy=lambda i: label(i.mask, 2))
case("label_6", scipy=lambda i: label(i.volume_mask, 1))
case("label_26", scipy=lambda i: label(i.volume_mask, 3))
case("label_iteratively_4", scipy=lambda i: label(i.mask, 1))
case("label_iteratively_8", scipy=lambda i: label(i.mask, 2))
case("label_iteratively_6", scipy=lambda i: label(i.volume_mask, 1))
case("label_iteratively_26", scipy=lambda i: label(i.volume_mask, 3))
