"""The peers of src/cases/vessels.rs."""

import numpy as np
from cases import Array, case
from skimage.filters import frangi

SIGMAS = (1, 2, 3)


def diffused(image: Array, spacing: tuple[float, ...]) -> Array:
    """None of the libraries has it."""
    image, time_step = image.astype(float), 0.4 / sum(side**-2 for side in spacing)
    for _ in range(5):
        slopes = [np.diff(image, axis=axis) / side for axis, side in enumerate(spacing)]
        for axis, slope in enumerate(slopes):
            flow = slope / (1 + (slope / 0.05) ** 2)
            image += time_step * np.diff(flow, axis=axis, prepend=0, append=0) / spacing[axis]
    return image


def lifted(image: Array) -> Array:
    """scikit-image raises negative eigenvalues to 1e-10, which in values from 0 to 1 makes tubes of a few saddles.

    The measure does not depend on the values' scale, so larger ones avoid that.
    """
    return image * 2**20 if image.max() <= 1 else image


case("diffusion_2d", numpy=lambda i: diffused(i.float, (1, 1)), tolerance=1e-6)
case("diffusion_3d", numpy=lambda i: diffused(i.volume, (2.5, 1, 0.7)), tolerance=1e-6)
# The measure jumps where two eigenvalues of opposite sign change places, so rounding moves single pixels this far.
case("frangi_2d", skimage=lambda i: frangi(i.float, SIGMAS), tolerance=1e-3)
case("frangi_3d", skimage=lambda i: frangi(lifted(i.volume), SIGMAS, black_ridges=False), tolerance=1e-2)
