"""The stencils among the ten workloads, as Halide algorithms."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import halide as hl

x, y, z = (hl.Var(n) for n in "xyz")
BINOMIAL = (1, 4, 6, 4, 1)
NEAR = (-1, 0, 1)


@dataclass
class Workload:
    source: hl.ImageParam
    output: hl.Func
    # Stages worth storing per tile; all others are inlined.
    stored: list[hl.Func] = field(default_factory=list)
    # A sum over a run-time window, which Halide cannot inline, and that window.
    loop: tuple[hl.Func, hl.RDom] | None = None
    params: list[hl.Param] = field(default_factory=list)


def source(kind: hl.Type) -> tuple[hl.ImageParam, hl.Func]:
    image = hl.ImageParam(kind, 2, "source")
    return image, hl.BoundaryConditions.repeat_edge(image)


def stage(name: str, value: hl.Expr) -> hl.Func:
    func = hl.Func(name)
    func[x, y] = value
    return func


def total(terms: Iterable[hl.Expr]) -> hl.Expr:
    first, *rest = terms
    return sum(rest, first)


def gauss5_u8() -> Workload:
    image, f = source(hl.UInt(8))
    v = stage("v", total(k * hl.u16(f[x, y + i - 2]) for i, k in enumerate(BINOMIAL)))
    h = total(k * v[x + i - 2, y] for i, k in enumerate(BINOMIAL))
    return Workload(image, stage("out", hl.u8((h + 128) >> 8)), [v])


def blur(f: hl.Func) -> tuple[hl.Func, hl.Expr]:
    v = stage("v", total(hl.f32(k / 16) * f[x, y + i - 2] for i, k in enumerate(BINOMIAL)))
    return v, total(hl.f32(k / 16) * v[x + i - 2, y] for i, k in enumerate(BINOMIAL))


def gauss5_f32() -> Workload:
    image, f = source(hl.Float(32))
    v, blurred = blur(f)
    return Workload(image, stage("out", blurred), [v])


def unsharp_u8() -> Workload:
    image, f = source(hl.UInt(8))
    g = stage("g", hl.f32(f[x, y]))
    v, blurred = blur(g)
    sharp = hl.f32(2.5) * g[x, y] - hl.f32(1.5) * blurred + hl.f32(0.5)
    return Workload(image, stage("out", hl.u8(hl.clamp(sharp, 0, 255))), [v])


def median3_u8() -> Workload:
    def mid(a: hl.Expr, b: hl.Expr, c: hl.Expr) -> hl.Expr:
        return hl.max(hl.min(a, b), hl.min(hl.max(a, b), c))

    image, f = source(hl.UInt(8))
    column = [f[x, y + d] for d in NEAR]
    lo, md, hi = stage("lo", hl.min(*column)), stage("md", mid(*column)), stage("hi", hl.max(*column))
    lo3, md3, hi3 = ([s[x + d, y] for d in NEAR] for s in (lo, md, hi))
    return Workload(image, stage("out", mid(hl.max(*lo3), mid(*md3), hl.min(*hi3))), [lo, md, hi])


def harris_f32() -> Workload:
    image, f = source(hl.Float(32))
    gx = stage("gx", total(k * (f[x + 1, y + d] - f[x - 1, y + d]) for d, k in zip(NEAR, (1, 2, 1))))
    gy = stage("gy", total(k * (f[x + d, y + 1] - f[x + d, y - 1]) for d, k in zip(NEAR, (1, 2, 1))))
    a, b, c = (
        total(p[x + i, y + j] * q[x + i, y + j] for j in NEAR for i in NEAR)
        for p, q in ((gx, gx), (gy, gy), (gx, gy))
    )
    return Workload(image, stage("out", a * b - c * c - hl.f32(0.04) * (a + b) * (a + b)), [gx, gy])


def bilateral5_f32() -> Workload:
    image, f = source(hl.Float(32))
    taps = [(f[x + i, y + j], i * i + j * j) for j in range(-2, 3) for i in range(-2, 3)]
    weights = [hl.exp(-(v - f[x, y]) * (v - f[x, y]) * 50 - hl.f32(d / 8)) for v, d in taps]
    return Workload(image, stage("out", total(w * v for w, (v, _) in zip(weights, taps)) / total(weights)))


def diffuse4_f32() -> Workload:
    image, f = source(hl.Float(32))
    steps = []
    for n in range(4):
        slopes = [f[x + i, y + j] - f[x, y] for i, j in ((-1, 0), (1, 0), (0, -1), (0, 1))]
        f = stage(f"step{n}", f[x, y] + hl.f32(0.2) * total(d / (1 + 100 * d * d) for d in slopes))
        steps.append(f)
    return Workload(image, steps[-1], steps[:-1])


ALL = {w.__name__: w for w in (gauss5_u8, gauss5_f32, median3_u8, bilateral5_f32, unsharp_u8, harris_f32, diffuse4_f32)}
