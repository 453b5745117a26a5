"""Mandelbrot in Halide, which has no `break`: iterations go in rounds, skipped once a group has escaped."""

import halide as hl

from pipelines import Workload, stage, x, y

lane, group, thread_x, thread_y = (hl.Var(n) for n in ("lane", "group", "thread_x", "thread_y"))
# Iterations between tests; each adds up to the limit of 64.
ROUNDS = {"never": (64,), "doubling": (4, 4, 8, 16, 32), "early": (4, 12, 48), "even": (8,) * 8}


def bounded(re: hl.Expr, im: hl.Expr) -> hl.Expr:
    # An escaped point only grows, to infinity and then NaN, so it needs no freezing.
    return re * re + im * im <= 4


def scheduled(lanes: int, rounds: tuple[int, ...], gpu: bool) -> Workload:
    """Groups of `lanes` pixels iterate together. The source gives the size and is never read."""
    image = hl.ImageParam(hl.UInt(8), 2, "source")
    c_re = hl.f32(group * lanes + lane) * (3 / hl.f32(image.width())) - 2
    c_im = hl.f32(y) * (hl.f32(2.5) / hl.f32(image.height())) - hl.f32(1.25)
    here = (lane, group, y)
    start = (hl.f32(0), hl.f32(0), hl.i32(0))
    states: list[tuple[hl.Func, hl.RDom]] = []
    tests: list[tuple[hl.Func, hl.RDom]] = []
    for iterations in rounds:
        state, step = hl.Func("state"), hl.RDom([(0, iterations)])
        state[here] = start
        if states:
            before, live, across = states[-1][0], hl.Func("live"), hl.RDom([(0, lanes)])
            live[group, y] = hl.i32(0)
            live[group, y] += hl.i32(bounded(before[across.x, group, y][0], before[across.x, group, y][1]))
            step.where(live[group, y] > 0)
            tests.append((live, across))
        re, im, count = (state[here][i] for i in range(3))
        # Naming `step` makes this update a loop over it.
        counted = count + hl.i32(bounded(re, im)) + 0 * step.x
        state[here] = (re * re - im * im + c_re, 2 * re * im + c_im, counted)
        states.append((state, step))
        start = tuple(state[here][i] for i in range(3))

    out = stage("out", hl.u8(states[-1][0][x % lanes, x // lanes, y][2]))
    out.output_buffer().dim(0).set_min(0)
    if gpu:
        out.gpu_tile(x, y, thread_x, thread_y, 16, 8)
    else:
        out.split(x, x, thread_x, lanes, hl.TailStrategy.GuardWithIf).vectorize(thread_x).parallel(y)
    for state, step in states:
        state.compute_at(out, thread_x if gpu else x).bound(lane, 0, lanes)
        state.update().reorder(lane, step.x).unroll(step.x, 4)
        if not gpu:
            state.vectorize(lane).update().vectorize(lane)
    for live, across in tests:
        live.compute_at(out, thread_x if gpu else x)
        if not gpu:
            live.update().atomic().vectorize(across.x)
    return Workload(image, out)
