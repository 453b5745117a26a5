#!/usr/bin/env python3
"""Halide twins of the single kernels in benches/photo/src/kernels.

newcomer.py build TARGET CORES FOLDER [NAME...]   needs halide and g++
newcomer.py time FOLDER NAME PICTURE INPUT...     needs numpy; prints JSON for each schedule
newcomer.py host NAME PICTURE INPUT...            both, for this CPU, in target/halide-newcomer

The files hold the bytes of hcv's result, which every schedule must reproduce to rounding, and of its inputs.
On a GPU, images have twice the width and the height.

Inputs and outputs are interleaved, as hcv's are. The twins have every advantage that a Halide user would take:
sizes and parameters are constants, integers are narrow, and sums that separate are written in two steps.
"""

from __future__ import annotations

import contextlib
import ctypes as C
import hashlib
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness import report
from photo import (
    CPU_SCHEDULERS,
    GPU_SCHEDULERS,
    M_MMAP_MAX,
    M_TRIM_THRESHOLD,
    PATIENCE,
    func,
    isolated,
    noise,
    total,
    wrap,
)

with contextlib.suppress(ModuleNotFoundError):  # timing does without it
    import halide as hl
    from photo import c, mean, x, y, z

    xi, yi, strip = hl.Var("xi"), hl.Var("yi"), hl.Var("strip")
    # The output, and what schedules it by hand for a CPU.
    Program = tuple[hl.Func, Callable[[], object]]

WIDTH, HEIGHT = SIZE = 3840, 2160
SMALL = 2800, 1575
GPU_SCALE = 2
BY_HAND = "hand"
# The pixels of one thread, and the threads of one block.
GPU_TILES = {
    "hand_1x1": ((1, 1), (32, 8)),
    "hand_1x4": ((1, 4), (16, 8)),
    "hand_4x1": ((4, 1), (32, 4)),
    "hand_4x4": ((4, 4), (8, 16)),
}


def unrolled(f: hl.Func) -> hl.Func:
    """Computes a pixel's channels together, so that they share work and interleave in registers."""
    return f.reorder(c, x, y).unroll(c) if f.dimensions() == 3 else f


def in_strips(f: hl.Func, lanes: int, rows: int = 24) -> hl.Func:
    return unrolled(f).split(y, strip, yi, rows).parallel(strip).vectorize(x, lanes)


def plain(out: hl.Func, lanes: int) -> Program:
    return out, lambda: in_strips(out, lanes)


def in_gpu_tiles(f: hl.Func, pixels: tuple[int, int], threads: tuple[int, int]) -> None:
    u, v = hl.Var("u"), hl.Var("v")
    unrolled(f).tile(x, y, u, v, *pixels).unroll(u).unroll(v)
    f.gpu_tile(x, y, xi, yi, *threads)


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


def rotate(image: hl.ImageParam, size: tuple[int, int]) -> Program:
    out = func((x, y, c), image[y, size[0] - 1 - x, c])
    return out, lambda: unrolled(out).tile(x, y, xi, yi, 64, 48).parallel(y)


def resize(image: hl.ImageParam) -> Program:
    rgb = func((x, y, c), hl.f32(clamped(image)[x, y, c]))
    i, fx = cell((hl.f32(x) + 0.5) * (hl.f32(SMALL[0]) / WIDTH) - 0.5)
    j, fy = cell((hl.f32(y) + 0.5) * (hl.f32(SMALL[1]) / HEIGHT) - 0.5)
    rows = func((x, y, c), lerp(rgb[i, y, c], rgb[i + 1, y, c], fx))
    out = func((x, y, c), to_byte(lerp(rows[x, j, c], rows[x, j + 1, c], fy)))

    def schedule() -> None:
        in_strips(out, 32)
        unrolled(rows).compute_at(out, strip).vectorize(x, 8)
        unrolled(rgb).compute_at(rows, y).vectorize(x, 16)

    return out, schedule


def lens_warp(
    image: hl.ImageParam, size: tuple[int, int], k1: float = -0.12, k2: float = 0.03
) -> Program:
    gray, cx, cy = clamped(image), size[0] // 2, size[1] // 2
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

    def scaled(self, scale: int) -> Layout:
        """A volume is a lookup table, and keeps its size."""
        is_image = len(self.size) == 2
        return (
            self._replace(size=tuple(scale * n for n in self.size))
            if is_image
            else self
        )

    def read(self, path: str) -> np.ndarray:
        return self.view(np.fromfile(path, self.type))

    def promise(self, buffer: hl.OutputImageParam) -> None:
        stride = self.channels
        for axis, n in enumerate(self.size):
            buffer.dim(axis).set_bounds(0, n).set_stride(stride)
            stride *= n
        if self.channels > 1:
            buffer.dim(len(self.size)).set_bounds(0, self.channels).set_stride(1)


class Twin(NamedTuple):
    algorithm: Callable[..., Program]
    inputs: list[Layout]
    out: Layout
    tolerance: float = 0
    takes_size: bool = False

    def on(self, is_gpu: bool) -> Twin:
        scale = GPU_SCALE if is_gpu else 1
        inputs = [layout.scaled(scale) for layout in self.inputs]
        return self._replace(inputs=inputs, out=self.out.scaled(scale))


GRAY, RGB, RGBA = (Layout("u1", SIZE, n) for n in (1, 3, 4))
FLOATS = Layout("f4", (3 * WIDTH, HEIGHT))
CHROMA, CUBE = Layout("u1", (WIDTH // 2, HEIGHT // 2), 2), Layout("f4", (17,) * 3, 3)
TWINS = {
    twin.algorithm.__name__: twin
    for twin in (
        Twin(alpha_blend, [RGBA, RGBA], RGBA),
        Twin(rgb_to_hsv, [RGB], Layout("f4", SIZE, 3), 2e-3),
        Twin(box_blur, [RGB], RGB),
        Twin(sepia, [RGB], RGB, 1),
        Twin(demosaic, [GRAY], RGB),
        Twin(nv12_to_rgb, [GRAY, CHROMA], RGB),
        Twin(transpose, [Layout("f4", SIZE[::-1])], Layout("f4")),
        Twin(rotate, [Layout("u1", SIZE[::-1], 3)], RGB, takes_size=True),
        Twin(resize, [Layout("u1", SMALL, 3)], RGB, 1),
        Twin(lens_warp, [GRAY], GRAY, 1, takes_size=True),
        Twin(nearest_colour, [RGB], RGB),
        Twin(disparity, [GRAY, GRAY], GRAY),
        Twin(srgb_gamma, [FLOATS], FLOATS, 1e-5),
        Twin(colour_cube, [RGB, CUBE], RGB, 1),
    )
}
CPU_SCHEDULES, GPU_SCHEDULES = (*CPU_SCHEDULERS, BY_HAND), (*GPU_SCHEDULERS, *GPU_TILES)


def compile_one(
    name: str, scheduler: str, target: hl.Target, cores: str, library: Path
) -> None:
    twin, images = TWINS[name].on(target.has_gpu_feature()), []
    for layout in twin.inputs:
        kind = {"u1": hl.UInt(8), "f4": hl.Float(32)}[layout.type]
        image = hl.ImageParam(kind, len(layout.extents()), f"image{len(images)}")
        image.set_estimates([(0, n) for n in layout.extents()])
        layout.promise(image)
        images.append(image)
    sizes = [twin.out.size] if twin.takes_size else []
    out, by_hand = twin.algorithm(*images, *sizes)
    out.set_estimates([(0, n) for n in twin.out.extents()])
    twin.out.promise(out.output_buffer())
    for axis, n in zip(out.args(), twin.out.extents()):
        out.bound(axis, 0, n)
    pipeline = hl.Pipeline(out)
    signal.alarm(PATIENCE)
    if scheduler == BY_HAND:
        by_hand()
    elif scheduler in GPU_TILES:
        in_gpu_tiles(out, *GPU_TILES[scheduler])
    else:
        plugin = f"lib*/libautoschedule_{scheduler.lower()}.*"
        hl.load_plugin(str(next(Path(hl.install_dir()).glob(plugin))))
        options = {"parallelism": cores, **(CPU_SCHEDULERS | GPU_SCHEDULERS)[scheduler]}
        pipeline.apply_autoscheduler(target, hl.AutoschedulerParams(scheduler, options))
    signal.alarm(PATIENCE)
    with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
        code, linked = f"{scratch}/code.o", Path(scratch, library.name)
        pipeline.compile_to_object(code, images, library.stem, target)
        subprocess.run(["g++", "-shared", "-s", "-o", linked, code], check=True)
        linked.rename(library)


def build(target: hl.Target, cores: str, folder: Path, names: Iterable[str]) -> None:
    """Makes one library for each schedule that the folder lacks."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        for scheduler in GPU_SCHEDULES if target.has_gpu_feature() else CPU_SCHEDULES:
            library = folder / f"{name}__{scheduler}.so"
            if not library.exists():
                job = compile_one, name, scheduler, target, cores, library
                isolated(f"{name} by {scheduler}", *job)


def build_for_host(name: str) -> Path:
    """The libraries are kept until something they depend on changes."""
    script, cores = Path(__file__).resolve(), str(len(os.sched_getaffinity(0)))
    sources = script.read_text() + script.with_name("photo.py").read_text()
    key = f"{hl.get_host_target()} {cores} {version('halide')} {sources}"
    digest = hashlib.sha256(key.encode()).hexdigest()[:16]
    folder = script.parents[2] / "target" / "halide-newcomer" / digest
    build(hl.get_host_target(), cores, folder, [name])
    return folder


def time_one(
    library: Path,
    name: str,
    scheduler: str,
    inputs: list[np.ndarray],
    expected: np.ndarray,
) -> None:
    """The median of the last 9 of 15 runs. The first run leaves the inputs on the device."""
    lib, out, times = C.CDLL(str(library)), np.zeros_like(expected), []
    pipeline = lib[library.stem]
    sources, result = [wrap(a, True) for a in inputs], wrap(out, False)
    lib.halide_reuse_device_allocations(None, True)
    for _ in range(15):
        start = time.perf_counter()
        status = pipeline(*sources, result) or (
            result[0].device and lib.halide_device_sync(None, result)
        )
        times.append(time.perf_counter() - start)
        assert status == 0, f"{library.stem} returned {status}"
    lib.halide_copy_to_host(None, result)
    error = (np.maximum(out, expected) - np.minimum(out, expected)).max()
    tolerance = TWINS[name].tolerance
    assert error <= tolerance, f"{library.stem} differs from hcv by {error}"
    report(name, "Halide", scheduler, statistics.median(times[6:]))


def time_all(folder: Path, name: str, picture: str, files: list[str]) -> None:
    # Host memory is reused, which spares page faults.
    for option, value in ((M_MMAP_MAX, 0), (M_TRIM_THRESHOLD, -1)):
        C.CDLL(None).mallopt(option, value)
    paths = {
        s: folder.resolve() / f"{name}__{s}.so" for s in CPU_SCHEDULES + GPU_SCHEDULES
    }
    libraries = {s: library for s, library in paths.items() if library.exists()}
    twin = TWINS[name].on(any(s in GPU_SCHEDULES for s in libraries))
    inputs = [
        layout.read(file) for layout, file in zip(twin.inputs, files, strict=True)
    ]
    expected = twin.out.read(picture)
    for scheduler, library in libraries.items():
        job = time_one, library, name, scheduler, inputs, expected
        isolated(f"{name} by {scheduler}", *job)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["build", target, cores, folder, *names] if set(names) <= set(TWINS):
            build(hl.Target(target), cores, Path(folder), names or TWINS)
        case ["time", folder, name, picture, *files] if name in TWINS:
            time_all(Path(folder), name, picture, files)
        case ["host", name, picture, *files] if name in TWINS:
            time_all(build_for_host(name), name, picture, files)
        case _:
            sys.exit(__doc__)
