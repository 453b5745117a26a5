"""Compares the values, the axes and the spacing of every TIFF file in a folder with what tifffile reads.

The exit status is 1 if anything is wrong.
"""

import argparse
import logging
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile
from numpy.typing import NDArray

Array = NDArray[Any]
Steps = list[float | None]

LINE = re.compile(
    r"(.+): \S+, series (\d+), time (\d+), channel (\d+)(?:, spacing (.+))?"
)
MILLIMETRES = {
    "nm": 1e-6,
    **dict.fromkeys(["um", "µm", "\\u00B5m", "micron", "micrometer"], 1e-3),
    **dict.fromkeys(["mm", "millimeter"], 1.0),
}
# Decoders may round the inverse transform and interpolate chroma differently.
JPEG_LEVELS = 6


@dataclass
class Picture:
    index: tuple[int, ...]
    """The series, the time and the channel."""
    values: Array
    """By z, y, x and colour."""
    steps: Steps | None
    """Millimetres along x, y and z, as far as the file says."""


def tagged_steps(
    page: tifffile.TiffPage, unit: float | None, z: float | None
) -> Steps | None:
    if unit is None or "XResolution" not in page.tags or not all(page.resolution):
        return None
    return [
        unit / page.resolution[0],
        unit / page.resolution[1],
        None if z is None else z * unit,
    ]


def stated_steps(file: tifffile.TiffFile, number: int) -> Steps | None:
    page = file.pages.first
    if file.is_ome:
        pixels = (
            ElementTree.fromstring(file.ome_metadata)
            .findall(".//{*}Pixels")[number]
            .attrib
        )
        sizes = [
            (
                pixels.get(f"PhysicalSize{axis}"),
                pixels.get(f"PhysicalSize{axis}Unit", "um"),
            )
            for axis in "XYZ"
        ]
        steps = [
            None if size is None else float(size) * MILLIMETRES[unit]
            for size, unit in sizes
        ]
        return steps if steps[0] else None
    imagej = file.imagej_metadata or {}
    if "unit" in imagej:
        z = imagej.get("spacing", 1.0 if imagej.get("slices", 1) > 1 else None)
        return tagged_steps(page, MILLIMETRES.get(imagej["unit"]), z)
    return tagged_steps(
        page, 10.0 if page.resolutionunit == tifffile.RESUNIT.CENTIMETER else None, None
    )


def upright(values: Array, orientation: int) -> Array:
    """tifffile leaves a page as it is stored. The last axes are y, x and colour."""
    if orientation in (2, 3, 7, 8):
        values = np.flip(values, -2)
    if orientation in (3, 4, 6, 7):
        values = np.flip(values, -3)
    return values.swapaxes(-3, -2) if orientation >= 5 else values


def by_position_time_channel(
    series: tifffile.TiffPageSeries, applies_palette: bool
) -> Array:
    """The axes are position, time, channel, z, y, x and colour."""
    page, values, axes = (
        series.keyframe,
        series.asarray(),
        series.axes.replace("I", "Z").replace("Q", "Z"),
    )
    if page.photometric == tifffile.PHOTOMETRIC.PALETTE and applies_palette:
        table = page.colormap.T
        values, axes = (table >> 8 if table.max() > 255 else table)[values], axes + "S"
    elif page.bitspersample == 1:
        values = (values ^ (page.photometric == tifffile.PHOTOMETRIC.MINISWHITE)) * 255
    elif page.samplesperpixel != (1 if page.photometric < 2 else 3) + (
        page.extrasamples[:1] in [(1,), (2,)]
    ):
        axes = axes.replace("S", "C")
    return upright(
        tifffile.transpose_axes(values, axes, "RTCZYXS"),
        page.tags.valueof("Orientation", 1),
    )


def opened(path: Path) -> tifffile.TiffFile:
    """tifffile follows no pointer to a set's XML, and does not find the planes of a file that was renamed."""
    with tifffile.TiffFile(path) as file:
        xml = file.ome_metadata
    if xml is None:
        return tifffile.TiffFile(path)
    root = ElementTree.fromstring(xml)
    if (pointer := root.find("{*}BinaryOnly")) is not None:
        source = path.with_name(pointer.attrib["MetadataFile"])
        return (
            tifffile.TiffFile(path, omexml=source.read_text())
            if source.suffix == ".ome"
            else opened(source)
        )
    if (
        len({reference.get("FileName") for reference in root.findall(".//{*}UUID")})
        == 1
    ):
        xml = re.sub(r"<UUID.*?</UUID>", "", xml, flags=re.DOTALL)
    return tifffile.TiffFile(path, omexml=xml, is_mmstack=False)


def expected(path: Path) -> list[Picture]:
    pictures: list[Picture] = []
    with opened(path) as file:
        first = 0
        for number, series in enumerate(file.series):
            # tifffile takes a smaller page for a level of a pyramid, even if it is not marked as one.
            for level in [
                level for level in series.levels if not level.keyframe.is_reduced
            ]:
                values = by_position_time_channel(
                    level, not (file.is_imagej or file.is_ome)
                )
                for position, time, channel in np.ndindex(values.shape[:3]):
                    index = (first + position, time, channel)
                    pictures.append(
                        Picture(
                            index,
                            values[position, time, channel],
                            stated_steps(file, number),
                        )
                    )
                first += len(values)
    return pictures


def parsed(line: str) -> Picture:
    match = LINE.fullmatch(line)
    if match is None:
        raise ValueError(f"convert printed {line!r}")
    name, *index, spacing = match.groups()
    with tifffile.TiffFile(name) as file:
        values = np.stack([np.atleast_3d(page.asarray()) for page in file.pages])
    return Picture(
        tuple(map(int, index)),
        values,
        [float(step) for step in spacing.split()] if spacing else None,
    )


def compare(convert: Path, path: Path, out: Path) -> tuple[str, str]:
    """A verdict and its detail."""
    run = subprocess.run(
        [convert, path, out / "values.tif"], capture_output=True, text=True, check=False
    )
    if run.returncode:
        return "refused", run.stderr.strip().split(f"{path}: ")[-1]
    found, wanted = [parsed(line) for line in run.stdout.splitlines()], expected(path)
    ours, theirs = (
        [(picture.index, picture.values.shape) for picture in side]
        for side in (found, wanted)
    )
    if ours != theirs:
        return (
            "WRONG",
            f"has {len(ours)} pictures up to {ours[-1]}, and not {len(theirs)} up to {theirs[-1]}",
        )
    with tifffile.TiffFile(path) as file:
        tolerance = (
            JPEG_LEVELS
            if file.pages.first.compression == tifffile.COMPRESSION.JPEG
            else 0
        )
    verdict = "exact", f"{len(found)} of {found[0].values.shape}"
    for one, other in zip(found, wanted, strict=True):
        difference = np.abs(one.values.astype(float) - other.values).max()
        if not difference <= tolerance:
            return "WRONG", f"{one.index} differs by {difference:.3g}"
        if difference:
            verdict = "close", f"within {difference:.3g}"
        if one.steps is None:
            if other.steps is not None:
                verdict = "no spacing", f"the tags give {other.steps}"
            continue
        x, y, z = other.steps or [None] * 3
        steps = [x, y, x if z is None and len(one.values) == 1 else z]
        if None in steps or not np.allclose(
            one.steps, np.array(steps), rtol=1e-9, atol=0
        ):
            return "WRONG", f"has the spacing {one.steps}, and not {other.steps}"
    return verdict


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("convert", type=Path, help="the built example")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    verdicts: Counter[str] = Counter()
    for path in sorted(options.folder.rglob("*")):
        if path.suffix.lower() in {".tif", ".tiff", ".stk"}:
            with tempfile.TemporaryDirectory() as out:
                verdict, detail = compare(options.convert.resolve(), path, Path(out))
            verdicts[verdict] += 1
            print(
                f"{verdict:11}{path.relative_to(options.folder)}: {detail}", flush=True
            )
    print(dict(verdicts))
    return 1 if verdicts["WRONG"] else 0


if __name__ == "__main__":
    sys.exit(main())
