#!/usr/bin/env python3
"""Halide twins of six photo pipelines, scheduled by Halide's autoschedulers.

photo.py build TARGET CORES FOLDER [NAME...]   needs halide and g++
photo.py time FOLDER [NAME...]                 needs numpy; prints JSON for each schedule
photo.py host [NAME...]                        both, for this CPU, in target/halide-photo

A build makes one library for each schedule that FOLDER lacks.

Data is planar and only the inputs are clamped. hcv clamps every stage, so the two differ near the edges.
"""

from __future__ import annotations

import contextlib
import ctypes as C
import hashlib
import multiprocessing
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

with contextlib.suppress(ModuleNotFoundError):  # timing does without it
    import halide as hl

    x, y, z, c, dx, dy = (hl.Var(n) for n in ["x", "y", "z", "c", "dx", "dy"])
    mean = hl.rounding_halving_add

CPU_SCHEDULERS = {"Adams2019": {"beam_size": "4"}, "Mullapudi2016": {}}
GPU_SCHEDULERS = {"Anderson2021": {"beam_size": "8", "num_passes": "2"}, "Li2018": {}}
PATIENCE = 120  # seconds for a search, and as many for compiling its result
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from malloc.h


def func(args: Iterable[hl.Var], value: hl.Expr) -> hl.Func:
    f = hl.Func()
    f[tuple(args)] = value
    return f


def total(terms: Iterable[hl.Expr]) -> hl.Expr:
    first, *rest = terms
    return sum(rest, first)


def local_laplacian(
    image: hl.ImageParam, depth: int = 8, levels: int = 8, alpha: float = 1 / 7
) -> hl.Func:
    def taps(a: hl.Expr, b: hl.Expr, p: hl.Expr, q: hl.Expr) -> hl.Expr:
        return (a + 3 * (b + p) + q) / 8

    def down(f: hl.Func) -> hl.Func:
        k = f.args()[2:]
        f = func((x, y, *k), taps(*(f[x, 2 * y + d, *k] for d in range(-1, 3))))
        return func((x, y, *k), taps(*(f[2 * x + d, y, *k] for d in range(-1, 3))))

    def up(f: hl.Func) -> hl.Func:
        k = f.args()[2:]
        f = func(
            (x, y, *k),
            hl.lerp(
                f[(x + 1) // 2, y, *k],
                f[(x - 1) // 2, y, *k],
                hl.f32(x % 2 * 2 + 1) / 4,
            ),
        )
        return func(
            (x, y, *k),
            hl.lerp(
                f[x, (y + 1) // 2, *k],
                f[x, (y - 1) // 2, *k],
                hl.f32(y % 2 * 2 + 1) / 4,
            ),
        )

    def pick(stack: hl.Func, g: hl.Func) -> hl.Expr:
        """Interpolates between the two intensity levels around g."""
        level = g[x, y] * (levels - 1)
        i = hl.clamp(hl.i32(level), 0, levels - 2)
        return hl.lerp(stack[x, y, i], stack[x, y, i + 1], level - i)

    rgb, steps, d = (
        hl.BoundaryConditions.repeat_edge(image),
        256 * (levels - 1),
        hl.f32(x) / 256,
    )
    curve = func((x,), hl.f32(alpha) * d * hl.exp(-d * d / 2))
    luma = total(hl.f32(w) * rgb[x, y, i] for i, w in enumerate((0.299, 0.587, 0.114)))
    gray = [func((x, y), luma * hl.f32(1 / 65535))]
    g, level, beta = gray[0][x, y], z * hl.f32(1 / (levels - 1)), 1.0
    stacks = [
        func(
            (x, y, z),
            beta * (g - level)
            + level
            + curve[hl.clamp(hl.i32(g * steps), 0, steps) - 256 * z],
        )
    ]
    for _ in range(1, depth):
        gray.append(down(gray[-1]))
        stacks.append(down(stacks[-1]))
    out = func((x, y), pick(stacks[-1], gray[-1]))
    for j in reversed(range(depth - 1)):
        detail = func((x, y, z), stacks[j][x, y, z] - up(stacks[j + 1])[x, y, z])
        out = func((x, y), up(out)[x, y] + pick(detail, gray[j]))
    gain = func((x, y), (out[x, y] + hl.f32(0.01)) / (g + hl.f32(0.01)))
    return func((x, y, c), hl.u16(hl.clamp(image[x, y, c] * gain[x, y], 0, 65535)))


def bilateral_grid(
    image: hl.ImageParam, cell: int = 8, r_sigma: float = 0.1
) -> hl.Func:
    r, per_unit, taps = (
        hl.RDom([(-(cell // 2), cell)] * 2),
        hl.f32(1 / r_sigma),
        list(enumerate((1, 4, 6, 4, 1), -2)),
    )
    v = hl.clamp(
        hl.BoundaryConditions.repeat_edge(image)[x * cell + r.x, y * cell + r.y], 0, 1
    )
    grid = func((x, y, z, c), hl.f32(0))
    grid[x, y, hl.i32(v * per_unit + 0.5), c] += hl.mux(c, [v, hl.f32(1)])
    for i, j, k in ((0, 0, 1), (1, 0, 0), (0, 1, 0)):
        grid = func(
            (x, y, z, c),
            total(w * grid[x + d * i, y + d * j, z + d * k, c] for d, w in taps),
        )
    depth = hl.clamp(image[x, y], 0, 1) * per_unit
    i, j, k, fx, fy = (
        x // cell,
        y // cell,
        hl.i32(depth),
        hl.f32(x % cell) / cell,
        hl.f32(y % cell) / cell,
    )
    rows = [
        hl.lerp(grid[i, j + m, k + n, c], grid[i + 1, j + m, k + n, c], fx)
        for n in (0, 1)
        for m in (0, 1)
    ]
    sliced = func(
        (x, y, c),
        hl.lerp(
            hl.lerp(rows[0], rows[1], fy), hl.lerp(rows[2], rows[3], fy), depth - k
        ),
    )
    return func((x, y), sliced[x, y, 0] / sliced[x, y, 1])


def nl_means(
    image: hl.ImageParam, radius: int = 3, reach: int = 3, sigma: float = 0.12
) -> hl.Func:
    f, patch, args = (
        hl.BoundaryConditions.repeat_edge(image),
        range(-radius, radius + 1),
        (x, y, dx, dy),
    )
    distance = func(
        args,
        total(d * d for d in (f[x, y, i] - f[x + dx, y + dy, i] for i in range(3))),
    )
    columns = func(args, total(distance[x, y + d, dx, dy] for d in patch))
    scale = hl.f32(-1 / (sigma * len(patch)) ** 2)
    weight = func(args, hl.exp(total(columns[x + d, y, dx, dy] for d in patch) * scale))
    with_one = func(
        (x, y, c), hl.mux(c, [f[x, y, 0], f[x, y, 1], f[x, y, 2], hl.f32(1)])
    )
    r, sums = hl.RDom([(-reach, 2 * reach + 1)] * 2), func((x, y, c), hl.f32(0))
    sums[x, y, c] += weight[x, y, r.x, r.y] * with_one[x + r.x, y + r.y, c]
    return func((x, y, c), hl.clamp(sums[x, y, c] / sums[x, y, 3], 0, 1))


def demosaic(raw: hl.Func) -> list[hl.Func]:
    """GRBG to red, green and blue."""

    def smoother(a: hl.Expr, b: hl.Expr, p: hl.Expr, q: hl.Expr) -> hl.Func:
        return func(
            (x, y), hl.select(hl.absd(a, b) < hl.absd(p, q), mean(a, b), mean(p, q))
        )

    def guided(
        here: hl.Func, f: hl.Func, g: hl.Func, a: tuple, b: tuple = (x, y)
    ) -> hl.Expr:
        """The mean of colour f at two sites, corrected by how far green there is from green here."""
        return here[x, y] - mean(g[a], g[b]) + mean(f[a], f[b])

    def diagonal(
        here: hl.Func, f: hl.Func, g: hl.Func, i: hl.Expr, j: hl.Expr
    ) -> hl.Expr:
        first = hl.absd(f[x, y], f[i, j]) < hl.absd(f[i, y], f[x, j])
        return hl.select(
            first, guided(here, f, g, (i, j)), guided(here, f, g, (i, y), (x, j))
        )

    def interleave(*sites: hl.Expr) -> hl.Func:
        quad = [func((x, y), hl.i16(site)) for site in sites]
        rows = [
            func((x, y), hl.select(x % 2 == 0, p[x // 2, y], q[x // 2, y]))
            for p, q in (quad[:2], quad[2:])
        ]
        return func(
            (x, y), hl.select(y % 2 == 0, rows[0][x, y // 2], rows[1][x, y // 2])
        )

    gr, r, b, gb = (
        func((x, y), raw[2 * x + i, 2 * y + j]) for j in (0, 1) for i in (0, 1)
    )
    g_r = smoother(gr[x + 1, y], gr[x, y], gb[x, y - 1], gb[x, y])
    g_b = smoother(gb[x - 1, y], gb[x, y], gr[x, y + 1], gr[x, y])
    r_b, b_r = diagonal(g_b, r, g_r, x - 1, y + 1), diagonal(g_r, b, g_b, x + 1, y - 1)
    return [
        interleave(
            guided(gr, r, g_r, (x - 1, y)), r[x, y], r_b, guided(gb, r, g_r, (x, y + 1))
        ),
        interleave(gr[x, y], g_r[x, y], g_b[x, y], gb[x, y]),
        interleave(
            guided(gr, b, g_b, (x, y - 1)), b_r, b[x, y], guided(gb, b, g_b, (x + 1, y))
        ),
    ]


def camera_pipe(
    image: hl.ImageParam, kelvin: float = 3700, gamma: float = 2, contrast: float = 50
) -> hl.Func:
    black, white, strength = 25, 1023, 32
    first, second = np.array(
        [
            [
                1.6697,
                -0.2693,
                -0.4004,
                -42.4346,
                -0.3576,
                1.0615,
                1.5949,
                -37.1158,
                -0.2175,
                -1.8751,
                6.9640,
                -26.6970,
            ],
            [
                2.2997,
                -0.4478,
                0.1706,
                -39.0923,
                -0.3826,
                1.5906,
                -0.2080,
                -25.4311,
                -0.0888,
                -0.7344,
                2.2832,
                -20.0826,
            ],
        ],
        np.float32,
    ).reshape(2, 3, 4)
    t = (1 / kelvin - 1 / 3200) / (1 / 7000 - 1 / 3200)
    matrix = ((first * t + second * (1 - t)) * 256).astype(int).tolist()

    b = hl.f32(2 - 2 ** (contrast / 100))
    a, g = (
        2 - 2 * b,
        hl.pow(hl.clamp(hl.f32(x - black) / (white - black), 0, 1), hl.f32(1 / gamma)),
    )
    tone = hl.select(
        g > 0.5, 1 - (a * (1 - g) * (1 - g) + b * (1 - g)), a * g * g + b * g
    )
    curve = func((x,), hl.u8(tone * 255 + 0.5))

    raw = hl.BoundaryConditions.repeat_edge(image)
    rgb = demosaic(
        func(
            (x, y),
            hl.min(
                raw[x, y],
                hl.max(raw[x - 2, y], raw[x + 2, y], raw[x, y - 2], raw[x, y + 2]),
            ),
        )
    )
    mixed = [
        hl.i16((row[3] + total(m * hl.i32(f[x, y]) for m, f in zip(row, rgb))) >> 8)
        for row in matrix
    ]
    corrected = func((x, y, c), hl.mux(c, mixed))
    toned = func((x, y, c), curve[hl.i32(hl.clamp(corrected[x, y, c], 0, 1023))])
    soft = func(
        (x, y, c), mean(mean(toned[x, y - 1, c], toned[x, y + 1, c]), toned[x, y, c])
    )
    mask = hl.i16(toned[x, y, c]) - hl.i16(
        mean(mean(soft[x - 1, y, c], soft[x + 1, y, c]), soft[x, y, c])
    )
    return func((x, y, c), hl.u8_sat(hl.i16(toned[x, y, c]) + (mask * strength >> 5)))


def iir_blur(image: hl.ImageParam, alpha: float = 0.5) -> hl.Func:
    columns, r = func((x, y, c), image[x, y, c]), hl.RDom([(1, image.height() - 1)])
    for at, step in ((r.x, -1), (image.height() - 1 - r.x, 1)):
        columns[x, at, c] = (1 - alpha) * columns[x, at + step, c] + alpha * columns[
            x, at, c
        ]
    rows, r = func((x, y, c), columns[x, y, c]), hl.RDom([(1, image.width() - 1)])
    for at, step in ((r.x, -1), (image.width() - 1 - r.x, 1)):
        rows[at, y, c] = (1 - alpha) * rows[at + step, y, c] + alpha * rows[at, y, c]
    return func((x, y, c), rows[x, y, c])


def interpolate(image: hl.ImageParam, levels: int = 10) -> hl.Func:
    def fill(f: hl.Func, left: int) -> hl.Func:
        if left == 1:
            return f
        g = func(
            (x, y, c),
            (f[2 * x - 1, y, c] + 2 * f[2 * x, y, c] + f[2 * x + 1, y, c]) / 4,
        )
        g = fill(
            func(
                (x, y, c),
                (g[x, 2 * y - 1, c] + 2 * g[x, 2 * y, c] + g[x, 2 * y + 1, c]) / 4,
            ),
            left - 1,
        )
        g = func((x, y, c), g[x // 2, y, c] + g[(x + 1) // 2, y, c])
        g = func((x, y, c), (g[x, y // 2, c] + g[x, (y + 1) // 2, c]) / 4)
        return func((x, y, c), f[x, y, c] + (1 - f[x, y, 3]) * g[x, y, c])

    rgba = hl.BoundaryConditions.repeat_edge(image)
    filled = fill(
        func((x, y, c), hl.select(c < 3, rgba[x, y, c] * rgba[x, y, 3], rgba[x, y, 3])),
        levels,
    )
    return func((x, y, c), filled[x, y, c] / filled[x, y, 3])


def noise(i: np.ndarray, j: np.ndarray, k: np.ndarray | int) -> np.ndarray:
    h = (i * 0x9E3779B1 ^ j * 0x85EBCA77 ^ k * 0xC2B2AE3D).astype(np.uint32)
    h = (h ^ h >> 15) * np.uint32(0x2C1B3C6D)
    h = (h ^ h >> 12) * np.uint32(0x297A2D39)
    return h ^ h >> 15


def photo(i: np.ndarray, j: np.ndarray, k: np.ndarray | int = 0) -> np.ndarray:
    """Two ramps, a grid of bright discs and 3% of noise, at column i, row j and channel k."""

    def triangle(t: np.ndarray, period: int) -> np.ndarray:
        return (period - abs(t % (2 * period) - period)) * 4096 // period

    disc = (i % 190 - 60) ** 2 + (j % 230 - 50) ** 2 < 1600
    smooth = (
        4000
        + 5 * triangle(i + j // 3 + 90 * k, 411)
        + 4 * triangle(j + 2 * i // 5 + 50 * k, 297)
    )
    return (smooth + 14000 * disc + (noise(i, j, k) & 2047)).astype(np.uint16)


def unit(i: np.ndarray, j: np.ndarray, k: np.ndarray | int = 0) -> np.ndarray:
    return photo(i, j, k).astype(np.float32) / 65535


def sparse(i: np.ndarray, j: np.ndarray, k: np.ndarray) -> np.ndarray:
    """One 4x4 block in eight is opaque."""
    return np.where(k < 3, unit(i, j, k), noise(i // 4, j // 4, 7) % 8 == 0)


def mosaic(i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """GRBG with a few hot pixels."""
    return np.where(
        noise(i, j, 9) % 4001 == 0, 1023, photo(i, j, j % 2 + 1 - i % 2) >> 7
    )


class Twin(NamedTuple):
    algorithm: Callable[[hl.ImageParam], hl.Func]
    pixel: Callable[..., np.ndarray]
    in_type: str
    in_size: tuple[int, ...]
    out_type: str
    out_size: tuple[int, ...]
    roughness: float  # the output's mean difference between diagonal neighbours, which every schedule must reproduce


GRAY, RGB, RGBA, RAW = (1536, 2560), (1536, 2560, 3), (1536, 2560, 4), (2592, 1968)
TWINS = {
    "local_laplacian": Twin(local_laplacian, photo, "u2", RGB, "u2", RGB, 993.172),
    "bilateral_grid": Twin(bilateral_grid, unit, "f4", GRAY, "f4", GRAY, 0.00225477),
    "nl_means": Twin(nl_means, unit, "f4", RGB, "f4", RGB, 0.00253161),
    "camera_pipe": Twin(camera_pipe, mosaic, "u2", RAW, "u1", (*RAW, 3), 5.20538),
    "iir_blur": Twin(iir_blur, unit, "f4", RGB, "f4", RGB, 0.00269497),
    "interpolate": Twin(interpolate, sparse, "f4", RGBA, "f4", RGB, 0.00524839),
}


def isolated(label: str, job: Callable[..., None], *args: object) -> None:
    """Runs a job in a process of its own, as Halide aborts on some errors and a search cannot be interrupted."""
    child = multiprocessing.get_context("fork").Process(target=job, args=args)
    child.start()
    child.join()
    if child.exitcode:
        reason = (
            f"took over {PATIENCE} s" if child.exitcode == -signal.SIGALRM else "failed"
        )
        print(f"{label} {reason}: skipped", file=sys.stderr)


def compile_one(
    name: str, scheduler: str, options: dict[str, str], target: hl.Target, scratch: Path
) -> None:
    twin, symbol, start = TWINS[name], f"{name}__{scheduler}", time.perf_counter()
    image = hl.ImageParam(
        {"u2": hl.UInt(16), "f4": hl.Float(32)}[twin.in_type],
        len(twin.in_size),
        "image",
    )
    out = twin.algorithm(image)
    for f, buffer, size in (
        (image, image, twin.in_size),
        (out, out.output_buffer(), twin.out_size),
    ):
        f.set_estimates([(0, n) for n in size])
        for axis, n in enumerate(size):
            buffer.dim(axis).set_bounds(0, n)
    hl.load_plugin(
        str(
            next(
                Path(hl.install_dir()).glob(
                    f"lib*/libautoschedule_{scheduler.lower()}.*"
                )
            )
        )
    )
    pipeline = hl.Pipeline(out)
    signal.alarm(PATIENCE)
    pipeline.apply_autoscheduler(target, hl.AutoschedulerParams(scheduler, options))
    signal.alarm(PATIENCE)
    pipeline.compile_to_object(
        f"{scratch}/partial",
        [image],
        symbol,
        target.with_feature(hl.TargetFeature.NoRuntime),
    )
    (scratch / "partial").rename(scratch / f"{symbol}.o")
    print(
        f"{name} by {scheduler} built in {time.perf_counter() - start:.0f} s",
        file=sys.stderr,
    )


def build(target: hl.Target, cores: str, folder: Path, names: Iterable[str]) -> None:
    """A schedule that was skipped is tried again, so a busy moment weakens no later run."""
    folder.mkdir(parents=True, exist_ok=True)
    schedulers = GPU_SCHEDULERS if target.has_gpu_feature() else CPU_SCHEDULERS
    with tempfile.TemporaryDirectory(dir=folder) as temporary:
        scratch = Path(temporary)
        runtime = scratch / "runtime.o"
        for name in names:
            for scheduler, options in schedulers.items():
                library = folder / f"{name}__{scheduler}.so"
                if library.exists():
                    continue
                options = {"parallelism": cores, **options}
                isolated(
                    f"{name} by {scheduler}",
                    compile_one,
                    name,
                    scheduler,
                    options,
                    target,
                    scratch,
                )
                code, linked = scratch / f"{library.stem}.o", scratch / library.name
                if code.exists():
                    if not runtime.exists():
                        hl.compile_standalone_runtime(str(runtime), target)
                    subprocess.run(
                        ["g++", "-shared", "-s", "-o", linked, code, runtime],
                        check=True,
                    )
                    linked.rename(library)


def build_for_host(names: Iterable[str]) -> Path:
    """The searches are slow, so their results are kept until something they depend on changes."""
    script = Path(__file__).resolve()
    key = f"{version('halide')} {script.read_text()}"
    target, cores = hl.get_host_target(), str(len(os.sched_getaffinity(0)))
    digest = hashlib.sha256(f"{target} {cores} {key}".encode()).hexdigest()[:16]
    folder = script.parents[2] / "target" / "halide-photo" / digest
    build(target, cores, folder, names)
    return folder


class Buffer(C.Structure):
    _fields_ = [
        ("device", C.c_uint64),
        ("interface", C.c_void_p),
        ("host", C.c_void_p),
        ("flags", C.c_uint64),
        ("code", C.c_uint8),
        ("bits", C.c_uint8),
        ("lanes", C.c_uint16),
        ("rank", C.c_int32),
        ("dim", C.POINTER(C.c_int32)),
        ("padding", C.c_void_p),
    ]


def wrap(a: np.ndarray, dirty: bool) -> C._Pointer[Buffer]:
    dims = [
        n
        for extent, step in zip(a.shape[::-1], a.strides[::-1])
        for n in (0, extent, step // a.itemsize, 0)
    ]
    code, dim = 2 if a.dtype.kind == "f" else 1, (C.c_int32 * len(dims))(*dims)
    return C.pointer(
        Buffer(0, None, a.ctypes.data, dirty, code, a.itemsize * 8, 1, a.ndim, dim)
    )


def time_one(library: Path, name: str, scheduler: str) -> None:
    """The median of the last 9 of 15 runs. The first run leaves the input on the device."""
    lib, symbol, twin = C.CDLL(str(library)), library.stem, TWINS[name]
    image = twin.pixel(*np.indices(twin.in_size[::-1], sparse=True)[::-1])
    out, times, pipeline = np.zeros(twin.out_size[::-1], twin.out_type), [], lib[symbol]
    source, result = wrap(image, True), wrap(out, False)
    lib.halide_reuse_device_allocations(None, True)
    for _ in range(15):
        start = time.perf_counter()
        status = pipeline(source, result) or (
            result[0].device and lib.halide_device_sync(None, result)
        )
        times.append(time.perf_counter() - start)
        assert status == 0, f"{symbol} returned {status}"
    lib.halide_copy_to_host(None, result)
    roughness = abs(out[..., 1:, 1:].astype(float) - out[..., :-1, :-1]).mean()
    assert abs(roughness / twin.roughness - 1) < 1e-3, f"{symbol} gives a wrong image"
    report(name, "Halide", scheduler, statistics.median(times[6:]))


def time_all(folder: Path, names: Iterable[str]) -> None:
    # Host memory is reused too, which spares page faults.
    for option, value in ((M_MMAP_MAX, 0), (M_TRIM_THRESHOLD, -1)):
        C.CDLL(None).mallopt(option, value)
    for name in names:
        for scheduler in (*CPU_SCHEDULERS, *GPU_SCHEDULERS):
            library = folder.resolve() / f"{name}__{scheduler}.so"
            if library.exists():
                isolated(f"{name} by {scheduler}", time_one, library, name, scheduler)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["build", target, cores, folder, *names] if set(names) <= set(TWINS):
            build(hl.Target(target), cores, Path(folder), names or TWINS)
        case ["time", folder, *names] if set(names) <= set(TWINS):
            time_all(Path(folder), names or TWINS)
        case ["host", *names] if set(names) <= set(TWINS):
            time_all(build_for_host(names or TWINS), names or TWINS)
        case _:
            sys.exit(__doc__)
