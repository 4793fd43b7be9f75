"""Times writing and opening the report on 1,000 shapes, beside that on 100 and on none: report.py HONE [SHAPES]

The shapes are tuned on the simulator. Each one's history is then padded to as many rows as a page holds.
"""

import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from chromium import Tab, chromium

ROUNDS = 5
TRIALS = 30
TARGET_SECONDS = 2
PAD_HISTORY = """
    WITH RECURSIVE night(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM night WHERE n < 100)
    INSERT INTO history (at, problem_id, device_id, operation_id, config, event, verdict, time_ns, low_ns, high_ns, change)
    SELECT strftime('%Y-%m-%dT%H:%M:%fZ', at, n || ' days'), problem_id, device_id, operation_id, config,
        'checked', iif(n % 10 = 0, 'noisy', 'steady'), time_ns + n, time_ns - n, time_ns + 2 * n, 1.001
    FROM history, night
"""


def run(hone: str, home: Path, *arguments: str) -> None:
    subprocess.run([hone, *arguments], env={**os.environ, "HONE_HOME": str(home)}, check=True, capture_output=True)


def fill(hone: str, home: Path, count: int) -> None:
    sizes = range(8, 136, 8)
    shapes = random.Random(1).sample([f"{m},{n},{k}\n" for m in sizes for n in sizes for k in sizes], count)
    file = home / "shapes.csv"
    file.write_text("m,n,k\n" + "".join(shapes))
    try:
        options = ["--device", "sim:910b2", "--strategy", "random", "--trials", str(TRIALS)]
        run(hone, home, "tune", "gemm", "--shapes", str(file), *options)
    finally:
        run(hone, home, "stop")
    with closing(sqlite3.connect(home / "hone.db", isolation_level=None)) as store:
        store.execute(PAD_HISTORY)


def time_writing(hone: str, home: Path) -> float:
    began = time.perf_counter()
    run(hone, home, "report", "--out", str(home / "report.html"))
    return time.perf_counter() - began


def time_opening(tab: Tab, home: Path, count: int) -> float:
    tab.open(home / "report.html")
    seconds = tab.await_paint()
    if tab.texts("#shown") != [f"{count:,}"] or tab.complaints:
        sys.exit(f"the page does not show its {count} shapes: {tab.complaints}")
    return seconds


def main() -> None:
    hone, most = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 1000
    with tempfile.TemporaryDirectory() as folder:
        homes = {count: Path(folder, str(count)) for count in (0, most // 10, most)}
        for count, home in homes.items():
            home.mkdir()
            if count:
                fill(hone, home, count)
        print(f"Medians of {ROUNDS}\nshapes  page (MB)  writing (s)  opening (s)  times the empty page")
        opened: list[float] = []
        with chromium() as tab:
            for count, home in homes.items():
                written = statistics.median(time_writing(hone, home) for _ in range(ROUNDS))
                opened.append(statistics.median(time_opening(tab, home, count) for _ in range(ROUNDS)))
                size = (home / "report.html").stat().st_size / 1e6
                print(f"{count:6}  {size:9.2f}  {written:11.3f}  {opened[-1]:11.3f}  {opened[-1] / opened[0]:20.1f}")
    print(f"The target is to open in {TARGET_SECONDS} s: {'met' if opened[-1] < TARGET_SECONDS else 'missed'}")


if __name__ == "__main__":
    main()
