"""Opens hcv-io's tiled and streamed outputs in other readers, and checks every value.

Usage: outputs.py CONVERT, where CONVERT is the example, built with the feature `zarr`.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import imagecodecs
import nibabel
import numpy as np
import ome_zarr.io
import ome_zarr.reader
import pyvips
import tifffile

MICROMETRES = 0.25
# The first cases get tiles and pyramids. The others are large enough to be streamed.
TILED = [
    ("YX", (1301, 2103), "u1"),
    ("YX", (1025, 700), "i2"),
    ("YX", (600, 1100), "u4"),
    ("YX", (600, 1100), "f4"),
    ("YXS", (1301, 2103, 3), "u1"),
    ("YXS", (700, 520, 4), "u2"),
    ("ZYX", (35, 300, 1030), "u2"),
]
STREAMED = [
    ("YX", (1100, 33000), "u2", ["a.nii", "a.nii.gz", "a.png", "a.pgm", "a.tif"]),
    ("ZYX", (140, 500, 500), "i2", ["a.nii", "a.nii.gz", "a.tif", "a.zarr"]),
    ("ZYX", (9, 1500, 1400), "f4", ["a.nii", "a.nii.gz"]),
    ("YXS", (8300, 8200, 3), "u1", ["a.png", "a.ppm", "a.tif"]),
]


def source(folder: Path, axes: str, shape: tuple[int, ...], kind: str) -> np.ndarray:
    values = np.random.default_rng(1).integers(0, 250, shape, "u1").astype(kind)
    sizes = {f"PhysicalSize{axis}": MICROMETRES for axis in "XYZ"}
    tifffile.imwrite(
        folder / "in.ome.tif",
        values,
        photometric="rgb" if "S" in axes else "minisblack",
        metadata={"axes": axes, **sizes},
    )
    return values


def halved(values: np.ndarray, axes: str, pyramid: str) -> np.ndarray:
    result = values.astype("f8")
    for axis in (axes.index("Y"), axes.index("X")):
        first = np.arange(0, result.shape[axis], 2)
        second = first if pyramid == "nearest" else first + 1
        pair = [result.take(at, axis, mode="clip") for at in (first, second)]
        result = (pair[0] + pair[1]) / 2
    if values.dtype.kind != "f":
        result = np.floor(result + 0.5)
    return result.astype(values.dtype)


def by_libvips(path: Path, axes: str, level: int) -> np.ndarray:
    pages = tifffile.TiffFile(path).pages
    slices = [
        pyvips.Image.tiffload(str(path), page=page, subifd=level - 1, fail=True).numpy()
        for page in range(len(pages))
    ]
    return np.stack(slices) if "Z" in axes else slices[0]


def by_ome_zarr(path: Path, axes: str) -> list[np.ndarray]:
    node = next(ome_zarr.reader.Reader(ome_zarr.io.parse_url(path))())
    scale = node.metadata["coordinateTransformations"][0][0]["scale"]
    assert np.isclose(scale[-1], MICROMETRES), scale
    levels = [np.asarray(level) for level in node.data]
    return [np.moveaxis(level, 0, -1) for level in levels] if "S" in axes else levels


def readings(path: Path, axes: str) -> dict[str, list[np.ndarray]]:
    """The levels that each reader finds."""
    if path.suffix == ".zarr":
        return {"ome-zarr": by_ome_zarr(path, axes)}
    if path.suffix == ".tif":
        levels = [level.asarray() for level in tifffile.TiffFile(path).series[0].levels]
        others = [by_libvips(path, axes, level) for level in range(len(levels))]
        step = 1e3 / pyvips.Image.tiffload(str(path)).xres
        assert np.isclose(step, MICROMETRES), step
        return {"tifffile": levels, "libvips": others}
    if ".nii" in path.suffixes:
        image = nibabel.load(path)
        assert np.isclose(image.header.get_zooms()[0], MICROMETRES / 1e3)
        return {"nibabel": [np.asarray(image.dataobj).T.squeeze()]}
    if path.suffix == ".png":
        return {"libpng": [imagecodecs.png_decode(path.read_bytes())]}
    # libvips has no loader of PNM in every build.
    _, size, maximum, samples = path.read_bytes().split(b"\n", 3)
    width, height = map(int, size.split())
    values = np.frombuffer(samples, "u1" if int(maximum) < 256 else ">u2")
    return {"NumPy": [values.reshape(height, width, -1).squeeze()]}


def check(path: Path, values: np.ndarray, axes: str, flags: list[str]) -> None:
    command = [sys.argv[1], *flags, path.with_name("in.ome.tif"), path]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    pyramid = flags[0].removeprefix("--pyramid=") if flags else ""
    for reader, levels in readings(path, axes).items():
        assert (len(levels) > 1) == bool(pyramid), f"{reader}: {len(levels)} levels"
        expected = values
        for number, level in enumerate(levels):
            expected = halved(expected, axes, pyramid) if number else values
            assert np.array_equal(level, expected), f"{reader}: level {number} differs"
        print(path.name, values.shape, values.dtype, *flags, reader, len(levels))


def main() -> None:
    # The same names come back with other content.
    pyvips.cache_set_max(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for axes, shape, kind in TILED:
            values = source(folder, axes, shape, kind)
            for flags in (["--pyramid=mean"], ["--pyramid=nearest", "--ngff-0.4"]):
                check(folder / "a.tif", values, axes, flags)
                check(folder / "a.zarr", values, axes, flags)
        for axes, shape, kind, outputs in STREAMED:
            values = source(folder, axes, shape, kind)
            for output in outputs:
                check(folder / output, values, axes, [])


if __name__ == "__main__":
    main()
