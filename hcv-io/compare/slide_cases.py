"""Writes the small pyramids in tests/cases, with tifffile and with the `vips` command."""

import subprocess
import tempfile
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile

CASES = Path(__file__).parent.parent / "tests" / "cases"


def ramps(width: int, height: int) -> np.ndarray:
    """Red grows to the right and green downwards, so every level shows the same."""
    y, x = np.mgrid[:height, :width]
    channels = [
        40 + 160 * (x + 0.5) / width,
        40 + 160 * (y + 0.5) / height,
        np.full(x.shape, 90),
    ]
    return np.dstack(channels).round().astype(np.uint8)


def aperio() -> None:
    """The levels are unmarked, and their tiles are RGB with no marker that says so."""

    def tiles(image: np.ndarray) -> list[bytes]:
        padded = np.pad(
            image, [(0, -side % 32) for side in image.shape[:2]] + [(0, 0)], mode="edge"
        )
        corners = [
            (y, x)
            for y in range(0, padded.shape[0], 32)
            for x in range(0, padded.shape[1], 32)
        ]
        # Taken for YCbCr, the channels are stored as they are, under the usual numbers.
        options = {
            "level": 95,
            "colorspace": "YCbCr",
            "outcolorspace": "YCbCr",
            "subsampling": "444",
            "optimize": True,
        }
        streams = [
            bytes(
                imagecodecs.jpeg8_encode(
                    padded[y : y + 32, x : x + 32].copy(), **options
                )
            )
            for y, x in corners
        ]
        # The JFIF segment follows the start marker.
        return [stream[:2] + stream[20:] for stream in streams]

    with tifffile.TiffWriter(CASES / "aperio.svs") as file:

        def level(width: int, height: int, description: str) -> None:
            file.write(
                iter(tiles(ramps(width, height))),
                shape=(height, width, 3),
                dtype=np.uint8,
                tile=(32, 32),
                photometric="rgb",
                compression="jpeg",
                compressionargs={"outcolorspace": "rgb"},
                description=description,
                metadata=None,
            )

        def extra(width: int, height: int, description: str, kind: int) -> None:
            options = {
                "compression": "zlib",
                "description": description,
                "subfiletype": kind,
                "metadata": None,
            }
            file.write(np.zeros((height, width, 3), np.uint8), **options)

        level(
            90,
            50,
            "Aperio Image Library v12\n90x50 JPEG/RGB Q=95|AppMag = 20|MPP = 0.5",
        )
        extra(45, 25, "Aperio Image Library v12\n90x50 -> 45x25", 0)
        level(22, 12, "Aperio Image Library v12\n90x50 -> 22x12")
        extra(18, 10, "Aperio Image Library v12\nlabel 18x10", 1)
        extra(36, 20, "Aperio Image Library v12\nmacro 36x20", 9)


def vips() -> None:
    """The levels are marked pages, with shared tables and subsampled chroma."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "ramps.tif"
        tifffile.imwrite(source, ramps(90, 50), metadata=None)
        options = (
            "[tile,tile-width=32,tile-height=32,pyramid,compression=jpeg,Q=85,strip]"
        )
        subprocess.run(
            ["vips", "copy", source, f"{CASES / 'vips_pyramid.tif'}{options}"],
            check=True,
        )


def jpeg_2000() -> None:
    """Aperio's two codes, which say RGB and YCbCr."""
    rgb = ramps(40, 20)
    weights = np.array(
        [
            [0.299, 0.587, 0.114],
            [-0.168736, -0.331264, 0.5],
            [0.5, -0.418688, -0.081312],
        ]
    )
    ycbcr = (rgb @ weights.T + [0, 128, 128]).round().astype(np.uint8)
    for name, image, code in [("rgb", rgb, 33005), ("ycbcr", ycbcr, 33003)]:
        options = {
            "compression": code,
            "compressionargs": {"codecformat": "j2k", "mct": name == "rgb"},
        }
        tifffile.imwrite(
            CASES / f"jpeg_2000_{name}.tif",
            image,
            tile=(32, 32),
            photometric="rgb",
            **options,
        )


def ome() -> None:
    """Two channels of two slices, with levels in SubIFDs. A plane's value is 100 * level + 10 * channel + z."""
    metadata = {
        "axes": "CZYX",
        "PhysicalSizeX": 0.5,
        "PhysicalSizeY": 0.25,
        "PhysicalSizeZ": 2,
    }
    with tifffile.TiffWriter(
        CASES / "pyramid.ome.tif", bigtiff=True, byteorder=">"
    ) as file:
        for level, shape in enumerate([(21, 35), (11, 18), (6, 9)]):
            values = (
                100 * level
                + np.array([[0, 1], [10, 11]])[..., None, None]
                + np.zeros(shape)
            )
            options = (
                {"subfiletype": 1} if level else {"subifds": 2, "metadata": metadata}
            )
            file.write(
                values.astype(np.uint16),
                tile=(16, 32),
                compression="zlib",
                photometric="minisblack",
                **options,
            )


if __name__ == "__main__":
    aperio()
    vips()
    jpeg_2000()
    ome()
