"""The peers of src/cases/frequency.rs."""

import cv2
import numpy as np
from cases import Array, Inputs, case
from neighbourhood import CLAMP, ROUNDED, mask
from scipy import fft, ndimage, signal
from skimage import feature

WIDE = mask(63, 63)
# OpenCV correlates, so it gets the mirrored mask.
MIRRORED = WIDE[::-1, ::-1].copy()
SPECTRA: dict[int, Array] = {}


def parts(spectrum: Array) -> Array:
    return np.stack([spectrum.real, spectrum.imag], -1)


def spectrum(i: Inputs) -> Array:
    """It is joined only once, so that OpenCV is not timed for that."""
    if id(i) not in SPECTRA:
        SPECTRA[id(i)] = cv2.merge([i.float, i.map_x])
    return SPECTRA[id(i)]


def convolved(image: Array, weights: Array) -> Array:
    """The mask's sides are odd."""
    padded = np.pad(
        image.astype(float), [(side // 2,) * 2 for side in weights.shape], "edge"
    )
    return signal.fftconvolve(padded, weights.astype(float), "valid")


def template(image: Array, side: int) -> Array:
    return image[100 : 100 + side, 200 : 200 + side]


def opencv_scores(image: Array, side: int) -> Array:
    return cv2.matchTemplate(image, template(image, side), cv2.TM_CCOEFF_NORMED)


def matching(name: str, source: str, side: int) -> None:
    def exact(image: Array) -> Array:
        return feature.match_template(image, template(image, side))

    case(
        name,
        opencv=lambda i: opencv_scores(getattr(i, source), side),
        skimage=lambda i: exact(getattr(i, source).astype(float)),
        tolerance=1e-5,
    )


# The tolerances of the transforms in f32 are a few units in the last place of their largest frequency.
case(
    "fft_2d",
    opencv=lambda i: cv2.dft(i.float, flags=cv2.DFT_COMPLEX_OUTPUT),
    scipy=lambda i: parts(fft.fft2(i.float.astype(float))),
    tolerance=0.1,
)
case(
    "fft_rows_f64",
    scipy=lambda i: parts(fft.fft(i.float.astype(float))),
    tolerance=1e-12,
)
case(
    "fft_one_row",
    scipy=lambda i: parts(fft.fft(i.float[0].astype(float))),
    tolerance=2e-4,
)
case("fft_3d", scipy=lambda i: parts(fft.fftn(i.volume.astype(float))), tolerance=0.05)
case(
    "inverse_fft_2d",
    opencv=lambda i: cv2.idft(spectrum(i), flags=cv2.DFT_SCALE),
    scipy=lambda i: parts(fft.ifft2(i.float.astype(float) + 1j * i.map_x)),
    tolerance=2e-4,
)
case(
    "fft_convolve_63x63",
    opencv=lambda i: cv2.filter2D(i.gray, -1, MIRRORED, borderType=CLAMP),
    scipy=lambda i: convolved(i.gray, WIDE),
    tolerance=ROUNDED,
)
case(
    "fft_convolve_63x63_f32",
    opencv=lambda i: cv2.filter2D(i.float, -1, MIRRORED, borderType=CLAMP),
    scipy=lambda i: convolved(i.float, WIDE),
    tolerance=1e-6,
)
case(
    "fft_convolve_10x9x5",
    scipy=lambda i: ndimage.convolve(i.volume, mask(5, 9, 10), mode="wrap"),
    tolerance=1e-6,
)
case(
    "fft_convolve_3x601",
    scipy=lambda i: convolved(i.float, mask(601, 3)),
    tolerance=1e-6,
)
matching("match_template_64", "gray", 64)
matching("match_template_128", "gray", 128)
matching("match_template_64_f32", "float", 64)
case("match_template_64_rgb", opencv=lambda i: opencv_scores(i.rgb, 64), tolerance=1e-4)
