"""Times building the spaces of T1 files, in hone and in Kernel Tuner: space.py BENCH_SPACE T1_FILE..."""

import json
import statistics
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

from kernel_tuner.searchspace import Searchspace  # type: ignore[import-untyped,import-not-found,unused-ignore]

ROUNDS = 5


def time_kernel_tuner(path: Path) -> tuple[int, float]:
    """Reading the file is left out of the time. Values are evaluated as Kernel Tuner's own T1 loader does."""
    space = json.loads(path.read_text())["ConfigurationSpace"]
    params = {param["Name"]: list(eval(param["Values"])) for param in space["TuningParameters"]}
    conditions = [condition["Expression"] for condition in space.get("Conditions", [])]
    size = 0
    seconds = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        size = Searchspace(params, list(conditions), max_threads=2**31).size
        seconds.append(time.perf_counter() - start)
    return size, statistics.median(seconds)


def time_hone(program: str, path: Path) -> tuple[int, float]:
    size, seconds = subprocess.run([program, path], check=True, stdout=subprocess.PIPE, text=True).stdout.split()
    return int(size), float(seconds)


def main() -> None:
    print(f"| File | Valid configs | hone | Kernel Tuner {version('kernel-tuner')} | Ratio |\n|---|---|---|---|---|")
    for path in map(Path, sys.argv[2:]):
        size, ours = time_hone(sys.argv[1], path)
        their_size, theirs = time_kernel_tuner(path)
        if size != their_size:
            sys.exit(f"{path}: hone finds {size} valid configs, and Kernel Tuner {their_size}")
        print(f"| {path.stem} | {size:,} | {ours * 1e3:.1f} ms | {theirs * 1e3:.0f} ms | {theirs / ours:.1f} |")


if __name__ == "__main__":
    main()
