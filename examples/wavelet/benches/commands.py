"""Measures whole commands on the simulated clip: peak memory, and unequal ranks."""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

Command = list[str]

GROUP = 16
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
THIS_MACHINE_ONLY = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader", "OMPI_MCA_oob_tcp_if_include": "lo"}


class Bench:
    def __init__(self, binary: Path, size: str) -> None:
        self.binary = str(binary.resolve())
        self.width, self.height = size.split("x")

    def clip(self, groups: int) -> str:
        name = f"{groups}.y4m"
        if not Path(name).exists():
            size = ["--width", self.width, "--height", self.height, "--frames", str(groups * GROUP)]
            subprocess.run([self.binary, "sample", "-o", name, *size], check=True)
        return name

    def encode(self, clip: str, output: str = "out.hcvw") -> Command:
        return [self.binary, "encode", clip, "-o", output]


def start(command: Command) -> subprocess.Popen[str]:
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def report_of(process: subprocess.Popen[str]) -> str:
    report = process.communicate()[1]
    if process.returncode != 0:
        raise SystemExit(report)
    return report


def rate(report: str) -> float:
    """Frames a second, from the first group's start to the last one's write."""
    return float(re.findall(r"([\d.]+) a second", report)[0])


def peak_megabytes(command: Command) -> float:
    """Of the largest process."""
    _, status, usage = os.wait4(start(command).pid, 0)
    if status != 0:
        raise SystemExit(f"{command} failed")
    return usage.ru_maxrss / 1e3


def memory(bench: Bench, groups: int, ranks: int, rounds: int) -> None:
    launcher = [*MPIRUN, "-n", str(ranks)] if ranks > 1 else []
    for length in groups, 10 * groups:
        for command in bench.encode(bench.clip(length)), [bench.binary, "decode", "out.hcvw", "-o", os.devnull]:
            peaks = [peak_megabytes(launcher + command) for _ in range(rounds)]
            print(f"{length * GROUP} frames, {command[1]}: {min(peaks):.0f} to {max(peaks):.0f} MB")


def unequal(bench: Bench, groups: int, threads: list[int], rounds: int) -> None:
    """Each rank has cores of its own. The equal split runs as many groups on each, at the same time."""
    cores = sorted(os.sched_getaffinity(0))
    if sum(threads) > len(cores):
        raise SystemExit(f"the ranks need {sum(threads)} cores, and there are {len(cores)}")
    pins = []
    for rank, count in enumerate(threads):
        own = ",".join(map(str, cores[sum(threads[:rank]) :][:count]))
        pins.append(["env", "HCV_DEVICE=cpu", f"HCV_THREADS={count}", "taskset", "-c", own])

    def alone(rank: int, length: int) -> subprocess.Popen[str]:
        return start([*MPIRUN, "-n", "1", *pins[rank], *bench.encode(bench.clip(length), f"{rank}.hcvw")])

    def at_once(lengths: list[int]) -> list[float]:
        jobs = [alone(rank, length) for rank, length in enumerate(lengths)]
        return [rate(report_of(job)) for job in jobs]

    together = [word for pin in pins for word in [":", "-n", "1", *pin, *bench.encode(bench.clip(groups))]][1:]
    parts = [groups * count // sum(threads) for count in threads]
    ratios = []
    for _ in range(rounds):
        apart = [rate(report_of(alone(rank, part))) for rank, part in enumerate(parts)]
        report = report_of(start(MPIRUN + together))
        equal = len(threads) * min(at_once([groups // len(threads)] * len(threads)))
        ratios.append([each / sum(apart) for each in (rate(report), equal)])
        shares = " ".join(re.findall(r"[\d.]+%", report))
        print(f"frames a second: apart {apart}, dealt {rate(report)} as {shares}, split equally {equal:.1f}")
    dealt, equal = map(statistics.median, zip(*ratios))
    print(f"of the sum apart: dealt {dealt:.0%}, split equally {equal:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["memory", "unequal"])
    parser.add_argument("binary", type=Path, help="wavelet, built with --features mpi for more than one rank")
    parser.add_argument("--size", default="640x360", metavar="WxH")
    parser.add_argument("--groups", type=int, default=40, help=f"the clip's length, in groups of {GROUP} frames")
    parser.add_argument("--ranks", type=int, default=1, help="for memory")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2, 4, 8], help="for unequal: of each rank")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    bench = Bench(options.binary, options.size)
    os.environ.update(THIS_MACHINE_ONLY)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if options.study == "memory":
            memory(bench, options.groups, options.ranks, options.rounds)
        else:
            unequal(bench, options.groups, options.threads, options.rounds)


if __name__ == "__main__":
    main()
