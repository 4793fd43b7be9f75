"""Runs `hone nightly run` night after night on a simulated chip with noise and drift, and scores its verdicts.

Each shape turns slower, for good, on a random night after the first. Only the chip's file knows which. Any other
news is a false alarm, apart from a slowdown that is found late. A switch is a change of winner that gains less than
half a percent on the same chip without noise. The exit status is 1 if a target is missed.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from home import Home, new_home

# At these sizes the swizzle seldom matters, so most winners have equals.
PARAMS = {"l1_m": [64, 128], "l1_n": [128], "l1_k": [256], "l0_k": [64], "swizzle_offset": [1, 2, 3]}
EQUAL = 1.005
Shape = tuple[int, ...]


def shape_of(text: str) -> Shape:
    return tuple(json.loads(text)[name] for name in "mnk")


def true_times(hone: Path, shapes: list[Shape]) -> dict[tuple[Shape, str, str], int]:
    params = [f"--param={name}={','.join(map(str, values))}" for name, values in PARAMS.items()]
    with new_home(hone) as home:
        home.write_shapes(shapes)
        home.run("tune", "gemm", "--shapes=shapes.csv", "--device=sim:910b2", "--strategy=exhaustive", *params)
        rows = home.select(
            "SELECT p.shape, o.name, t.config, t.time_ns FROM trials t"
            " JOIN problems p ON p.id = t.problem_id JOIN operations o ON o.id = t.operation_id"
        )
    return {(shape_of(shape), name, config): time for shape, name, config, time in rows}


def pass_nights(home: Home, options: argparse.Namespace, seed: int, onsets: dict[Shape, int]) -> Iterator[Any]:
    """Gives each row that a night adds to the history, after the night's number."""
    suite = {"operations": "gemm", "shapes": "shapes.csv", "devices": "sim:lab", "params": PARAMS}
    home.write("plan.json", {"window": "30m", "suites": [suite]})
    last = 0
    for night in range(options.nights):
        faults = [
            {"shape": dict(zip("mnk", shape, strict=True)), "slowdown": options.slowdown}
            for shape, onset in onsets.items()
            if onset <= night
        ]
        conditions = {"night": night, "drift": options.drift, "faults": faults}
        noise = {"sigma": options.noise, "seed": seed}
        home.write("chips/lab.json", {"like": "910b2", "noise": noise, "conditions": conditions})
        home.run("nightly", "run", "plan.json", statuses=(0, 1))
        rows = home.select(
            "SELECT h.id, p.shape, o.name, h.config, coalesce(h.verdict, h.event) FROM history h"
            " JOIN problems p ON p.id = h.problem_id JOIN operations o ON o.id = h.operation_id"
            " WHERE h.id > ? ORDER BY h.id",
            last,
        )
        for row in rows:
            last = row[0]
            yield night, shape_of(row[1]), *row[2:]


def score(options: argparse.Namespace, seed: int) -> Counter[str]:
    generator = random.Random(seed)
    sizes = range(32, 289, 32)
    shapes: list[Shape] = generator.sample([(m, n, k) for m in sizes for n in sizes for k in sizes], options.shapes)
    onsets = {shape: generator.randrange(1, options.nights) for shape in shapes}
    truth = true_times(options.hone, shapes)
    counts = Counter(slowdowns=len(onsets))
    winners: dict[Shape, int] = {}
    found: set[Shape] = set()
    with new_home(options.hone) as home:
        home.write_shapes(shapes)
        for night, shape, name, config, event in pass_nights(home, options, seed, onsets):
            if event in ("tuned", "replaced"):
                counts["switches"] += shape in winners and winners[shape] < EQUAL * truth[shape, name, config]
                winners[shape] = truth[shape, name, config]
                continue
            counts["checks"] += 1
            if event == "slower" and night >= onsets[shape] and shape not in found:
                found.add(shape)
                counts["caught" if night == onsets[shape] else "late"] += 1
            elif event == "noisy":
                counts["noisy"] += 1
            elif event not in ("first", "steady"):
                counts["false alarms"] += 1
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hone", type=Path, help="the hone program")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5, 6])
    parser.add_argument("--nights", type=int, default=30)
    parser.add_argument("--shapes", type=int, default=50)
    parser.add_argument("--noise", type=float, default=0.03, help="of each sample")
    parser.add_argument("--drift", type=float, default=0.02, help="of the whole device, each night")
    parser.add_argument("--slowdown", type=float, default=1.1)
    options = parser.parse_args()
    columns = ["checks", "false alarms", "switches", "noisy", "slowdowns", "caught", "late"]
    total: Counter[str] = Counter()
    calm = True
    print("seed", *columns, sep="  ")
    for seed in options.seeds:
        counts = score(options, seed)
        print(f"{seed:4}", *(f"{counts[name]:{len(name)}}" for name in columns), sep="  ", flush=True)
        calm &= counts["false alarms"] <= 1 and counts["switches"] == 0
        total += counts
    print(" all", *(f"{total[name]:{len(name)}}" for name in columns), sep="  ")
    share = total["caught"] / total["slowdowns"]
    print(f"{share:.1%} of the slowdowns were caught on their first night")
    raise SystemExit(0 if calm and share >= 0.95 else 1)


if __name__ == "__main__":
    main()
