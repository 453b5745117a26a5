"""The kernels of src/general.rs as Halide algorithms, tap for tap. Mandelbrot has a file of its own."""

from functools import reduce

import halide as hl

from pipelines import NEAR, Workload, source, stage, total, x, y, z

BLUR_WEIGHTS = ((1, 4, 6, 4, 1), (4, 15, 24, 15, 4), (6, 24, 40, 24, 6), (4, 15, 24, 15, 4), (1, 4, 6, 4, 1))


def offsets(radius: int) -> list[tuple[int, int]]:
    return [(i, j) for j in range(-radius, radius + 1) for i in range(-radius, radius + 1)]


def padded(kind: hl.Type) -> tuple[hl.ImageParam, hl.Func]:
    """The input with its border, as a stage that a schedule may store."""
    image, f = source(kind)
    return image, stage("padded", f[x, y])


def blur25_u8() -> Workload:
    image, f = padded(hl.UInt(8))
    weighted = total(BLUR_WEIGHTS[j + 2][i + 2] * hl.u16(f[x + i, y + j]) for i, j in offsets(2))
    return Workload(image, stage("out", hl.u8((weighted + 128) >> 8)), [f])


def blur25_f32() -> Workload:
    image, f = padded(hl.Float(32))
    weighted = total(BLUR_WEIGHTS[j + 2][i + 2] * f[x + i, y + j] for i, j in offsets(2))
    return Workload(image, stage("out", weighted / 256), [f])


def box7_f32() -> Workload:
    image, f = padded(hl.Float(32))
    return Workload(image, stage("out", total(f[x + i, y + j] for i, j in offsets(3)) / 49), [f])


def dilate9_u8() -> Workload:
    image, f = padded(hl.UInt(8))
    return Workload(image, stage("out", reduce(hl.max, (f[x + i, y + j] for i, j in offsets(4)))), [f])


def conv9_f32() -> Workload:
    image, f = padded(hl.Float(32))
    weighted = total(hl.f32(1 / (10 + 9 * (j + 4) + i + 4)) * f[x + i, y + j] for i, j in offsets(4))
    return Workload(image, stage("out", weighted), [f])


def box_radius_f32() -> Workload:
    image, f = padded(hl.Float(32))
    radius = hl.Param(hl.Int(32), "radius", 3)
    radius.set_estimate(3)
    side = 2 * radius + 1
    window = hl.RDom([(-radius, side), (-radius, side)])
    summed = stage("summed", hl.f32(0))
    summed[x, y] += f[x + window.x, y + window.y]
    return Workload(image, stage("out", summed[x, y] / hl.f32(side * side)), [f], (summed, window), [radius])


def sobel_u16() -> Workload:
    image, f = padded(hl.UInt(16))
    g = stage("g", hl.i32(f[x, y]))
    across = total(k * (g[x + 1, y + d] - g[x - 1, y + d]) for d, k in zip(NEAR, (1, 2, 1)))
    down = total(k * (g[x + d, y + 1] - g[x + d, y - 1]) for d, k in zip(NEAR, (1, 2, 1)))
    return Workload(image, stage("out", hl.u16((hl.abs(across) + hl.abs(down)) >> 3)), [f])


def blur3_rgb() -> Workload:
    """Interleaved channels as one row of three times the width: dense vectors and no shuffles."""
    image = hl.ImageParam(hl.UInt(8), 2, "source")
    last = image.width() - 1
    inside = hl.likely(hl.clamp(hl.likely(x), 0, last))
    column = hl.select((x < 0) | (x > last), hl.clamp(hl.select(x < 0, x + 3, x - 3), 0, last), inside)
    f = stage("padded", image[column, hl.clamp(hl.likely(y), 0, image.height() - 1)])
    weighted = total((2 - abs(i)) * (2 - abs(j)) * hl.u16(f[x + 3 * i, y + j]) for i, j in offsets(1))
    return Workload(image, stage("out", hl.u8((weighted + 8) >> 4)), [f])


def laplacian3d_f32() -> Workload:
    image, out = hl.ImageParam(hl.Float(32), 3, "source"), hl.Func("out")
    f = hl.BoundaryConditions.repeat_edge(image)
    faces = ((-1, 0, 0), (1, 0, 0), (0, -1, 0), (0, 1, 0), (0, 0, -1), (0, 0, 1))
    out[x, y, z] = total(f[x + i, y + j, z + k] for i, j, k in faces) - 6 * f[x, y, z]
    return Workload(image, out)


def warp_f32() -> Workload:
    image = hl.ImageParam(hl.Float(32), 2, "source")

    def at(i: hl.Expr, j: hl.Expr) -> hl.Expr:
        return image[hl.clamp(i, 0, image.width() - 1), hl.clamp(j, 0, image.height() - 1)]

    def mix(a: hl.Expr, b: hl.Expr, share: hl.Expr) -> hl.Expr:
        return a + share * (b - a)

    cos, sin, cx, cy = hl.f32(0.96), hl.f32(0.28), hl.f32(image.width()) / 2, hl.f32(image.height()) / 2
    u, v = cx + cos * (x - cx) - sin * (y - cy), cy + sin * (x - cx) + cos * (y - cy)
    i, j, fu, fv = hl.i32(hl.floor(u)), hl.i32(hl.floor(v)), u - hl.floor(u), v - hl.floor(v)
    upper, lower = mix(at(i, j), at(i + 1, j), fu), mix(at(i, j + 1), at(i + 1, j + 1), fu)
    return Workload(image, stage("out", mix(upper, lower, fv)))


WINDOWED = (blur25_u8, blur25_f32, box7_f32, dilate9_u8, conv9_f32, box_radius_f32, sobel_u16, blur3_rgb)
ALL = {w.__name__: w for w in (*WINDOWED, laplacian3d_f32, warp_f32)}
