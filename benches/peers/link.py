#!/usr/bin/env python3
"""GB/s between pinned host memory and the GPU: up alone, down alone, and each way with both at once, as JSON."""

import json
import statistics
import time

import cupy as cp

FRAME_BYTES = 3840 * 2160 * 4
BATCH, BATCHES = 16, 11


def speed(*directions: int) -> float:
    runtime, device = cp.cuda.runtime, cp.cuda.Device()
    lanes = [
        (kind, cp.cuda.alloc_pinned_memory(FRAME_BYTES), cp.cuda.alloc(FRAME_BYTES), cp.cuda.Stream(non_blocking=True))
        for kind in directions
    ]
    times = []
    for _ in range(1 + BATCHES):
        start = time.perf_counter()
        for _ in range(BATCH):
            for kind, host, gpu, stream in lanes:
                target, source = (gpu, host) if kind == runtime.memcpyHostToDevice else (host, gpu)
                runtime.memcpyAsync(target.ptr, source.ptr, FRAME_BYTES, kind, stream.ptr)
        device.synchronize()
        times.append(time.perf_counter() - start)
    return BATCH * FRAME_BYTES / statistics.median(times[1:]) / 1e9


if __name__ == "__main__":
    up, down = cp.cuda.runtime.memcpyHostToDevice, cp.cuda.runtime.memcpyDeviceToHost
    print(json.dumps({"up": speed(up), "down": speed(down), "both": speed(up, down)}))
