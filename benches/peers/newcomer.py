#!/usr/bin/env python3
"""Halide twins of the single kernels in benches/photo/src/kernels, on the CPU.

newcomer.py NAME PICTURE   needs halide, numpy and g++; prints JSON for each schedule

PICTURE holds the bytes of hcv's result, which every schedule must reproduce to rounding.
The libraries are kept in target/halide-newcomer.

Inputs and outputs are interleaved, as hcv's are. The twins have every advantage that a Halide user would take:
sizes and parameters are constants, integers are narrow, and sums that separate are written in two steps.
"""

from __future__ import annotations

import ctypes as C
import hashlib
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import halide as hl
import numpy as np
from harness import report
from photo import (
    CPU_SCHEDULERS,
    M_MMAP_MAX,
    M_TRIM_THRESHOLD,
    PATIENCE,
    c,
    func,
    isolated,
    mean,
    noise,
    photo,
    total,
    unit,
    wrap,
    x,
    y,
    z,
)

WIDTH, HEIGHT = SIZE = 3840, 2160
BY_HAND = "hand"
xi, yi, strip = hl.Var("xi"), hl.Var("yi"), hl.Var("strip")
# The output, and what schedules it by hand.
Program = tuple[hl.Func, Callable[[], object]]


def unrolled(f: hl.Func) -> hl.Func:
    """Computes a pixel's channels together, so that they share work and interleave in registers."""
    return f.reorder(c, x, y).unroll(c) if f.dimensions() == 3 else f


def in_strips(f: hl.Func, lanes: int, rows: int = 24) -> hl.Func:
    return unrolled(f).split(y, strip, yi, rows).parallel(strip).vectorize(x, lanes)


def plain(out: hl.Func, lanes: int) -> Program:
    return out, lambda: in_strips(out, lanes)


def clamped(image: hl.ImageParam) -> hl.Func:
    bounds = [(0, image.width()), (0, image.height())]
    return hl.BoundaryConditions.repeat_edge(image, bounds)


def to_byte(v: hl.Expr) -> hl.Expr:
    return hl.u8(hl.clamp(v + 0.5, 0, 255))


def lerp(a: hl.Expr, b: hl.Expr, t: hl.Expr) -> hl.Expr:
    return hl.f32(a) + (hl.f32(b) - hl.f32(a)) * t


def cell(position: hl.Expr) -> tuple[hl.Expr, hl.Expr]:
    return hl.i32(hl.floor(position)), position - hl.floor(position)


def alpha_blend(top: hl.ImageParam, bottom: hl.ImageParam) -> Program:
    alpha = top[x, y, 3]
    over = hl.u16(hl.select(c < 3, top[x, y, c], hl.u8(255))) * hl.u16(alpha)
    under = hl.u16(bottom[x, y, c]) * hl.u16(255 - alpha)
    out = func((x, y, c), hl.u8((over + under + 127) / 255))

    def schedule() -> None:
        out.reorder(c, x, y).parallel(y, 24).vectorize(c).vectorize(x, 8)

    return out, schedule


def rgb_to_hsv(image: hl.ImageParam) -> Program:
    r, g, b = (hl.f32(image[x, y, i]) for i in range(3))
    top = hl.max(r, g, b)
    delta = top - hl.min(r, g, b)
    rise = hl.select(top == r, g - b, top == g, b - r, r - g)
    start = hl.select(top == r, hl.f32(0), top == g, hl.f32(120), hl.f32(240))
    hue = start + 60 * rise / hl.max(delta, 1)
    hsv = [hl.select(hue < 0, hue + 360, hue), delta / hl.max(top, 1), top / 255]
    return plain(func((x, y, c), hl.mux(c, hsv)), 16)


def box_blur(image: hl.ImageParam) -> Program:
    rgb, taps = func((x, y, c), clamped(image)[x, y, c]), range(-2, 3)
    columns = func((x, y, c), total(hl.u16(rgb[x, y + d, c]) for d in taps))
    sums = total(columns[x + d, y, c] for d in taps)
    out = func((x, y, c), hl.u8((sums + 12) / 25))

    def schedule() -> None:
        in_strips(out, 32, 48)
        unrolled(rgb).store_at(out, strip).compute_at(out, yi).vectorize(x, 32)
        columns.compute_at(out, yi).vectorize(x, 32)

    return out, schedule


def sepia(image: hl.ImageParam) -> Program:
    matrix = (0.393, 0.769, 0.189), (0.349, 0.686, 0.168), (0.272, 0.534, 0.131)
    mixed = [
        to_byte(total(hl.f32(m) * image[x, y, i] for i, m in enumerate(row)))
        for row in matrix
    ]
    return plain(func((x, y, c), hl.mux(c, mixed)), 32)


def demosaic(image: hl.ImageParam) -> Program:
    def mean4(*sites: hl.Expr) -> hl.Expr:
        return hl.u8((total(hl.u16(site) for site in sites) + 2) / 4)

    def by_site(*sites: hl.Expr) -> hl.Expr:
        rows = (hl.select(x % 2 == 0, *pair) for pair in (sites[:2], sites[2:]))
        return hl.select(y % 2 == 0, *rows)

    raw = clamped(image)
    row, column = (raw[x - 1, y], raw[x + 1, y]), (raw[x, y - 1], raw[x, y + 1])
    here, cross = raw[x, y], mean4(*row, *column)
    corners = mean4(*(raw[x + i, y + j] for j in (-1, 1) for i in (-1, 1)))
    rgb = [
        by_site(here, mean(*row), mean(*column), corners),
        by_site(cross, here, here, cross),
        by_site(corners, mean(*column), mean(*row), here),
    ]
    out = func((x, y, c), hl.mux(c, rgb))

    def schedule() -> None:
        in_strips(out, 32, 48).unroll(yi, 2)
        raw.compute_at(out, strip).vectorize(raw.args()[0], 32)

    return out, schedule


def nv12_to_rgb(luma: hl.ImageParam, chroma: hl.ImageParam) -> Program:
    uv = func((x, y, c), chroma[x, y, c])
    u, v = (hl.i32(uv[x // 2, y // 2, i]) - 128 for i in range(2))
    gray = 298 * (hl.i32(luma[x, y]) - 16) + 128
    rgb = [gray + 409 * v, gray - 100 * u - 208 * v, gray + 516 * u]
    out = func((x, y, c), hl.u8_sat(hl.mux(c, rgb) >> 8))

    def schedule() -> None:
        in_strips(out, 32)
        unrolled(uv).compute_at(out, strip).vectorize(x, 32)

    return out, schedule


def transpose(image: hl.ImageParam) -> Program:
    block = func((x, y), image[x, y])
    turned = func((x, y), block[y, x])
    out = func((x, y), turned[x, y])

    def schedule() -> None:
        out.tile(x, y, xi, yi, 8, 8).vectorize(xi).unroll(yi)
        out.split(y, strip, y, 2).reorder(y, x, strip).parallel(strip)
        block.compute_at(out, y).vectorize(x).unroll(y)
        turned.compute_at(out, y).vectorize(x).unroll(y)

    return out, schedule


def rotate(image: hl.ImageParam) -> Program:
    out = func((x, y, c), image[y, WIDTH - 1 - x, c])
    return out, lambda: unrolled(out).tile(x, y, xi, yi, 64, 48).parallel(y)


def resize(image: hl.ImageParam) -> Program:
    rgb = func((x, y, c), hl.f32(clamped(image)[x, y, c]))
    i, fx = cell((hl.f32(x) + 0.5) * (hl.f32(image.width()) / WIDTH) - 0.5)
    j, fy = cell((hl.f32(y) + 0.5) * (hl.f32(image.height()) / HEIGHT) - 0.5)
    rows = func((x, y, c), lerp(rgb[i, y, c], rgb[i + 1, y, c], fx))
    out = func((x, y, c), to_byte(lerp(rows[x, j, c], rows[x, j + 1, c], fy)))

    def schedule() -> None:
        in_strips(out, 32)
        unrolled(rows).compute_at(out, strip).vectorize(x, 8)
        unrolled(rgb).compute_at(rows, y).vectorize(x, 16)

    return out, schedule


def lens_warp(image: hl.ImageParam, k1: float = -0.12, k2: float = 0.03) -> Program:
    gray, cx, cy = clamped(image), WIDTH // 2, HEIGHT // 2
    dx, dy = hl.f32(x - cx), hl.f32(y - cy)
    r2 = (dx * dx + dy * dy) / (cx * cx)
    scale = 1 + hl.f32(k1) * r2 + hl.f32(k2) * r2 * r2
    (i, fx), (j, fy) = cell(cx + dx * scale), cell(cy + dy * scale)
    rows = (lerp(gray[i, j + n], gray[i + 1, j + n], fx) for n in (0, 1))
    return plain(func((x, y), to_byte(lerp(*rows, fy))), 16)


def nearest_colour(image: hl.ImageParam) -> Program:
    palette = (noise(np.arange(16)[:, None], 1, np.arange(3)) % 256).tolist()
    least, best = hl.i32(2**31 - 1), hl.i32(0)
    for r, g, b in palette:
        gaps = (hl.i32(image[x, y, i]) - v for i, v in enumerate((r, g, b)))
        distance = total(gap * gap for gap in gaps)
        best = hl.select(distance < least, r | g << 8 | b << 16, best)
        least = hl.min(distance, least)
    packed = func((x, y), best)
    out = func((x, y, c), hl.u8(packed[x, y] >> hl.u32(8 * c)))

    def schedule() -> None:
        in_strips(out, 32)
        packed.compute_at(out, yi).vectorize(x, 16)

    return out, schedule


def disparity(left: hl.ImageParam, right: hl.ImageParam) -> Program:
    a, b, taps, d = clamped(left), clamped(right), range(-1, 2), hl.RDom([(0, 16)])
    gap = func((x, y, z), hl.u16(hl.absd(a[x, y], b[x - z, y])))
    columns = func((x, y, z), total(gap[x, y + n, z] for n in taps))
    # The disparity is in the low bits of the cost, so a minimum finds both.
    best = func((x, y), hl.u16(65535))
    cost = total(columns[x + n, y, d.x] for n in taps)
    best[x, y] = hl.min(best[x, y], cost * 16 + hl.u16(d.x))
    out = func((x, y), hl.u8(best[x, y] % 16))

    def schedule() -> None:
        in_strips(out, 32)
        best.compute_at(out, x).vectorize(x)
        best.update().vectorize(x).unroll(d.x)
        columns.compute_at(out, yi).vectorize(x, 32)
        for f in a, b:
            f.compute_at(out, strip).vectorize(f.args()[0], 32)

    return out, schedule


def srgb_gamma(image: hl.ImageParam) -> Program:
    """All channels are treated alike, so a row is one run of floats."""
    v = image[x, y]
    curve = hl.f32(1.055) * hl.pow(v, hl.f32(1 / 2.4)) - hl.f32(0.055)
    encoded = hl.select(v <= hl.f32(0.0031308), hl.f32(12.92) * v, curve)
    return plain(func((x, y), encoded), 16)


def colour_cube(image: hl.ImageParam, cube: hl.ImageParam) -> Program:
    positions = [hl.f32(image[x, y, i]) / 255 * 16 for i in range(3)]
    r, g, b = cells = [hl.clamp(hl.i32(p), 0, 15) for p in positions]
    fr, fg, fb = (p - i for p, i in zip(positions, cells))
    edges = [
        lerp(cube[r, g + m, b + n, c], cube[r + 1, g + m, b + n, c], fr)
        for n in (0, 1)
        for m in (0, 1)
    ]
    colour = lerp(lerp(*edges[:2], fg), lerp(*edges[2:], fg), fb)
    return plain(func((x, y, c), to_byte(colour * 255)), 16)


class Layout(NamedTuple):
    type: str
    size: tuple[int, ...] = SIZE
    channels: int = 1

    def extents(self) -> tuple[int, ...]:
        return (*self.size, self.channels) if self.channels > 1 else self.size

    def view(self, values: np.ndarray) -> np.ndarray:
        """Gives interleaved values the axes of a Halide buffer, in reverse."""
        pixels = values.reshape(*self.size[::-1], self.channels)
        return np.moveaxis(pixels, -1, 0) if self.channels > 1 else pixels[..., 0]

    def filled(self, value: Callable[..., np.ndarray]) -> np.ndarray:
        *position, channel = np.indices((*self.size[::-1], self.channels), sparse=True)
        return self.view(value(*position[::-1], channel).astype(self.type, order="C"))

    def promise(self, buffer: hl.OutputImageParam) -> None:
        stride = self.channels
        for axis, n in enumerate(self.size):
            buffer.dim(axis).set_bounds(0, n).set_stride(stride)
            stride *= n
        if self.channels > 1:
            buffer.dim(len(self.size)).set_bounds(0, self.channels).set_stride(1)


def byte(i: np.ndarray, j: np.ndarray, k: np.ndarray) -> np.ndarray:
    return photo(i, j, k) >> 8


def linear(i: np.ndarray, j: np.ndarray, _: np.ndarray) -> np.ndarray:
    return unit(i // 3, j, i % 3) ** 3


def cube_entry(
    r: np.ndarray, g: np.ndarray, b: np.ndarray, k: np.ndarray
) -> np.ndarray:
    return noise(r, g, 3 * b + k) % 256 / 255


class Twin(NamedTuple):
    algorithm: Callable[..., Program]
    inputs: list[tuple[Layout, Callable[..., np.ndarray]]]
    out: Layout
    tolerance: float = 0


GRAY, RGB, RGBA = (Layout("u1", SIZE, n) for n in (1, 3, 4))
FLOATS = Layout("f4", (3 * WIDTH, HEIGHT))
CHROMA, CUBE = Layout("u1", (WIDTH // 2, HEIGHT // 2), 2), Layout("f4", (17,) * 3, 3)
TWINS = {
    twin.algorithm.__name__: twin
    for twin in (
        Twin(
            alpha_blend, [(RGBA, byte), (RGBA, lambda i, j, k: byte(i, j, k + 4))], RGBA
        ),
        Twin(rgb_to_hsv, [(RGB, byte)], Layout("f4", SIZE, 3), 2e-3),
        Twin(box_blur, [(RGB, byte)], RGB),
        Twin(sepia, [(RGB, byte)], RGB, 1),
        Twin(demosaic, [(GRAY, lambda i, j, _: byte(i, j, i % 2 + j % 2))], RGB),
        Twin(nv12_to_rgb, [(GRAY, byte), (CHROMA, byte)], RGB),
        Twin(transpose, [(Layout("f4", SIZE[::-1]), unit)], Layout("f4")),
        Twin(rotate, [(Layout("u1", SIZE[::-1], 3), byte)], RGB),
        Twin(resize, [(Layout("u1", (2800, 1575), 3), byte)], RGB, 1),
        Twin(lens_warp, [(GRAY, byte)], GRAY, 1),
        Twin(nearest_colour, [(RGB, byte)], RGB),
        Twin(
            disparity,
            [(GRAY, byte), (GRAY, lambda i, j, k: byte(i + j // 135, j, k))],
            GRAY,
        ),
        Twin(srgb_gamma, [(FLOATS, linear)], FLOATS, 1e-5),
        Twin(colour_cube, [(RGB, byte), (CUBE, cube_entry)], RGB, 1),
    )
}


def compile_one(name: str, scheduler: str, cores: str, library: Path) -> None:
    twin, target, images = TWINS[name], hl.get_host_target(), []
    for layout, _ in twin.inputs:
        kind = {"u1": hl.UInt(8), "f4": hl.Float(32)}[layout.type]
        image = hl.ImageParam(kind, len(layout.extents()), f"image{len(images)}")
        image.set_estimates([(0, n) for n in layout.extents()])
        layout.promise(image)
        images.append(image)
    out, by_hand = twin.algorithm(*images)
    out.set_estimates([(0, n) for n in twin.out.extents()])
    twin.out.promise(out.output_buffer())
    for axis, n in zip(out.args(), twin.out.extents()):
        out.bound(axis, 0, n)
    pipeline = hl.Pipeline(out)
    signal.alarm(PATIENCE)
    if scheduler == BY_HAND:
        by_hand()
    else:
        plugin = f"lib*/libautoschedule_{scheduler.lower()}.*"
        hl.load_plugin(str(next(Path(hl.install_dir()).glob(plugin))))
        options = {"parallelism": cores, **CPU_SCHEDULERS[scheduler]}
        pipeline.apply_autoscheduler(target, hl.AutoschedulerParams(scheduler, options))
    signal.alarm(PATIENCE)
    with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
        code, linked = f"{scratch}/code.o", Path(scratch, library.name)
        pipeline.compile_to_object(code, images, library.stem, target)
        subprocess.run(["g++", "-shared", "-s", "-o", linked, code], check=True)
        linked.rename(library)


def build(name: str) -> dict[str, Path]:
    """Gives each schedule's library. They are kept until something they depend on changes."""
    script, cores = Path(__file__).resolve(), str(len(os.sched_getaffinity(0)))
    sources = script.read_text() + script.with_name("photo.py").read_text()
    key = f"{hl.get_host_target()} {cores} {version('halide')} {sources}"
    digest = hashlib.sha256(key.encode()).hexdigest()[:16]
    folder = script.parents[2] / "target" / "halide-newcomer" / digest
    folder.mkdir(parents=True, exist_ok=True)
    libraries = {s: folder / f"{name}__{s}.so" for s in (*CPU_SCHEDULERS, BY_HAND)}
    for scheduler, library in libraries.items():
        if not library.exists():
            isolated(
                f"{name} by {scheduler}", compile_one, name, scheduler, cores, library
            )
    return {s: library for s, library in libraries.items() if library.exists()}


def time_one(
    library: Path, name: str, scheduler: str, inputs: list[np.ndarray], picture: Path
) -> None:
    """The median of the last 9 of 15 runs."""
    twin, pipeline, times = TWINS[name], C.CDLL(str(library))[library.stem], []
    expected = twin.out.view(np.fromfile(picture, twin.out.type))
    out = np.zeros_like(expected)
    buffers = [wrap(a, False) for a in (*inputs, out)]
    for _ in range(15):
        start = time.perf_counter()
        status = pipeline(*buffers)
        times.append(time.perf_counter() - start)
        assert status == 0, f"{library.stem} returned {status}"
    error = (np.maximum(out, expected) - np.minimum(out, expected)).max()
    assert error <= twin.tolerance, f"{library.stem} differs from hcv by {error}"
    report(name, "Halide", scheduler, statistics.median(times[6:]))


def time_all(name: str, picture: Path) -> None:
    libraries = build(name)
    # Host memory is reused, which spares page faults.
    for option, value in ((M_MMAP_MAX, 0), (M_TRIM_THRESHOLD, -1)):
        C.CDLL(None).mallopt(option, value)
    inputs = [layout.filled(value) for layout, value in TWINS[name].inputs]
    for scheduler, library in libraries.items():
        isolated(
            f"{name} by {scheduler}",
            time_one,
            library,
            name,
            scheduler,
            inputs,
            picture,
        )


if __name__ == "__main__":
    match sys.argv[1:]:
        case [name, picture] if name in TWINS:
            time_all(name, Path(picture))
        case _:
            sys.exit(__doc__)
