"""Answers the requests of src/peer.rs. Every other file here is imported, and adds its cases."""

import importlib
import json
import statistics
import sys
import time
from dataclasses import fields
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from cases import CASES, Array, Case, Inputs, Run

WARM_UP_SECONDS = 0.05


def difference(found: Array, result: Any) -> float | None:
    parts = result if isinstance(result, tuple) else (result,)
    expected = np.concatenate([np.asarray(part, np.float64).ravel() for part in parts])
    if found.size != expected.size:
        print(f"{found.size} numbers against the peer's {expected.size}", file=sys.stderr)
        return None
    differs = (found != expected) & ~(np.isnan(found) & np.isnan(expected))
    largest = float(np.abs(found[differs] - expected[differs]).max(initial=0))
    return largest if np.isfinite(largest) else None


def judge(case: Case, inputs: Inputs, found: Array) -> dict[str, Any]:
    bystander = case.opencv if case.opencv is not case.judge else None
    return {
        "peer": case.judge_name,
        "tolerance": case.tolerance,
        "difference": difference(found, case.judge(inputs)),
        "from_opencv": difference(found, bystander(inputs)) if bystander else None,
    }


def race(case: Case, inputs: Inputs, found: Array) -> dict[str, Any]:
    """One timed run of a judge that takes seconds, and how far `found` is from its result."""
    start = time.perf_counter()
    expected = case.judge(inputs)
    ms = (time.perf_counter() - start) * 1e3
    errors = np.abs(found - expected.ravel())
    return {"ms": ms, "largest": float(errors.max()), "mean": float(errors.mean())}


def median_ms(run: Run, inputs: Inputs, runs: int) -> float:
    """As benches/src/timing.rs does it."""
    run(inputs)
    warm = time.perf_counter() + WARM_UP_SECONDS
    while time.perf_counter() < warm:
        run(inputs)
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = run(inputs)
        times.append(time.perf_counter() - start)
        del result
    return statistics.median(times) * 1e3


def main() -> None:
    folder, threads = Path(sys.argv[1]), int(sys.argv[2])
    cv2.setNumThreads(threads)
    for group in Path(__file__).parent.glob("*.py"):
        importlib.import_module(group.stem)
    inputs = Inputs(**{field.name: np.load(folder / f"{field.name}.npy") for field in fields(Inputs)})
    for request in map(json.loads, sys.stdin):
        case = CASES[request["case"]]
        if "judge" in request:
            answer: Any = judge(case, inputs, np.load(request["judge"]))
        elif "race" in request:
            answer = race(case, inputs, np.load(request["race"]))
        else:
            answer = median_ms(case.opencv, inputs, request["runs"]) if case.opencv and case.is_timed else None
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
