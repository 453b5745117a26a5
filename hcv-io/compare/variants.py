"""Has the peers write simulated files in layouts that the public data lacks."""

import io
import itertools
from pathlib import Path
from typing import Any

import imagecodecs
import nibabel
import numpy as np
import pydicom
import tifffile
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate

from references import Array

Z, Y, X, C = np.ogrid[:3, :37, :45, :4]
WAVES: Array = 0.5 + 0.5 * np.sin(0.11 * X + 0.07 * Y * (C + 1) / 4 + Z + C)


def waves(kind: str, channels: int = 1, depth: int = 1) -> Array:
    low, high = (-100, 100) if kind[0] == "f" else (np.iinfo(kind).min, np.iinfo(kind).max * 0.99)
    return (low + WAVES[:depth, ..., :channels] * (high - low)).astype(kind).squeeze()


def write_tiffs(folder: Path) -> None:
    choices = itertools.product(["u1", "u2", "f4"], ["contig", "separate"], [None, (16, 16)], "<>", [None, "lzw"])
    for kind, planar, tile, order, compression in choices:
        name = f"rgb-{kind}-{planar}-{'tiles' if tile else 'strips'}-{'le' if order == '<' else 'be'}-{compression}.tif"
        values = waves(kind, 3) if planar == "contig" else np.moveaxis(waves(kind, 3), 2, 0)
        layout: dict[str, Any] = dict(planarconfig=planar, tile=tile, rowsperstrip=8, byteorder=order)
        tifffile.imwrite(folder / name, values, photometric="rgb", compression=compression, predictor=bool(compression), **layout)
    for kind in ["i1", "i2", "i4", "u4", "i8", "f2", "f8"]:
        tifffile.imwrite(folder / f"stack-{kind}.tif", waves(kind, 1, 3), photometric="minisblack", bigtiff=True)
    for code in range(2, 9):
        tifffile.imwrite(folder / f"orientation-{code}.tif", waves("u1"), compression="zlib", extratags=[(274, "H", 1, code)])
    hyperstack = waves("u2", 4, 3).transpose(0, 3, 1, 2).reshape(2, 3, 2, 37, 45)
    for flavour in ["imagej", "ome"]:
        tifffile.imwrite(folder / f"{flavour}.tif", hyperstack, metadata={"axes": "TZCYX"}, **{flavour: True})
    tifffile.imwrite(folder / "bands.tif", waves("u2", 4), photometric="minisblack", planarconfig="contig")
    tifffile.imwrite(folder / "white-is-zero.tif", waves("u1"), photometric="miniswhite")
    tifffile.imwrite(folder / "jpeg-tiles.tif", waves("u1", 3), compression="jpeg", tile=(16, 16))
    colour = Image.fromarray(waves("u1", 3))
    colour.save(folder / "jpeg-strips.tif", compression="jpeg")
    colour.convert("1").save(folder / "fax.tif", compression="group4")
    colour.convert("CMYK").save(folder / "cmyk.tif")
    for mode in ["LA", "RGBA", "P"]:
        colour.convert(mode).save(folder / f"{mode}.tif", compression="tiff_lzw")


def write_niftis(folder: Path) -> None:
    for index, (version, order) in enumerate(itertools.product([nibabel.Nifti1Image, nibabel.Nifti2Image], "<>")):
        turn = nibabel.eulerangles.euler2mat(0.3 + index, 2.9, -index) @ np.diag([0.5, 2, (-1) ** index * 3])
        header = version.header_class(endianness=order)
        image = version(waves("f4", 1, 3).T, None, header, dtype=["i2", "u1", "f8", "i4"][index])
        image.set_qform(nibabel.affines.from_matvec(turn, [4, -5, 6]), code=1)
        nibabel.save(image, folder / f"quaternion-{index}.nii.gz")


def dicom(values: Array, colours: str, bits: int) -> pydicom.Dataset:
    data = pydicom.Dataset()
    data.SOPClassUID = uid.SecondaryCaptureImageStorage
    data.set_pixel_data(values, colours, bits)
    return data


def write_dicoms(folder: Path) -> None:
    files: dict[str, pydicom.Dataset] = {}
    cases = [("MONOCHROME2", waves("i2", 1, 3) >> 4, 12), ("MONOCHROME1", waves("u1"), 8), ("RGB", waves("u1", 3, 2), 8)]
    for colours, values, bits in [*cases, ("YBR_FULL", waves("u1", 3), 8)]:
        for syntax in [uid.DeflatedExplicitVRLittleEndian, uid.RLELossless, uid.JPEG2000Lossless]:
            data = files[f"{colours}-{syntax.keyword}"] = dicom(values, colours, bits)
            if syntax.is_compressed:
                data.compress(syntax)
            data.file_meta.TransferSyntaxUID = syntax
    lossy = io.BytesIO()
    Image.fromarray(waves("u1", 3)).save(lossy, "JPEG", subsampling=1)
    signed = waves("i2")
    streams = [
        (uid.JPEGBaseline8Bit, dicom(waves("u1", 3), "RGB", 8), lossy.getvalue()),
        (uid.JPEGLosslessSV1, dicom(signed, "MONOCHROME2", 16), imagecodecs.ljpeg_encode(signed.view("u2"))),
        (uid.JPEGLSLossless, dicom(waves("u2"), "MONOCHROME2", 16), imagecodecs.jpegls_encode(waves("u2"))),
    ]
    for syntax, data, stream in streams:
        data.PixelData, data.file_meta.TransferSyntaxUID = encapsulate([stream]), syntax
        data["PixelData"].VR, files[syntax.keyword] = "OB", data
    files["JPEGBaseline8Bit"].PhotometricInterpretation = "YBR_FULL_422"
    planar = files["planar"] = dicom(waves("u2", 3, 2), "RGB", 16)
    planar.PixelData, planar.PlanarConfiguration = np.moveaxis(waves("u2", 3, 2), 3, 1).tobytes(), 1
    palette = files["palette"] = dicom(waves("u1"), "PALETTE COLOR", 8)
    for index, colour in enumerate(["Red", "Green", "Blue"]):
        palette.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [200, 10, 16])
        palette.add_new(f"{colour}PaletteColorLookupTableData", "OW", (np.arange(200, dtype="<u2") * 99 * (index + 1)).tobytes())
    for name, data in files.items():
        data.save_as(folder / f"{name}.dcm", enforce_file_format=True)


def write_all(folder: Path) -> None:
    for write in [write_tiffs, write_niftis, write_dicoms]:
        write(folder)
