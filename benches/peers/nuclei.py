"""Scores and times `nuclei` beside a scikit-image pipeline, on a labelled image and on altered copies of it."""

import argparse
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import tifffile
from numpy.typing import NDArray
from scipy import ndimage
from skimage import color, feature, filters, morphology, segmentation, transform

Pixels = NDArray[np.number]
ROUNDS = 5
RUNS = 3


def peer(image: Pixels, scale: float) -> Pixels:
    """Otsu and a watershed. The settings scored best of 24 on nuclei.tif, and follow the scale of a copy."""
    smooth = filters.gaussian(color.rgb2hed(image)[..., 0] if image.ndim == 3 else image, scale)
    mask = ndimage.binary_fill_holes(smooth > filters.threshold_otsu(smooth))
    mask = morphology.remove_small_objects(mask, max_size=round(30 * scale**2))
    distance = ndimage.distance_transform_edt(mask)
    rounded = ndimage.gaussian_filter(distance, scale)
    peaks = feature.peak_local_max(rounded, min_distance=round(5 * scale), exclude_border=False)
    markers = np.zeros(mask.shape, np.int32)
    markers[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    return segmentation.watershed(-distance, markers, mask=mask)


def f1_score(found: Pixels, truth: Pixels) -> float:
    """A nucleus is matched if its intersection over union with a true one exceeds 0.5, which only one can."""
    found, truth = (segmentation.relabel_sequential(labels)[0].astype(np.int64) for labels in (found, truth))
    rows, columns = found.max() + 1, truth.max() + 1
    shared = np.bincount((found * columns + truth).ravel(), minlength=rows * columns).reshape(rows, columns)
    union = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
    return float(2 * (2 * shared > union)[1:, 1:].sum() / (rows + columns - 2))


def drawn_as_histology(image: Pixels, random: np.random.Generator) -> Pixels:
    """Haematoxylin follows the image, over mottled eosin."""
    low, high = np.quantile(image, [0.1, 0.99])
    mottle = ndimage.gaussian_filter(random.normal(size=image.shape), 4)
    stains = [0.1 * np.clip((image - low) / (high - low), 0, 1), 0.02 * np.exp(0.5 * mottle / mottle.std()), 0 * mottle]
    return (255 * color.hed2rgb(np.dstack(stains))).round().astype(np.uint8)


def copies(image: Pixels, truth: Pixels) -> dict[str, tuple[Pixels, Pixels, float]]:
    """Each is an image, its labels and its scale."""
    spread, random = float(image.std()), np.random.default_rng(0)
    noise = random.normal(0, spread, image.shape)
    all_copies = {"as it is": (image, truth, 1.0)}
    for name, scale in [("a third the size", 1 / 3), ("half the size", 0.5), ("twice the size", 2.0), ("thrice the size", 3.0)]:
        resized = transform.rescale(image.astype(np.float32), scale)
        all_copies[name] = (resized, transform.rescale(truth, scale, order=0, anti_aliasing=False), scale)
    all_copies["noise added"] = ((image + noise).astype(np.float32), truth, 1.0)
    all_copies["uneven light"] = ((image + np.linspace(0, 3 * spread, image.shape[1])).astype(np.float32), truth, 1.0)
    all_copies["hot pixels"] = (np.where(random.random(image.shape) < 1e-4, 100.0 * image.max(), image), truth, 1.0)
    all_copies["black frame"] = (np.pad(image, 100), np.pad(truth, 100), 1.0)
    all_copies["drawn as H&E"] = (drawn_as_histology(image, random), truth, 1.0)
    for angle in (5, 30, 45):
        turned = ndimage.rotate(image, angle, order=1)
        all_copies[f"turned by {angle}°"] = (turned, ndimage.rotate(truth, angle, order=0), 1.0)
    all_copies["NaN pixels"] = (np.where(random.random(image.shape) < 0.02, np.nan, image + 1000.0), truth, 1.0)
    return all_copies


def ours(binary: Path, image: Pixels, *options: str) -> tuple[Pixels, str]:
    """The labels with default settings, and what the program printed."""
    with tempfile.TemporaryDirectory() as folder:
        source, labels = Path(folder, "image.tif"), Path(folder, "labels.tif")
        tifffile.imwrite(source, image)
        said = subprocess.check_output([binary, source, "-o", labels, *options], text=True)
        return tifffile.imread(labels), said


def peer_milliseconds(image: Pixels) -> float:
    start = time.perf_counter()
    peer(image, 1.0)
    return 1e3 * (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", type=Path, help="a grey TIFF file")
    parser.add_argument("truth", type=Path, help="its true labels")
    parser.add_argument("--binary", type=Path, default=Path("target/release/nuclei"))
    options = parser.parse_args()
    image, truth = tifffile.imread(options.image), tifffile.imread(options.truth)

    print(f"{'F1 at IoU 0.5':16}{'nuclei':>8}{'scikit-image':>14}")
    for name, (pixels, labels, scale) in copies(image, truth).items():
        scores = f1_score(ours(options.binary, pixels)[0], labels), f1_score(peer(np.nan_to_num(pixels, nan=np.nanmedian(pixels)), scale), labels)
        print(f"{name:16}{scores[0]:8.3f}{scores[1]:14.3f}")

    our_times: list[float] = []
    peer_times: list[float] = []
    for _ in range(ROUNDS):
        our_times.append(float(re.findall(r"([\d.]+) ms", ours(options.binary, image, "--time")[1])[0]))
        peer_times += [peer_milliseconds(image) for _ in range(RUNS)]
    our_time, peer_time = statistics.median(our_times), statistics.median(peer_times)
    print(f"{'milliseconds':16}{our_time:8.1f}{peer_time:14.1f}   {peer_time / our_time:.1f}x")


if __name__ == "__main__":
    main()
