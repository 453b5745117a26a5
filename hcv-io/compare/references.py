"""What Pillow, tifffile, nibabel, pydicom and FFmpeg read from a file, under the rules of docs/files.md."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import imagecodecs
import nibabel
import numpy as np
import pydicom
import tifffile
from numpy.typing import NDArray
from PIL import Image, ImageOps
from pydicom.pixels import apply_color_lut, apply_modality_lut

Array = NDArray[Any]


@dataclass
class Reference:
    peer: str
    pictures: list[Array]
    """Each by z, y, x and channel, of which axes of 1 may be left out."""
    tolerance: float = 0.0
    affine: Array | None = None


def by_pillow(path: Path) -> Reference:
    image = Image.open(path)
    if image.format == "PNG" and path.read_bytes()[24] == 16:
        return Reference("libpng", [imagecodecs.png_decode(path.read_bytes())])  # Pillow drops the low byte
    if image.format == "PPM" and image.mode == "RGB" and b"65535" in path.read_bytes()[:32]:
        samples = path.read_bytes()[-6 * image.width * image.height :]
        return Reference("NumPy", [np.frombuffer(samples, ">u2").reshape(image.height, image.width, 3)])
    if image.format == "PNG" and image.mode == "L" and "transparency" in image.info:
        return Reference("libpng", [imagecodecs.png_decode(path.read_bytes())])  # Pillow does not scale the key
    # Decoders may round the inverse transform and interpolate chroma differently.
    tolerance = 6 if image.format == "JPEG" or image.info.get("compression") == "jpeg" else 0
    mode = {"1": "L", "P": "RGB", "CMYK": "RGB", "YCbCr": "RGB"}.get(image.mode, image.mode)
    mode += "A" if "transparency" in image.info else ""
    return Reference("Pillow", [np.asarray(ImageOps.exif_transpose(image).convert(mode))], tolerance)


def by_tifffile(path: Path) -> Reference:
    with tifffile.TiffFile(path) as file:
        page, series = file.pages.first, file.series[0]
        is_plain = (page.photometric in (0, 1, 2) or file.is_imagej) and page.bitspersample >= 8 and page.compression != 7
        if not is_plain or page.tags.valueof(274, 1) != 1:
            return by_pillow(path)
        values, axes = series.asarray(), series.axes
        separate = "TC" + ("S" if page.photometric == 1 and page.extrasamples[:1] != (2,) else "")
    first = [axes.index(axis) for axis in separate if axis in axes]
    rest = sorted(set(range(len(axes))) - set(first), key=lambda index: axes[index] == "S")
    values = values.transpose(first + rest)
    return Reference("tifffile", list(values.reshape(-1, *values.shape[len(first) :])))


def by_nibabel(path: Path) -> Reference:
    image = nibabel.load(path)
    values = image.get_fdata()
    volumes = values.reshape(*values.shape[:3], -1, order="F").T
    return Reference("nibabel", list(volumes), 1e-7 * np.abs(values).max(), image.affine)


def dicom_values(data: pydicom.Dataset) -> Array:
    stored = data.pixel_array
    if data.PhotometricInterpretation == "PALETTE COLOR":
        return apply_color_lut(stored, data)
    return apply_modality_lut(stored, data)


def by_pydicom(path: Path) -> Reference:
    files = [pydicom.dcmread(file) for file in (path.iterdir() if path.is_dir() else [path])]
    affine = None
    if "ImagePositionPatient" in files[0]:
        across, down = np.array(files[0].ImageOrientationPatient, float).reshape(2, 3)
        normal = np.cross(across, down)
        files.sort(key=lambda data: float(normal @ np.array(data.ImagePositionPatient, float)))
        first, last = (np.array(data.ImagePositionPatient, float) for data in (files[0], files[-1]))
        depth = float(files[0].get("SpacingBetweenSlices", files[0].SliceThickness))
        step = (last - first) / (len(files) - 1) if len(files) > 1 else normal * depth
        rows, columns = map(float, files[0].PixelSpacing)
        affine = np.diag([-1, -1, 1]) @ np.column_stack([across * columns, down * rows, step, first])
    values = np.stack([dicom_values(data) for data in files])
    lossy = files[0].file_meta.TransferSyntaxUID == pydicom.uid.JPEGBaseline8Bit
    tolerance = 6 if lossy else 1 if "YBR_FULL" in files[0].PhotometricInterpretation else 1e-7 * np.abs(values).max()
    is_film = int(files[0].get("NumberOfFrames", 1)) > 1 and "SpacingBetweenSlices" not in files[0]
    return Reference("pydicom", list(values[0]) if is_film else [values], tolerance, affine)


def by_ffmpeg(path: Path) -> Reference:
    planes: list[Array] = []
    with av.open(path) as video:
        for frame in video.decode(video=0):
            kind = "<u2" if frame.format.components[0].bits > 8 else "u1"
            planes += [np.frombuffer(bytes(plane), kind).reshape(plane.height, -1)[:, : plane.width] for plane in frame.planes]
    return Reference("FFmpeg", planes)


def reference(path: Path) -> Reference:
    if path.suffix == ".y4m":
        return by_ffmpeg(path)
    if path.is_dir() or path.suffix == ".dcm":
        return by_pydicom(path)
    if ".nii" in path.name:
        return by_nibabel(path)
    return by_tifffile(path) if ".tif" in path.name else by_pillow(path)
