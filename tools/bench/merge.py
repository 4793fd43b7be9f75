"""Times `hone merge` on stores of two sizes, and one night's shards one after another: merge.py HONE

One shape is tuned on the simulator, and its rows are repeated for other shapes, with their samples and answers.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from home import Home, new_home, peak_mb

ROUNDS = 3
TRIALS_PER_SHAPE = 1000
SHARD_SHAPES = 10
SHARDS = 20
TARGET_RATIO = 15
REPEAT_SHAPE = """
    BEGIN;
    CREATE TEMP TABLE copy AS
        WITH RECURSIVE c(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM c WHERE n < {shapes} - 1)
        SELECT n, n * (SELECT max(id) FROM trials) AS shift FROM c;
    INSERT INTO problems SELECT 1 + n, op, replace(key, 'm={m} ', printf('m=%d ', {m} + n)),
        json_set(shape, '$.m', {m} + n), tensors, attributes FROM copy, problems;
    INSERT INTO trials
        (id, problem_id, device_id, operation_id, config, method, job_id, status, verified, time_ns, detail)
        SELECT id + shift, 1 + n, device_id, operation_id, config, method, job_id, status, verified, time_ns, detail
        FROM copy CROSS JOIN trials;
    INSERT INTO sample_sets SELECT NULL, trial_id + shift, job_id, stage, ns FROM copy CROSS JOIN sample_sets;
    INSERT INTO job_trials SELECT NULL, job_id, 1 + n, trial_id + shift, finals_ns FROM copy CROSS JOIN job_trials;
    INSERT INTO answers SELECT 1 + n, model_id, trial_id + shift, job_id, time_ns, default_time_ns, updated
        FROM copy, answers;
    COMMIT;
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    client_mb: float
    daemon_mb: float


def write_store(hone: Path, file: Path, shapes: int, first_m: int) -> Path:
    with new_home(hone) as home:
        problem = ["gemm", f"m={first_m}", "n=64", "k=64", "--device=sim:910b2"]
        home.run("tune", *problem, "--strategy=random", f"--trials={TRIALS_PER_SHAPE}")
        home.edit(REPEAT_SHAPE.format(shapes=shapes, m=first_m))
        home.run("backup", str(file))
    return file


def merge(home: Home, file: Path, new_trials: int) -> Cost:
    daemon = home.ask("status")["pid"]
    began = time.perf_counter()
    with subprocess.Popen([home.hone, "merge", file, "--json"], env=home.environment, stdout=subprocess.PIPE) as client:
        usage = os.wait4(client.pid, 0)[2]
        seconds = time.perf_counter() - began
        tally = json.loads(client.communicate()[0])["stores"][0]
    if tally.get("trials") != new_trials:
        sys.exit(f"expected {new_trials} new trials: {tally}")
    return Cost(seconds, usage.ru_maxrss / 1e3, peak_mb(daemon))


def merge_into_empty(hone: Path, file: Path, trials: int) -> Cost:
    with new_home(hone) as home:
        return merge(home, file, trials)


def compare_sizes(hone: Path, folder: Path) -> Path:
    print(f"Medians of {ROUNDS}\n   trials  file (MB)  seconds  client (MB)  daemon (MB)")
    seconds = []
    for trials in (100_000, 1_000_000):
        file = write_store(hone, folder / "store.db", trials // TRIALS_PER_SHAPE, 64)
        costs = sorted((merge_into_empty(hone, file, trials) for _ in range(ROUNDS)), key=lambda cost: cost.seconds)
        cost, size = costs[ROUNDS // 2], file.stat().st_size / 1e6
        print(f"{trials:9,}  {size:9.0f}  {cost.seconds:7.2f}  {cost.client_mb:11.0f}  {cost.daemon_mb:11.0f}")
        seconds.append(cost.seconds)
    ratio = seconds[1] / seconds[0]
    print(f"{ratio:.1f} times as long; the target is under {TARGET_RATIO}")
    return file


def time_shards(hone: Path, folder: Path, large: Path) -> None:
    trials = SHARD_SHAPES * TRIALS_PER_SHAPE
    files = [write_store(hone, folder / f"{i}.db", SHARD_SHAPES, 2000 + i * SHARD_SHAPES) for i in range(SHARDS)]
    with new_home(hone) as home:
        into_empty = statistics.median(merge(home, file, trials).seconds for file in files)
    with new_home(hone) as home:
        home.run("merge", str(large))
        into_large = statistics.median(merge(home, file, trials).seconds for file in files)
    print(f"A shard of {trials:,} trials, {files[0].stat().st_size / 1e6:.1f} MB, median of {SHARDS} in a row:")
    print(f"{into_empty:.3f} s into a new store, {into_large:.3f} s into the large one")


def main() -> None:
    hone = Path(sys.argv[1])
    with new_home(hone) as scratch:
        time_shards(hone, scratch.path, compare_sizes(hone, scratch.path))


if __name__ == "__main__":
    main()
