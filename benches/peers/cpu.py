#!/usr/bin/env python3
"""Median milliseconds of OpenCV and Halide on the CPU, as one line of JSON for each variant."""

import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import halide as hl
import numpy as np

import harness
import schedules
from harness import Shape, noise
from pipelines import Workload

Run = Callable[[], object]
EDGE = cv2.BORDER_REPLICATE
# As in src/timing.rs.
WARM_SECONDS, RUNS = 0.05, 21


def opencv(size: Shape) -> dict[str, Run]:
    u8, rgb, f32 = noise("uint8", size), noise("uint8", (*size, 3)), noise("float32", size)
    out_u8, tmp_u8, out_f32 = np.ones_like(u8), np.ones_like(u8), np.ones_like(f32)
    return {
        "gray_u8": lambda: cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY, out_u8),
        "gauss5_u8": lambda: cv2.GaussianBlur(u8, (5, 5), 0, out_u8, borderType=EDGE),
        "gauss5_f32": lambda: cv2.GaussianBlur(f32, (5, 5), 0, out_f32, borderType=EDGE),
        "median3_u8": lambda: cv2.medianBlur(u8, 3, out_u8),
        "histogram_u8": lambda: cv2.calcHist([u8], [0], None, [256], [0, 256]),
        "moments_f32": lambda: cv2.meanStdDev(f32),
        "unsharp_u8": lambda: cv2.addWeighted(
            u8, 2.5, cv2.GaussianBlur(u8, (5, 5), 0, tmp_u8, borderType=EDGE), -1.5, 0, out_u8
        ),
        "harris_f32": lambda: cv2.cornerHarris(f32, 3, 3, 0.04, out_f32, borderType=EDGE),
    }


def autoscheduled(w: Workload, target: hl.Target, shape: Shape) -> hl.Pipeline:
    extents = [(0, n) for n in reversed(shape)]
    w.source.set_estimates(extents)
    w.output.set_estimates(extents)
    pipeline = hl.Pipeline(w.output)
    pipeline.apply_autoscheduler(target, hl.AutoschedulerParams("Adams2019", {"parallelism": str(os.cpu_count())}))
    return pipeline


def halide(name: str, image: harness.Array, out: harness.Array) -> Iterator[tuple[str, str, Run]]:
    target = hl.get_jit_target_from_environment()
    arguments = (hl.Buffer(image), *harness.PARAMS.get(name, []), hl.Buffer(out))

    def compiled(w: Workload, pipeline: hl.Pipeline) -> Run:
        return partial(pipeline.compile_to_callable([w.source, *w.params], target), *arguments)

    if name in schedules.ALGORITHMS:
        w = schedules.ALGORITHMS[name]()
        try:
            yield "halide_auto", "Adams2019", compiled(w, autoscheduled(w, target, image.shape))
        except hl.HalideError as error:
            print(f"{name}, Adams2019: {error}", file=sys.stderr)
    for variant, w in schedules.cpu_variants(name, target):
        yield "halide_manual", variant, compiled(w, hl.Pipeline(w.output))


def median_seconds(run: Run) -> float:
    warm_until = time.perf_counter() + WARM_SECONDS
    while time.perf_counter() < warm_until:
        run()
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    parser = harness.parser(__doc__, "3840x2160", "256x256x128")
    args = parser.parse_args()
    hl.load_plugin(str(next(Path(hl.__file__).parent.glob("lib*/libautoschedule_adams2019.*"))))
    in_opencv = opencv(args.size)
    known = dict.fromkeys([*in_opencv, *schedules.NAMES])
    if unknown := set(args.workloads) - set(known):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    for name in args.workloads or known:
        # Everything compiles before anything is timed, so the timings lie close to hcv's.
        runs = [("opencv", "", in_opencv[name])] if name in in_opencv else []
        if name in schedules.NAMES:
            image = noise(*harness.halide_layout(name, args.size, args.volume))
            out = np.ones_like(image)
            runs += halide(name, image, out)
        for peer, variant, run in runs:
            harness.report(name, peer, variant, median_seconds(run))


if __name__ == "__main__":
    main()
