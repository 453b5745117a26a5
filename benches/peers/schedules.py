"""The Halide schedules tried for each workload. A peer's time is that of its best."""

from collections.abc import Iterator

import halide as hl

import general
import mandelbrot
import pipelines
from pipelines import Workload, x, y, z

xi, yi, xo, yo, xv, yv, zv = (hl.Var(n) for n in "xi yi xo yo xv yv zv".split())
ALGORITHMS = pipelines.ALL | general.ALL
NAMES = [*ALGORITHMS, "mandelbrot"]
Tile = tuple[int, int]
Variants = Iterator[tuple[str, Workload]]


def strips(w: Workload, target: hl.Target, store: bool) -> Workload:
    """Parallel strips of 64 rows; with `store`, stages slide down each strip."""
    lanes = target.natural_vector_size(w.output.type())
    w.output.split(y, yo, yi, 64).parallel(yo).vectorize(x, lanes)
    for func in w.stored if store else []:
        func.store_at(w.output, yo).compute_at(w.output, yi).vectorize(x, target.natural_vector_size(func.type()))
    return w


def unrolled_strips(w: Workload, target: hl.Target, tile: Tile, store: bool) -> Workload:
    """Strips of 32 rows in unrolled tiles of vectors, which share loads and hide the latency of a long sum."""
    lanes = target.natural_vector_size(w.output.type())
    w.output.split(y, yo, y, 32).tile(x, y, xv, yv, tile[0] * lanes, tile[1]).vectorize(xv, lanes).unroll(xv).unroll(yv)
    if w.output.dimensions() == 3:
        w.output.fuse(yo, z, yo)
    w.output.parallel(yo)
    if w.loop:
        summed, window = w.loop
        summed.compute_at(w.output, x).vectorize(x, lanes).unroll(x).unroll(y)
        summed.update().reorder(x, y, window.x, window.y).vectorize(x, lanes).unroll(x).unroll(y)
    for func in w.stored if store else []:
        func.store_at(w.output, yo).compute_at(w.output, y).vectorize(x, lanes)
    return w


def blocks(w: Workload, target: hl.Target, tile: Tile) -> Workload:
    """Cache-sized blocks, for reads that cut across rows."""
    w.output.tile(x, y, xi, yi, *tile).vectorize(xi, target.natural_vector_size(w.output.type())).parallel(y)
    return w


def cpu_variants(name: str, target: hl.Target) -> Variants:
    if name == "mandelbrot":
        for vectors in (1, 2, 4):
            lanes = vectors * target.natural_vector_size(hl.Float(32))
            for label, rounds in mandelbrot.ROUNDS.items():
                yield f"{label}_{lanes}", mandelbrot.scheduled(lanes, rounds, gpu=False)
        return
    make = ALGORITHMS[name]
    if name in pipelines.ALL:
        yield "stored", strips(make(), target, store=True)
        # Inlining four diffusion steps into one expression is never the better schedule.
        if name != "diffuse4_f32":
            yield "inline", strips(make(), target, store=False)
        return
    w = make()
    tiles = ((1, 1), (1, 4), (2, 2), *([(4, 2)] if w.loop else []))
    # An inlined border costs a gather per tap at each end of a row, so only small windows of wide pixels try it.
    sweep = {"stored" if w.stored else "inline": tiles}
    if name in ("blur25_f32", "sobel_u16"):
        sweep["inline"] = tiles[:2]
    for where, where_tiles in sweep.items():
        for tile in where_tiles:
            yield f"{where}_{tile[0]}x{tile[1]}", unrolled_strips(make(), target, tile, store=where == "stored")
    if name == "warp_f32":
        for tile in ((64, 32), (256, 64)):
            yield f"blocks_{tile[0]}x{tile[1]}", blocks(make(), target, tile)


def gpu_tiles(w: Workload, per_thread: Tile, where: str) -> Workload:
    """32x4 threads a block; stages live `where`: inline, in registers, in shared or in global memory.

    "uncapped" is "registers" under a name for which gpu.py lifts Halide's limit on registers.
    """
    nx, ny = per_thread

    def tile(func: hl.Func) -> None:
        func.tile(x, y, xv, yv, nx, ny).unroll(xv).unroll(yv).gpu_tile(x, y, xo, yo, xi, yi, 32, 4)

    tile(w.output)
    if w.loop:
        summed, window = w.loop
        summed.compute_at(w.output, xi).unroll(x).unroll(y)
        summed.update().reorder(x, y, window.x, window.y).unroll(x).unroll(y)
    for func in w.stored:
        if where in ("registers", "uncapped"):
            func.compute_at(w.output, xi).unroll(x).unroll(y)
        elif where == "shared":
            func.compute_at(w.output, xo).tile(x, y, xv, yv, nx, ny).unroll(xv).unroll(yv).gpu_threads(x, y)
        elif where == "staged":
            # The block's own threads take turns to load its input, so that the halo adds none.
            func.compute_at(w.output, xo).tile(x, y, xv, yv, 32, 4, hl.TailStrategy.GuardWithIf).gpu_threads(xv, yv)
        elif where == "global":
            tile(func.compute_root())
    return w


def gpu_sweep(name: str) -> dict[str, tuple[Tile, ...]]:
    if name == "bilateral5_f32":
        return {"inline": ((1, 1), (2, 2), (1, 4))}
    if name in pipelines.ALL:
        return {"registers": ((1, 8), (2, 4), (4, 4), (2, 8)), "shared": ((1, 4), (2, 4)), "global": ((1, 4),)}
    if name in ("warp_f32", "laplacian3d_f32"):
        return {"inline": ((1, 1), (1, 2), (1, 4), (1, 8), (2, 4))}
    if name == "box_radius_f32":
        return {"inline": ((1, 4), (1, 8), (4, 4)), "staged": ((1, 4), (1, 8), (1, 16))}
    return {"registers": ((1, 4), (1, 8), (2, 4), (4, 4)), "uncapped": ((4, 4), (2, 8)), "staged": ((1, 8), (2, 4))}


def gpu_variants(name: str) -> Variants:
    if name == "mandelbrot":
        for label, rounds in mandelbrot.ROUNDS.items():
            yield label, mandelbrot.scheduled(1, rounds, gpu=True)
        return
    for where, tiles in gpu_sweep(name).items():
        for tile in tiles:
            label, w = f"{where}_{tile[0]}x{tile[1]}", gpu_tiles(ALGORITHMS[name](), tile, where)
            if w.output.dimensions() == 3:
                # Each thread takes four slices, and so loads the inner ones once.
                w.output.split(z, z, zv, 4).reorder(xv, yv, zv, xi, yi, xo, yo, z).unroll(zv).gpu_blocks(z)
            yield label, w
