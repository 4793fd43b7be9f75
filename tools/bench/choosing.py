"""Sets `auto` beside random search, on the simulator's spaces and on a large made-up recording: choosing.py HONE

On the simulator, an exhaustive run gives the optimum. A replayed trial costs the same whoever chose it, so what `auto`
takes beyond random search is the time to choose.
"""

import itertools
import json
import math
import random
import statistics
import sys
import time
from pathlib import Path

from home import new_home

SEEDS = range(1, 11)
STRATEGIES = ("auto", "random")
CHECKPOINTS = (25, 50, 100, 200)
PROBLEMS = (
    "gemm m=256 n=512 k=1024",
    "gemm m=48 n=4000 k=768",
    "gemm m=1500 n=700 k=300",
    "gemm/gelu m=512 n=1024 k=512",
)
LONG_JOBS = (200, 1000, 5000)
VALUES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
PARAMS = "abcde"


def trial_times(hone: Path, problem: str, *options: str) -> list[float]:
    with new_home(hone) as home:
        job = home.ask("tune", *problem.split(), "--device=sim:910b2", *options)["job"]
        trials = home.run("trials", str(job), "--json").splitlines()
    return [json.loads(trial)["time_ns"] or math.inf for trial in trials]


def compare_quality(hone: Path) -> None:
    optima = {problem: min(trial_times(hone, problem, "--strategy=exhaustive")) for problem in PROBLEMS}
    print("Share of the optimum's speed after", *CHECKPOINTS, "trials")
    for strategy in STRATEGIES:
        options = (f"--strategy={strategy}", f"--trials={CHECKPOINTS[-1]}")
        runs = [
            (optima[problem], trial_times(hone, problem, *options, f"--seed={seed + 100 * place}"))
            for place, problem in enumerate(PROBLEMS)
            for seed in SEEDS
        ]
        shares = (statistics.mean(optimum / min(times[:count]) for optimum, times in runs) for count in CHECKPOINTS)
        print(f"{strategy:8}", *(f"{share:.3f}" for share in shares), flush=True)


def write_recording(path: Path) -> int:
    """A noisy bowl, as a Kernel Tuner cache. Gives the number of configs."""
    noise = random.Random(1)
    cache = {}
    for config in itertools.product(VALUES, repeat=len(PARAMS)):
        cost = sum((math.log2(value) - best) ** 2 for best, value in enumerate(config))
        entry = dict(zip(PARAMS, config, strict=True))
        cache[",".join(map(str, config))] = {**entry, "time": (1 + cost) * noise.uniform(1, 1.3)}
    header = {"device_name": "made up", "kernel_name": "bowl", "tune_params_keys": list(PARAMS)}
    path.write_text(json.dumps({**header, "tune_params": dict.fromkeys(PARAMS, VALUES), "cache": cache}))
    return len(cache)


def replay_seconds(hone: Path, recording: Path, strategy: str, trials: int) -> float:
    with new_home(hone) as home:
        home.run("status")
        began = time.perf_counter()
        home.run("tune", f"--replay={recording}", f"--strategy={strategy}", f"--trials={trials}", "--seed=1")
        seconds = time.perf_counter() - began
        if home.select("SELECT count(*) FROM trials") != [(trials,)]:
            sys.exit(f"{strategy} did not try {trials} configs")
    return seconds


def compare_cost(hone: Path) -> None:
    with new_home(hone) as scratch:
        recording = scratch.path / "bowl.json"
        print(f"{write_recording(recording):,} configs, medians of 3\ntrials  auto (s)  random (s)  choosing (ms)")
        for trials in LONG_JOBS:
            auto, blind = (
                statistics.median(replay_seconds(hone, recording, strategy, trials) for _ in range(3))
                for strategy in STRATEGIES
            )
            print(f"{trials:6}  {auto:8.2f}  {blind:10.2f}  {1000 * (auto - blind) / trials:13.2f}", flush=True)


if __name__ == "__main__":
    compare_quality(Path(sys.argv[1]))
    compare_cost(Path(sys.argv[1]))
