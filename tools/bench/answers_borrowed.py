"""Tunes the odd rows of a file of GEMM shapes on the simulator in fp16, and judges the answers for the even rows.

An even row's own speed is that of its winner when it is tuned too, with the same budget, in a copy of the store.
"""

import argparse
import csv
import json
import shutil
import socket
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import environ
from pathlib import Path
from typing import Any, TextIO

DEVICE = "sim:910b2"
Json = dict[str, Any]


@dataclass(frozen=True)
class Daemon:
    stream: TextIO

    def call(self, method: str, **params: Any) -> Json:
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=self.stream, flush=True)
        reply: Json = next(message for message in map(json.loads, self.stream) if "id" in message)
        if "error" in reply:
            raise SystemExit(f"{method}: {reply['error']['message']}")
        return dict(reply["result"])

    def tune(self, problems: list[Json], **options: Any) -> Json:
        job = self.call("submit", op="gemm", device=DEVICE, space="wide", problems=problems, **options)
        report = self.call("watch", **job)
        if report["state"] != "done":
            raise SystemExit(f"the job {report['state']}: {report['message']}")
        return report

    def time_config(self, problem: Json, answer: Json) -> float:
        params = {name: [value] for name, value in answer["config"].items()}
        report = self.tune([problem], kernels=answer["operation"], params=params, strategy="exhaustive")
        trials = self.call("trials", job=report["job"])["trials"]
        return float(next(trial["time_ns"] for trial in trials if trial["config"] == answer["config"]))


@contextmanager
def daemon_in(home: Path, hone: Path) -> Iterator[Daemon]:
    environment = {**environ, "HONE_HOME": str(home)}
    subprocess.run([hone, "devices"], env=environment, check=True, stdout=subprocess.DEVNULL)
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(home / "hone.sock"))
            with connection.makefile("rw") as stream:
                yield Daemon(stream)
    finally:
        subprocess.run([hone, "stop"], env=environment, check=True, capture_output=True)


@dataclass(frozen=True)
class Outcome:
    problem: Json
    match: str
    share: float
    default_share: float


def read_problems(path: Path) -> list[Json]:
    with path.open(newline="") as file:
        return [
            {
                "shape": {name: int(row[name]) for name in "mnk"},
                "tensors": {name: "fp16:" + row[name].partition(":")[2] for name in "ABC"},
            }
            for row in csv.DictReader(file)
        ]


def tune_halves(hone: Path, work: Path, odd: list[Json], even: list[Json], budget: Json) -> None:
    for name in ("odd", "all"):
        shutil.rmtree(work / name, ignore_errors=True)
    with daemon_in(work / "odd", hone) as daemon:
        daemon.tune(odd, **budget)
    shutil.copytree(work / "odd", work / "all")
    with daemon_in(work / "all", hone) as daemon:
        (work / "winners.json").write_text(json.dumps(daemon.tune(even, **budget)["results"]))


def judge(hone: Path, work: Path, even: list[Json]) -> list[Outcome]:
    winners = json.loads((work / "winners.json").read_text())
    with daemon_in(work / "odd", hone) as daemon:
        answers = [daemon.call("best", op="gemm", device=DEVICE, **problem) for problem in even]
    with daemon_in(work / "all", hone) as daemon:
        return [
            Outcome(
                problem,
                answer["match"],
                winner["time_ns"] / daemon.time_config(problem, answer),
                winner["time_ns"] / winner["default_time_ns"],
            )
            for problem, answer, winner in zip(even, answers, winners, strict=True)
        ]


def print_summary(outcomes: list[Outcome]) -> None:
    print("| Match | Shapes | Share of their own tuned speed | The lowest | The default's share |")
    print("|---|---|---|---|---|")
    for match in ("exact", "bucket", "nearest", "default", "all"):
        if chosen := [outcome for outcome in outcomes if match in (outcome.match, "all")]:
            shares = [outcome.share for outcome in chosen]
            default = statistics.geometric_mean(outcome.default_share for outcome in chosen)
            mean = statistics.geometric_mean(shares)
            print(f"| {match} | {len(chosen)} | {mean:.3f} | {min(shares):.3f} | {default:.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hone", type=Path, help="the hone program")
    parser.add_argument("shapes", type=Path, help="CSV with the columns m, n, k, A, B and C")
    parser.add_argument("--trials", type=int, default=300, help="for each shape (300); hone's own default is 4096")
    parser.add_argument("--keep", type=Path, help="a folder for the stores; a later run uses them and skips the tuning")
    parser.add_argument("--swap", action="store_true", help="tune the even rows and ask for the odd ones")
    parser.add_argument("--each", action="store_true", help="list every shape, the worst first")
    options = parser.parse_args()
    problems = read_problems(options.shapes)
    odd, even = problems[options.swap :: 2], problems[not options.swap :: 2]
    with tempfile.TemporaryDirectory() as temporary:
        work = options.keep or Path(temporary)
        if not (work / "winners.json").exists():
            tune_halves(options.hone, work, odd, even, {"trials": options.trials, "seed": 1})
        outcomes = judge(options.hone, work, even)
    for outcome in sorted(outcomes, key=lambda outcome: outcome.share) if options.each else []:
        problem = [*outcome.problem["shape"].values(), *outcome.problem["tensors"].values()]
        print(f"{outcome.share:.3f} (default {outcome.default_share:.3f})", outcome.match, *problem)
    print_summary(outcomes)


if __name__ == "__main__":
    main()
