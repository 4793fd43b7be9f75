"""CPU time and peak memory of each command at two sizes, ten times apart: scale.py HONE SHAPES TRIALS

A size of 0 leaves its table out. Every step gets a daemon of its own, whose start and workers count towards the step.
The stores hold one shape's real trials on the simulator, repeated for other shapes.
"""

import os
import random
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from home import Home, new_home, peak_mb
from merge import REPEAT_SHAPE

DEVICE = "sim:910b2"
TRIALS_PER_SHAPE = 100
FEW_SHAPES = 50
FIRST_M = 64
MANY = f"gemm --shapes=shapes.csv --device={DEVICE}"
JOB_STEPS = {
    "submit": f"submit {MANY} --strategy=random --trials=2",
    "run, 2 trials a shape": "watch 1",
    "watch, when done": "watch 1",
    "trials": "trials 1",
    "best --shapes": f"best {MANY}",
    "best --shapes, borrowed": f"best gemm --shapes=others.csv --device={DEVICE}",
    "report": "report --out=report.html",
    f"tune {FEW_SHAPES} more, with priors": f"tune gemm --shapes=few.csv --device={DEVICE} --trials=5",
    "nightly, all shapes": "nightly run all.json",
}
STORE_STEPS = {
    "start and status": "status",
    "best": f"best gemm m=100 n=64 k=64 --device={DEVICE}",
    "best, borrowed": f"best gemm m=100 n=72 k=64 --device={DEVICE}",
    "tune, 100 trials": f"tune gemm m=100 n=80 k=64 --device={DEVICE} --trials=100",
    "jobs": "jobs",
    "trials, all": "trials 1 --json",
    "export": "export --out=answers.csv",
    "report": "report --out=report.html",
    "nightly --dry-run, all shapes": "nightly run all.json --dry-run",
    f"nightly, {FEW_SHAPES} shapes": "nightly run some.json",
    "gc": "gc --keep=1s",
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    client_mb: float
    daemon_mb: float


def launch(home: Home, program: Path, *arguments: str) -> subprocess.Popen[bytes]:
    with (home.path / f"{program.name}.out").open("wb") as out:
        return subprocess.Popen([program, *arguments], env=home.environment, cwd=home.path, stdout=out, stderr=out)


def reap(home: Home, process: subprocess.Popen[bytes], name: str) -> tuple[float, float]:
    """Seconds and MB. A child's peak starts from this script's own size."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{process.args!r} failed: {(home.path / f'{name}.out').read_text()[-2000:]}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3


def is_listening(home: Home) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(home.path / "hone.sock")) == 0


def measure(home: Home, command: str) -> Cost:
    daemon = launch(home, home.hone.with_name("honed"))
    while not is_listening(home):
        if daemon.poll() is not None:
            sys.exit(f"the daemon did not start: {(home.path / 'honed.out').read_text()}")
        time.sleep(0.01)
    client_seconds, client_mb = reap(home, launch(home, home.hone, *command.split()), "hone")
    daemon_mb = peak_mb(daemon.pid)
    daemon.terminate()
    return Cost(client_seconds + reap(home, daemon, "honed")[0], client_mb, daemon_mb)


def write_plan(home: Home, name: str, shapes: object) -> None:
    suite = {"operations": "gemm", "shapes": shapes, "devices": DEVICE, "strategy": "random", "trials": 1}
    home.write(name, {"window": "24h", "misses": False, "suites": [suite]})


def prepare_job(home: Home, count: int) -> None:
    sizes = range(8, 136, 2)
    numbers = random.Random(1).sample(range(len(sizes) ** 3), count)
    shapes = [tuple(sizes[number // len(sizes) ** axis % len(sizes)] for axis in range(3)) for number in numbers]
    home.write_shapes(((m + 1, n, k) for m, n, k in shapes), "others.csv")
    home.write_shapes(((m, n + 1, k) for m, n, k in shapes[:FEW_SHAPES]), "few.csv")
    home.write_shapes(shapes)
    write_plan(home, "all.json", "shapes.csv")
    home.run("devices")
    home.run("stop")


def prepare_store(home: Home, trials: int) -> None:
    count = trials // TRIALS_PER_SHAPE
    problem = f"gemm m={FIRST_M} n=64 k=64 --device={DEVICE}".split()
    home.run("tune", *problem, "--strategy=random", f"--trials={TRIALS_PER_SHAPE}")
    home.edit(REPEAT_SHAPE.format(shapes=count, m=FIRST_M))
    home.write_shapes((FIRST_M + i, 64, 64) for i in range(count))
    write_plan(home, "all.json", "shapes.csv")
    write_plan(home, "some.json", [{"m": FIRST_M + i, "n": 64, "k": 64} for i in range(FEW_SHAPES)])


def compare(hone: Path, noun: str, size: int, prepare: Callable[[Home, int], None], steps: dict[str, str]) -> None:
    print(f"\n{size // 10:,} and {size:,} {noun}")
    print(f"{'':30}{'CPU seconds':>16}{'ratio':>7}{'hone (MB)':>14}{'honed (MB)':>14}")
    with new_home(hone) as usual, new_home(hone) as large:
        prepare(usual, size // 10)
        prepare(large, size)
        for name, command in steps.items():
            a, b = measure(usual, command), measure(large, command)
            print(
                f"{name:30}{a.seconds:8.2f}{b.seconds:8.2f}{b.seconds / a.seconds:7.1f}"
                f"{a.client_mb:7.0f}{b.client_mb:7.0f}{a.daemon_mb:7.0f}{b.daemon_mb:7.0f}",
                flush=True,
            )


def main() -> None:
    hone, shapes, trials = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    if shapes:
        compare(hone, "shapes in a job", shapes, prepare_job, JOB_STEPS)
    if trials:
        compare(hone, f"trials in the store, {TRIALS_PER_SHAPE} a shape", trials, prepare_store, STORE_STEPS)


if __name__ == "__main__":
    main()
