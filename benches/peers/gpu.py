#!/usr/bin/env python3
"""Median milliseconds of NPP, Halide and CuPy on device-resident data, as one line of JSON for each variant.

Needs an NVIDIA GPU, CUDA's NPP and CuPy. Plain copies are always timed, as copy_u8 and copy_f32.
"""

import ctypes as C
import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import cupy as cp
import cupyx.scipy.ndimage as ndimage
import numpy as np

import harness
from harness import Shape, noise

Run = Callable[[], object]
Wanted = Callable[[str], bool]
BATCH, BATCHES = 5, 11
fastest: dict[str, float] = {}


def record(workload: str, peer: str, variant: str, run: Run, sync: Run) -> None:
    """Launches go in batches so that launch latency stays out."""
    times: list[float] = []
    try:
        run()
        sync()
        # Three batches are enough to rule out a variant that is far behind.
        while len(times) < 3 or (len(times) < BATCHES and min(times) < 2 * fastest.get(workload, math.inf)):
            start = time.perf_counter()
            for _ in range(BATCH):
                run()
            sync()
            times.append((time.perf_counter() - start) / BATCH)
    except RuntimeError as error:
        print(f"{workload}, {peer} {variant}: {error}", file=sys.stderr)
        return
    seconds = statistics.median(times)
    fastest[workload] = min(seconds, fastest.get(workload, seconds))
    harness.report(workload, peer, variant, seconds)


def struct(**fields: Any) -> type[C.Structure]:
    return type("Struct", (C.Structure,), {"_fields_": list(fields.items())})


def succeed(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"peer returned status {status}")


# Halide's own handler aborts the process; with this one the pipeline returns a status.
@C.CFUNCTYPE(None, C.c_void_p, C.c_char_p)
def print_halide_error(_context: int | None, message: bytes) -> None:
    print(message.decode(errors="replace"), file=sys.stderr)


def halide(folder: Path, wanted: Wanted, size: Shape, volume: Shape) -> None:
    lib = C.CDLL(str(folder.resolve() / "libhalide_peers.so"))
    lib.halide_set_error_handler(print_halide_error)
    lib.halide_reuse_device_allocations(None, True)
    Buffer = struct(
        device=C.c_uint64, interface=C.c_void_p, host=C.c_void_p, flags=C.c_uint64, code=C.c_uint8, bits=C.c_uint8,
        lanes=C.c_uint16, rank=C.c_int32, dim=C.c_void_p, padding=C.c_void_p,
    )
    # The buffers hold only the addresses of these.
    keep_alive: list[object] = []

    def wrap(a: harness.Array, host_dirty: bool) -> Any:
        axes = zip(reversed(a.shape), reversed(a.strides))
        dims = (C.c_int32 * (4 * a.ndim))(*(n for extent, step in axes for n in (0, extent, step // a.itemsize, 0)))
        keep_alive.extend((a, dims))
        code, bits = 2 if a.dtype.kind == "f" else 1, a.itemsize * 8
        return C.pointer(Buffer(0, None, a.ctypes.data, host_dirty, code, bits, 1, a.ndim, C.addressof(dims), None))

    @cache
    def buffers(dtype: str, shape: Shape) -> tuple[Any, Any]:
        return wrap(noise(dtype, shape), True), wrap(np.empty(shape, dtype), False)

    for name in (folder / "halide_peers.txt").read_text().split():
        workload, variant = name.split("__")
        if wanted(workload):
            source, out = buffers(*harness.halide_layout(workload, size, volume))
            # Halide reads this at a pipeline's first call. Its default, 64, makes large tiles spill.
            os.environ["HL_CUDA_JIT_MAX_REGISTERS"] = "255" if variant.startswith("uncapped") else "64"
            pipeline, args = lib[name], (source, *harness.PARAMS.get(workload, []), out)
            record(
                workload, "halide_manual", variant,
                lambda: succeed(pipeline(*args)), lambda: succeed(lib.halide_device_sync(None, out)),
            )


def npp_and_cupy(wanted: Wanted, shape: Shape) -> None:
    H, W = shape
    sync = cp.cuda.Device().synchronize
    a8 = cp.asarray(noise("uint8", shape))
    a32, rgb = cp.asarray(noise("float32", shape)), cp.random.randint(0, 256, (H, W, 3), dtype=cp.uint8)
    b8, b32, scratch = cp.empty_like(a8), cp.empty_like(a32), cp.empty(max(H * W * 32, 1 << 26), cp.uint8)
    record("copy_u8", "limit", "", lambda: cp.copyto(b8, a8), sync)
    record("copy_f32", "limit", "", lambda: cp.copyto(b32, a32), sync)
    taps = cp.asarray(np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1]) / 256, dtype=cp.float32)

    p = cp.cuda.runtime.getDeviceProperties(0)
    Context = struct(
        stream=C.c_void_p, device=C.c_int, sms=C.c_int, sm_threads=C.c_int, block_threads=C.c_int, shared=C.c_size_t,
        major=C.c_int, minor=C.c_int, flags=C.c_uint, reserved=C.c_int,
    )
    context = Context(
        None, 0, p["multiProcessorCount"], p["maxThreadsPerMultiProcessor"], p["maxThreadsPerBlock"],
        p["sharedMemPerBlock"], p["major"], p["minor"], 0, 0,
    )
    Pair = struct(x=C.c_int, y=C.c_int)
    size, origin, mask3, mask5, replicate = Pair(W, H), Pair(0, 0), 200, 201, 2
    i8, i32, i24, o8, o32, tmp = (C.c_void_p(a.data.ptr) for a in (a8, a32, rgb, b8, b32, scratch))
    second = C.c_void_p(b32.data.ptr + 8)
    for workload, library, function, args in (
        ("gray_u8", "cc", "RGBToGray_8u_C3C1R", (i24, 3 * W, o8, W, size)),
        ("gauss5_u8", "f", "FilterGaussBorder_8u_C1R", (i8, W, size, origin, o8, W, size, mask5, replicate)),
        ("gauss5_f32", "f", "FilterGaussBorder_32f_C1R",
         (i32, 4 * W, size, origin, o32, 4 * W, size, mask5, replicate)),
        ("median3_u8", "f", "FilterMedianBorder_8u_C1R",
         (i8, W, size, origin, o8, W, size, Pair(3, 3), Pair(1, 1), tmp, replicate)),
        ("bilateral5_f32", "f", "FilterBilateralGaussBorder_32f_C1R",
         (i32, 4 * W, size, origin, o32, 4 * W, size, 2, 1, C.c_float(0.01), C.c_float(4), replicate)),
        ("harris_f32", "f", "FilterHarrisCornersBorder_8u32f_C1R",
         (i8, W, size, origin, o32, 4 * W, size, 0, mask3, mask3, C.c_float(0.04), C.c_float(1), replicate, tmp)),
        ("histogram_u8", "st", "HistogramEven_8u_C1R", (i8, W, size, o32, 257, 0, 256, tmp)),
        ("moments_f32", "st", "Mean_StdDev_32f_C1R", (i32, 4 * W, size, tmp, o32, second)),
    ):
        if wanted(workload):
            call = C.CDLL(f"/usr/local/cuda/lib64/libnppi{library}.so")[f"nppi{function}_Ctx"]
            record(workload, "npp", "", lambda: succeed(call(*args, context)), sync)
    if wanted("gauss5_f32"):
        record("gauss5_f32", "cupy", "", lambda: ndimage.correlate(a32, taps, b32, mode="nearest"), sync)
    if wanted("median3_u8"):
        record("median3_u8", "cupy", "", lambda: ndimage.median_filter(a8, 3, output=b8, mode="nearest"), sync)


def main() -> None:
    parser = harness.parser(__doc__, "16384x16384", "1024x512x512")
    parser.add_argument("--halide", type=Path, required=True, metavar="FOLDER", help="what gpu_build.py wrote")
    args = parser.parse_args()

    def wanted(workload: str) -> bool:
        return not args.workloads or workload in args.workloads

    npp_and_cupy(wanted, args.size)
    halide(args.halide, wanted, args.size, args.volume)


if __name__ == "__main__":
    main()
