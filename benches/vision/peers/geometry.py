"""The peers of src/cases/geometry.rs."""

from itertools import pairwise

import cv2
import numpy as np
from cases import CASES, Array, Case, Run, case, ready
from derived import derived
from neighbourhood import CLAMP, ROUNDED
from PIL import Image
from scipy import ndimage

TURN = np.array([[0.96875, -0.25, 100.015625], [0.25, 0.96875, -90.015625]])
TURN_3D = np.array([[0.875, 0, 0.25, 1.0625], [0.125, 1, 0, -2.0625], [-0.25, 0, 0.875, 9.0625]])
TILT = np.array([[0.875, 0.125, 10.25], [-0.0625, 1, 20.5], [-1 / 32768, 1 / 16384, 1]])


def size(image: Array, percent: int) -> tuple[int, int]:
    return image.shape[1] * percent // 100, image.shape[0] * percent // 100


def resized(image: Array, percent: int, interpolation: int) -> Array:
    return cv2.resize(image, size(image, percent), interpolation=interpolation)


def zoomed(image: Array, shape: tuple[int, ...], order: int) -> Array:
    factors = np.divide(shape + image.shape[len(shape) :], image.shape)
    return ndimage.zoom(image.astype(float), factors, order=order, mode="nearest", grid_mode=True)


def linear(name: str, source: str, percent: int, tolerance: float = ROUNDED) -> None:
    case(
        name,
        opencv=lambda i: resized(getattr(i, source), percent, cv2.INTER_LINEAR),
        scipy=lambda i: zoomed(getattr(i, source), size(i.gray, percent)[::-1], 1),
        tolerance=tolerance,
    )


def filtered(image: Array, percent: int, resampling: Image.Resampling) -> Array:
    """Pillow resizes each channel in floats. It would round and clip bytes between its two passes."""
    planes = np.moveaxis(np.atleast_3d(image).astype(np.float32), -1, 0)
    return np.stack([Image.fromarray(plane).resize(size(image, percent), resampling) for plane in planes], -1)


def filtered_with_alpha(rgba: Array, percent: int) -> Array:
    alpha = rgba[..., 3:].astype(float)
    new_alpha = filtered(alpha, percent, Image.Resampling.LANCZOS)
    colours = filtered(rgba[..., :3] * alpha, percent, Image.Resampling.LANCZOS) / new_alpha
    return np.dstack([np.where(new_alpha < 0.5, 0, colours), new_alpha])


def antialiased(name: str, pillow: Run, tolerance: float) -> None:
    """OpenCV has no such filters, so nothing is timed."""
    CASES[name] = Case("Pillow", lambda i: pillow(i).clip(None if "f32" in name else 0, 255), tolerance, None, False)


def tilted(image: Array) -> Array:
    y, x = np.indices(image.shape)
    u, v, w = np.tensordot(TILT, [x, y, np.ones_like(x)], 1)
    return ndimage.map_coordinates(image.astype(float), [v / w, u / w], order=1, mode="nearest")


def planar(rgb: Array) -> Array:
    planes = ready((3, *rgb.shape[:2]), "uint8")
    cv2.split(rgb, list(planes))
    return planes


def warped(image: Array, interpolation: int) -> Array:
    return cv2.warpAffine(image, TURN, size(image, 100), flags=interpolation | cv2.WARP_INVERSE_MAP, borderMode=CLAMP)


def transformed(image: Array, matrix: Array) -> Array:
    turn, shift = matrix[::-1, -2::-1], matrix[::-1, -1]
    return ndimage.affine_transform(image.astype(float), turn, shift, order=1, mode="nearest")


def doubled(image: Array, shape: tuple[int, ...]) -> Array:
    """OpenCV mirrors the doubled image and not the given one, so that is padded first."""
    return cv2.pyrUp(np.pad(image, 1, "reflect"))[2 : 2 + shape[0], 2 : 2 + shape[1]]


def gaussian_pyramid(image: Array, levels: int) -> tuple[Array, ...]:
    return (image, *gaussian_pyramid(cv2.pyrDown(image), levels - 1)) if levels > 1 else (image,)


def laplacian_pyramid(image: Array, count: int) -> tuple[Array, ...]:
    levels = gaussian_pyramid(image.astype(float), count)
    return (*(fine - doubled(coarse, fine.shape) for fine, coarse in pairwise(levels)), levels[-1])


case("pyramid_down", opencv=lambda i: cv2.pyrDown(i.gray))
case("pyramid_up", opencv=lambda i: cv2.pyrUp(i.gray), padded=lambda i: doubled(i.gray, size(i.gray, 200)[::-1]))
case("gaussian_pyramid", opencv=lambda i: gaussian_pyramid(i.float, 5), tolerance=1e-6)
case("laplacian_pyramid", padded=lambda i: laplacian_pyramid(i.gray, 4), tolerance=1e-4)
case("collapse_pyramid", numpy=lambda i: i.gray, tolerance=1e-4)
case(
    "resize_nearest",
    opencv=lambda i: resized(i.gray, 60, cv2.INTER_NEAREST_EXACT),
    scipy=lambda i: zoomed(i.gray, size(i.gray, 60)[::-1], 0),
)
linear("resize_linear_down", "gray", 60)
linear("resize_linear_up", "gray", 130)
linear("resize_linear_rgb", "rgb", 60)
linear("resize_linear_half", "gray", 50)
# A 16-bit value leaves an f32 only 8 bits for its fraction.
linear("resize_linear_u16", "deep", 60, 0.51)
case("resize_cubic_up", opencv=lambda i: resized(i.gray, 130, cv2.INTER_CUBIC), tolerance=1)
case("resize_cubic_up_rgb", opencv=lambda i: resized(i.rgb, 130, cv2.INTER_CUBIC), tolerance=1)
case("resize_cubic_f32", opencv=lambda i: resized(i.float, 60, cv2.INTER_CUBIC), tolerance=1e-6)
case("resize_area", opencv=lambda i: resized(i.gray, 30, cv2.INTER_AREA))
# Bytes keep 6 bits of their fraction between the passes.
antialiased("resize_triangle_rgb", lambda i: filtered(i.rgb, 30, Image.Resampling.BILINEAR), 0.52)
antialiased("resize_lanczos_rgb", lambda i: filtered(i.rgb, 30, Image.Resampling.LANCZOS), 0.52)
antialiased("resize_lanczos_up", lambda i: filtered(i.gray, 130, Image.Resampling.LANCZOS), 0.52)
antialiased("resize_lanczos_f32", lambda i: filtered(i.float, 60, Image.Resampling.LANCZOS), 1e-6)
antialiased("resize_with_alpha", lambda i: filtered_with_alpha(np.dstack([i.rgb, i.other]), 30), ROUNDED)
case("resize_3d", scipy=lambda i: zoomed(i.volume, (60, 70, 50), 1), tolerance=1e-6)
case("warp_affine_nearest", opencv=lambda i: warped(i.gray, cv2.INTER_NEAREST))
case(
    "warp_affine_linear",
    opencv=lambda i: warped(i.gray, cv2.INTER_LINEAR),
    scipy=lambda i: np.rint(transformed(i.gray, TURN)),
)
case("warp_affine_cubic_f32", opencv=lambda i: warped(i.float, cv2.INTER_CUBIC), tolerance=1e-6)
case("warp_affine_3d", scipy=lambda i: transformed(i.volume, TURN_3D), tolerance=1e-6)
# A quotient in f32 is up to 3e-5 of a pixel from the true coordinate.
case(
    "warp_perspective",
    opencv=lambda i: cv2.warpPerspective(
        i.gray, TILT, size(i.gray, 100), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=CLAMP
    ),
    scipy=lambda i: tilted(i.gray),
    tolerance=0.505,
)
case("pad_constant", opencv=lambda i: cv2.copyMakeBorder(i.rgb, 140, 100, 16, 48, cv2.BORDER_CONSTANT, value=[114] * 3))
case("pad_mirror", opencv=lambda i: cv2.copyMakeBorder(i.gray, 7, 7, 7, 7, cv2.BORDER_REFLECT_101))
case("to_planar", opencv=lambda i: planar(i.rgb))
case("to_interleaved", opencv=lambda i: cv2.merge(list(derived(i).planar)))
case(
    "remap",
    opencv=lambda i: cv2.remap(i.gray, i.map_x, i.map_y, cv2.INTER_LINEAR, borderMode=CLAMP),
    scipy=lambda i: ndimage.map_coordinates(i.gray.astype(float), [i.map_y, i.map_x], order=1, mode="nearest"),
    tolerance=ROUNDED,
)
