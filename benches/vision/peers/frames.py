"""The peers of the YUV cases of src/cases/point.rs."""

import cv2
import numpy as np
from cases import Array, case
from derived import Frame, derived
from skimage import color

# The sums have 16 bits.
FIXED = 0.55


def with_whole_chroma(frame: Frame) -> Array:
    return np.dstack([frame.luma, frame.chroma.repeat(2, 0).repeat(2, 1)]).astype(float)


def limited_bt601(yuv: Array) -> Array:
    return (255 * color.ycbcr2rgb(yuv)).clip(0, 255)


def full_bt709(yuv: Array) -> Array:
    luma = np.array([0.2126, 0.7152, 0.0722])
    red, _, blue = np.eye(3) - luma
    to_yuv = np.stack([luma, blue / (2 * blue[2]), red / (2 * red[0])])
    return ((yuv - [0, 128, 128]) @ np.linalg.inv(to_yuv).T).clip(0, 255)


def block_means(planes: Array) -> Array:
    whole = np.pad(
        planes, [(0, planes.shape[0] % 2), (0, planes.shape[1] % 2), (0, 0)], "edge"
    )
    return (
        whole[::2, ::2] + whole[::2, 1::2] + whole[1::2, ::2] + whole[1::2, 1::2]
    ) / 4


def full_nv12(rgb: Array) -> tuple[Array, Array]:
    yuv = 255 * color.rgb2ypbpr(rgb) + [0, 128, 128]
    return yuv[..., 0], block_means(yuv[..., 1:]).clip(0, 255)


def limited_i420(rgb: Array) -> tuple[Array, Array]:
    yuv = color.rgb2ycbcr(rgb)
    return yuv[..., 0], np.moveaxis(block_means(yuv[..., 1:]), -1, 0)


def even(image: Array) -> Array:
    return image[: image.shape[0] & ~1, : image.shape[1] & ~1]


case(
    "nv12_to_rgb",
    opencv=lambda i: cv2.cvtColorTwoPlane(
        derived(i).frame.luma, derived(i).frame.chroma, cv2.COLOR_YUV2RGB_NV12
    ),
    skimage=lambda i: limited_bt601(with_whole_chroma(derived(i).frame)),
    tolerance=FIXED,
)
case(
    "nv12_to_rgb_bt709",
    numpy=lambda i: full_bt709(with_whole_chroma(derived(i).frame)),
    tolerance=FIXED,
)
case(
    "i420_to_rgb",
    opencv=lambda i: cv2.cvtColor(derived(i).frame.i420, cv2.COLOR_YUV2RGB_I420),
    skimage=lambda i: limited_bt601(with_whole_chroma(derived(i).frame)),
    tolerance=FIXED,
)
case("rgb_to_nv12", skimage=lambda i: full_nv12(i.rgb), tolerance=FIXED)
# OpenCV takes the chroma of each block's first pixel, and not of its mean.
case(
    "rgb_to_i420",
    opencv=lambda i: cv2.cvtColor(even(i.rgb), cv2.COLOR_RGB2YUV_I420),
    skimage=lambda i: limited_i420(even(i.rgb)),
    tolerance=FIXED,
)
