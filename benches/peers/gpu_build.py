#!/usr/bin/env python3
"""Compiles a sweep of Halide CUDA schedules into FOLDER/libhalide_peers.so, for gpu.py. Needs g++ but no GPU."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import halide as hl

import schedules

TARGET = hl.Target("x86-64-linux-cuda-cuda_capability_86")


def build(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    names = []
    with tempfile.TemporaryDirectory() as scratch:
        hl.compile_standalone_runtime(f"{scratch}/runtime.o", TARGET)
        for workload in schedules.NAMES:
            for variant, w in schedules.gpu_variants(workload):
                name = f"{workload}__{variant}"
                print(name, flush=True)
                w.output.compile_to_object(
                    f"{scratch}/{name}.o", [w.source, *w.params], name, TARGET.with_feature(hl.TargetFeature.NoRuntime)
                )
                names.append(name)
        objects = sorted(Path(scratch).glob("*.o"))
        subprocess.run(["g++", "-shared", "-s", "-o", folder / "libhalide_peers.so", *objects], check=True)
    (folder / "halide_peers.txt").write_text("\n".join(names))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    build(parser.parse_args().folder)
