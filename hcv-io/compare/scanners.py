"""Compares what hcv-io reads from scanners' DICOM folders with pydicom and with reference NIfTI files.

Each folder that holds images is saved as NIfTI, which SimpleITK must open. Every image that pydicom reads must be a
saved slice, with its values and its place. Every reference must be the pictures of one folder, in their order. The
exit status is 1 if anything differs.
"""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import SimpleITK
from pydicom.misc import is_dicom
from pydicom.pixels import apply_modality_lut
from references import Array

MILLIMETRES = 0.01
TO_RAS = np.diag([-1, -1, 1])
Volume = nibabel.Nifti1Image


def images_of(folder: Path) -> list[pydicom.Dataset]:
    files = [path for path in folder.iterdir() if path.is_file() and is_dicom(path)]
    return [data for data in map(pydicom.dcmread, files) if "PixelData" in data]


def values_of(volume: Volume) -> Array:
    """By x, y and z, and then by colour if there is any."""
    values = np.asarray(volume.dataobj)
    if values.dtype.names:
        return np.stack([values[name] for name in values.dtype.names], -1)
    return values


def are_close(ours: Array, theirs: Array) -> bool:
    return ours.shape == theirs.shape and np.allclose(ours, theirs, 1e-6, 0)


def corners(affine: Array, shape: tuple[int, ...]) -> Array:
    """The first voxel's place, and that of the last along each axis."""
    steps = np.diag(np.subtract(shape[:3], 1))
    return nibabel.affines.apply_affine(affine, [[0, 0, 0], *steps])


def corners_by_pydicom(data: pydicom.Dataset) -> Array:
    across, down = np.array(data.ImageOrientationPatient, float).reshape(2, 3)
    high, wide = np.array(data.PixelSpacing, float)
    steps = [
        0 * down,
        across * wide * (data.Columns - 1),
        down * high * (data.Rows - 1),
    ]
    return (np.array(data.ImagePositionPatient, float) + steps) @ TO_RAS


def has_every_image(volumes: list[Volume], images: list[pydicom.Dataset]) -> bool:
    slices: list[tuple[Array, Array]] = []
    for volume in volumes:
        values = values_of(volume)
        first = corners(volume.affine, values.shape)[:3]
        for z in range(values.shape[2]):
            slices.append((first + z * volume.affine[:3, 2], values[:, :, z]))
    for data in images:
        values = apply_modality_lut(data.pixel_array, data).swapaxes(0, 1)
        place = corners_by_pydicom(data) if "ImagePositionPatient" in data else None
        for index, (our_place, ours) in enumerate(slices):
            is_there = place is None or np.abs(our_place - place).max() < MILLIMETRES
            if is_there and are_close(ours, values):
                del slices[index]
                break
        else:
            return False
    return not slices


def is_reference(volumes: list[Volume], reference: Volume) -> bool:
    theirs = nibabel.as_closest_canonical(reference)
    if len(volumes) != np.prod(theirs.shape[3:]):
        return False
    ours = [nibabel.as_closest_canonical(volume) for volume in volumes]
    place = corners(theirs.affine, theirs.shape)
    for one in ours:
        if np.abs(corners(one.affine, one.shape) - place).max() > MILLIMETRES:
            return False
    values = np.stack([values_of(one) for one in ours], 3)
    return are_close(values.squeeze(), values_of(theirs).squeeze())


def compare(
    convert: Path, folder: Path, references: list[Path], out: Path
) -> tuple[str, str]:
    """A verdict and its detail. It removes the references that the folder matches."""
    run = subprocess.run(
        [convert, folder, out / "saved.nii"],
        capture_output=True,
        text=True,
        check=False,
    )
    if run.returncode:
        return "refused", run.stderr.strip()
    paths = sorted(out.iterdir())
    volumes = [nibabel.load(path) for path in paths]
    for path, volume in zip(paths, volumes):
        spacing = SimpleITK.ReadImage(path).GetSpacing()
        if not np.isclose(np.prod(spacing), abs(np.linalg.det(volume.affine))):
            return "WRONG", "its voxels have another volume in SimpleITK"

    matched = [path for path in references if is_reference(volumes, nibabel.load(path))]
    references[:] = [path for path in references if path not in matched]
    peers = [str(path) for path in matched]
    images = images_of(folder)
    # pydicom leaves a mosaic as it is, so only a reference can vouch for one.
    if not {"MOSAIC", "VFRAME"} & set(images[0].ImageType):
        if not has_every_image(volumes, images):
            return "WRONG", "differs from pydicom"
        peers.append("pydicom")
    found = f"{len(images)} files give {len(volumes)} of {volumes[0].shape}"
    return (
        ("right", f"{found}, as {', '.join(peers)}")
        if peers
        else ("WRONG", f"{found}, as no reference")
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("convert", type=Path, help="the built example")
    parser.add_argument(
        "data", type=Path, help="has a folder of single-frame files for each series"
    )
    parser.add_argument(
        "references", type=Path, nargs="*", help="NIfTI files of those series"
    )
    options = parser.parse_args()
    SimpleITK.ProcessObject.SetGlobalWarningDisplay(False)
    verdicts: Counter[str] = Counter()
    for folder in sorted(options.data.rglob("*")):
        if folder.is_dir() and images_of(folder):
            with tempfile.TemporaryDirectory() as out:
                verdict, detail = compare(
                    options.convert.resolve(), folder, options.references, Path(out)
                )
            verdicts[verdict] += 1
            print(f"{verdict:8}{folder.relative_to(options.data)}: {detail}")
    for path in options.references:
        print(f"WRONG   no folder matches {path}")
    print(dict(verdicts))
    return 1 if verdicts["WRONG"] or options.references else 0


if __name__ == "__main__":
    sys.exit(main())
