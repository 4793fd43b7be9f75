"""Times an exhaustive, verified run of the same kernel and space in hone and in Kernel Tuner: tuning.py HONE [ROUNDS]

Each run is a fresh process with empty caches. The two winners are then timed side by side in this process.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
Config = dict[str, int]


@dataclass(frozen=True)
class Case:
    kernel: str
    shape: dict[str, int]
    side: int
    inputs: int
    params: dict[str, list[int]]
    grid_div_x: list[str]
    grid_div_y: list[str]

    def file(self, suffix: str) -> Path:
        return EXAMPLES / self.kernel / (self.kernel + suffix)


CASES = {
    "matmul": Case(
        "matmul", {"n": 512}, 512, 2, {"BX": [1, 4, 16], "TX": [1, 2, 4, 8], "TY": [1, 2, 4, 8]}, ["BX", "TX"], ["TY"]
    ),
    "stencil": Case(
        "stencil",
        {"w": 1024, "h": 1024},
        1024,
        1,
        {"BX": [1, 2, 4, 8, 16], "TY": list(range(1, 9)), "USE_LOCAL": [0, 1]},
        ["BX"],
        ["TY"],
    ),
}


def run_kernel_tuner(case: Case, params: dict[str, list[int]], iterations: int) -> list[Any]:
    """Imports are here so that a run's process pays for them, as a user's script does."""
    import kernel_tuner  # type: ignore[import-untyped,import-not-found,unused-ignore]
    import numpy as np  # type: ignore[import-not-found,unused-ignore]

    random = np.random.default_rng(1)
    inputs = [random.uniform(-1, 1, (case.side, case.side)).astype(np.float32) for _ in range(case.inputs)]
    if case.kernel == "matmul":
        expected = inputs[0] @ inputs[1]
    else:
        edged = np.pad(inputs[0], 1, mode="edge")
        expected = 0.2 * (inputs[0] + edged[:-2, 1:-1] + edged[2:, 1:-1] + edged[1:-1, :-2] + edged[1:-1, 2:])
    arguments = [np.zeros_like(expected), *inputs, *(np.int32(size) for size in case.shape.values())]
    results, _ = kernel_tuner.tune_kernel(
        case.kernel,
        case.file(".cl").read_text(),
        (case.side, case.side),
        arguments,
        params,
        grid_div_x=case.grid_div_x,
        grid_div_y=case.grid_div_y,
        block_size_names=["BX"],
        answer=[expected] + [None] * (len(arguments) - 1),
        atol=1e-3,
        iterations=iterations,
        lang="OpenCL",
        quiet=True,
    )
    return list(results)


def timed(command: list[str], stop: list[str] | None = None) -> tuple[float, Any]:
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {"HONE_HOME": home, "POCL_CACHE_DIR": home + "/pocl", "XDG_CACHE_HOME": home + "/xdg"}
        start = time.perf_counter()
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if stop:
            subprocess.run(stop, env=env, capture_output=True, check=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return seconds, json.loads(done.stdout)


def speed_ratio(case: Case, ours: Config, theirs: Config) -> float:
    """How many times faster our winner runs than theirs, under Kernel Tuner's own timer."""

    def milliseconds(config: Config) -> float:
        (result,) = run_kernel_tuner(case, {name: [int(config[name])] for name in case.params}, 31)
        return float(statistics.median(result["times"]))

    return statistics.median(milliseconds(theirs) / milliseconds(ours) for _ in range(3))


def compare(hone: str, case: Case, rounds: int) -> None:
    shape = [f"{name}={size}" for name, size in case.shape.items()]
    tune = [hone, "tune", str(case.file(".json")), *shape, "--strategy", "exhaustive", "--json"]
    for _ in range(rounds):
        ours, report = timed(tune, [hone, "stop"])
        theirs, (count, winner) = timed([sys.executable, __file__, "--peer", case.kernel])
        result = report["results"][0]
        if result["counts"]["ok"] != count:
            sys.exit(f"hone verified {result['counts']['ok']} configs, and Kernel Tuner {count}")
        speed = speed_ratio(case, result["config"], winner)
        print(f"| {case.kernel} | {count} | {ours:.1f} s | {theirs:.1f} s | {theirs / ours:.2f} | {speed:.2f} |")


def main() -> None:
    if sys.argv[1] == "--peer":
        case = CASES[sys.argv[2]]
        results = run_kernel_tuner(case, case.params, iterations=7)
        best = min(results, key=lambda result: result["time"])
        print(json.dumps([len(results), {name: best[name] for name in case.params}]))
        return
    print("| Kernel | Configs | hone | Kernel Tuner | Ratio | Winner's speed over theirs |\n|---|---|---|---|---|---|")
    for case in CASES.values():
        compare(sys.argv[1], case, int(sys.argv[2]) if len(sys.argv) > 2 else 1)


if __name__ == "__main__":
    main()
