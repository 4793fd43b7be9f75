"""Compares how soon hone and Kernel Tuner's strategies come near the optimum of recorded search spaces."""

import argparse
import gzip
import json
import math
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from itertools import accumulate
from pathlib import Path
from typing import Any

from search_plot import Series, plot

TRIALS = 200
COLUMNS = (25, 50, 100, 200)
PEER_STRATEGIES = "random_sample,genetic_algorithm,simulated_annealing,bayes_opt,adaptive_tabu_greywolf"

Curve = list[float]  # the share of the optimum's speed after each trial
Curves = dict[Path, Curve]  # of one seed, by recording


@dataclass(frozen=True)
class Recording:
    header: dict[str, Any]
    entries: dict[str, dict[str, Any]]
    optimum_ms: float


def time_ms(entry: dict[str, Any]) -> float:
    failed = "__error__" in entry or isinstance(entry.get("time"), str)
    return math.inf if failed else float(entry["time"])


@cache
def load(path: Path) -> Recording | None:
    """None for a file that is not a Kernel Tuner cache. Samples are dropped, since no strategy reads them."""
    data = path.read_bytes()
    header = json.loads(gzip.decompress(data) if path.suffix == ".gz" else data)
    if "cache" not in header:
        return None
    entries = {
        key: {name: value for name, value in entry.items() if name != "times"}
        for key, entry in header.pop("cache").items()
        if entry.get("__error__", entry.get("time")) != "InvalidConfig"
    }
    return Recording(header, entries, min(map(time_ms, entries.values())))


def recording_of(path: Path) -> Recording:
    recording = load(path)
    assert recording
    return recording


def curve_of(path: Path, times_ms: list[float]) -> Curve:
    """A search that stops early keeps what it had."""
    best = list(accumulate((times_ms + [math.inf] * TRIALS)[:TRIALS], min))
    return [min(1, recording_of(path).optimum_ms / ms) for ms in best]


def seed_for(path: Path, seed: int) -> int:
    """Recordings of one kernel share a space, where one seed would give them all the same luck."""
    return zlib.crc32(f"{seed} {path.name}".encode())


def run_hone(program: Path, home: Path, path: Path, strategy: str, seed: int) -> Curve:
    """Leaves the store in `home` with its daemon stopped, so that it can be copied."""

    def hone(*args: object) -> str:
        command = [str(program), *map(str, args), "--json"]
        done = subprocess.run(command, env=os.environ | {"HONE_HOME": str(home)}, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(command)}: {done.stderr}")
        return done.stdout

    try:
        search = ("--trials", TRIALS, "--strategy", strategy, "--seed", seed_for(path, seed))
        job = json.loads(hone("tune", "--replay", path, *search))
        trials = [json.loads(line) for line in hone("trials", job["job"]).splitlines()]
    finally:
        hone("stop")
    if len(trials) != min(TRIALS, len(recording_of(path).entries)) or any(trial["reused"] for trial in trials):
        raise RuntimeError(f"{path}: the job did not try {TRIALS} new configs")
    return curve_of(path, [trial["time_ns"] / 1e6 if trial["status"] == "ok" else math.inf for trial in trials])


def tune_family(program: Path, strategy: str, transfer: bool, family: list[Path], seed: int) -> tuple[Curves, Curves]:
    """Tunes the recordings of one kernel in an empty store, and then each after all the others.

    The others come in rotation, so that every cold run's store serves as the start of one such chain.
    """
    cold: Curves = {}
    warm: Curves = {}
    for first in range(len(family)):
        chain = family[first:] + family[:first]
        with tempfile.TemporaryDirectory(prefix="hone-") as home:
            curves = [run_hone(program, Path(home), path, strategy, seed) for path in chain[: None if transfer else 1]]
        cold[chain[0]] = curves[0]
        if len(curves) > 1:
            warm[chain[-1]] = curves[-1]
    return cold, warm


@cache
def peer_cache(path: Path, folder: Path) -> Path:
    recording = recording_of(path)
    slim = folder / f"{os.getpid()}-{path.name}.json"
    slim.write_text(json.dumps(recording.header | {"cache": recording.entries}))
    return slim


def run_peer(folder: Path, strategy: str, path: Path, seed: int) -> Curve:
    import numpy  # type: ignore[import-not-found,unused-ignore]
    from kernel_tuner import tune_kernel  # type: ignore[import-untyped,import-not-found,unused-ignore]

    recording = recording_of(path)
    names = recording.header["tune_params_keys"]
    kernel = recording.header["kernel_name"]

    def key_of(config: dict[str, Any]) -> str:
        return ",".join(str(config[name]) for name in names)

    def is_recorded(*values: Any) -> bool:
        config = values[0] if isinstance(values[0], dict) else dict(zip(names, values, strict=True))
        return key_of(config) in recording.entries

    random.seed(seed_for(path, seed))
    numpy.random.seed(seed_for(path, seed))
    with warnings.catch_warnings(), redirect_stdout(None):
        warnings.simplefilter("ignore")
        results, _ = tune_kernel(
            kernel,
            f"__global__ void {kernel}() {{}}",
            recording.header["problem_size"],
            [],
            {name: recording.header["tune_params"][name] for name in names},
            restrictions=is_recorded,
            strategy=strategy,
            strategy_options={"max_fevals": TRIALS},
            cache=str(shutil.copy(peer_cache(path, folder), folder / f"{os.getpid()}.json")),  # which it rewrites
            simulation_mode=True,
            quiet=True,
        )
    tried = dict.fromkeys(key_of(result) for result in results if result)
    return curve_of(path, [time_ms(recording.entries[key]) for key in tried if key in recording.entries])


def run_all(pool: Executor, label: str, run: Callable[[Any, int], Any], subjects: list[Any], seeds: int) -> list[Any]:
    """Gives each result with its subject."""
    start = time.perf_counter()
    futures = [(subject, pool.submit(run, subject, seed)) for seed in range(1, seeds + 1) for subject in subjects]
    results = [(subject, future.result()) for subject, future in futures]
    print(f"{label}: {(time.perf_counter() - start) / seeds:.1f} s a seed", file=sys.stderr)
    return results


def mean_curve(curves: Iterable[Curve]) -> Curve:
    return [statistics.fmean(shares) for shares in zip(*curves, strict=True)]


def measure(args: argparse.Namespace, paths: list[Path]) -> dict[str, list[tuple[Path, Curve]]]:
    families: dict[tuple[str, ...], list[Path]] = {}
    for path in paths:
        header = recording_of(path).header
        families.setdefault((header["kernel_name"], *header["tune_params_keys"]), []).append(path)
    rows: dict[str, list[tuple[Path, Curve]]] = {}
    with tempfile.TemporaryDirectory(prefix="hone-peer-") as folder, ProcessPoolExecutor(args.jobs) as pool:
        for strategy in filter(None, args.strategies.split(",")):
            label = f"hone {strategy}"
            ours = partial(tune_family, args.hone, strategy, strategy == "auto" and not args.cold)
            results = run_all(pool, label, ours, list(families.values()), args.seeds)
            rows[label] = [run for _, (cold, _) in results for run in cold.items()]
            rows[f"{label}, other GPUs first"] = [run for _, (_, warm) in results for run in warm.items()]
        for strategy in filter(None, args.peer_strategies.split(",")):
            label = f"Kernel Tuner {version('kernel-tuner')} {strategy}"
            rows[label] = run_all(pool, label, partial(run_peer, Path(folder), strategy), paths, args.seeds)
    return {label: runs for label, runs in rows.items() if runs}


def print_table(heading: str, curves: dict[str, Curve]) -> None:
    print(f"| {heading} | {' | '.join(map(str, COLUMNS))} |\n|---|{'---|' * len(COLUMNS)}")
    for label, curve in curves.items():
        print(f"| {label} | {' | '.join(f'{curve[trials - 1]:.3f}' for trials in COLUMNS)} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hone", type=Path, help="the hone program")
    parser.add_argument("recordings", type=Path, help="a folder of whole Kernel Tuner caches, gzipped or not")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="runs at once")
    parser.add_argument("--strategies", default="auto", help="hone's, joined by commas")
    parser.add_argument("--peer-strategies", default=PEER_STRATEGIES, help="Kernel Tuner's; may be empty")
    parser.add_argument("--cold", action="store_true", help="leave out auto with the other GPUs tuned first")
    parser.add_argument("--each", action="store_true", help="add a table for each recording")
    parser.add_argument("--plot", type=Path, help="the SVG file to write")
    args = parser.parse_args()
    args.hone = args.hone.resolve()
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # The runs already fill the cores.

    paths = [path for path in sorted(args.recordings.glob("*.json*")) if load(path)]
    if not paths or args.seeds < 1:
        parser.error(f"it needs at least one seed, and a Kernel Tuner cache in {args.recordings}")
    rows = measure(args, paths)
    means = {label: mean_curve(curve for _, curve in runs) for label, runs in rows.items()}
    print(f"Share of the optimum's speed: mean over {len(paths)} recordings and {args.seeds} seeds.\n")
    print_table("Trials", means)
    for path in paths if args.each else []:
        own = {label: [curve for each, curve in runs if each == path] for label, runs in rows.items()}
        print_table(path.name, {label: mean_curve(curves) for label, curves in own.items() if curves})
    if args.plot:
        args.plot.write_text(plot([Series(label, curve, label.startswith("hone")) for label, curve in means.items()]))


if __name__ == "__main__":
    main()
