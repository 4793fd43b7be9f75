"""Times writing and opening the report on 1,000 shapes, beside that on 100 and on none: report.py HONE [SHAPES]

The shapes are tuned on the simulator. Each one's history is then padded to as many rows as a page holds.
"""

import random
import statistics
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from chromium import Tab, chromium
from home import Home, new_home

ROUNDS = 5
TRIALS = 30
TARGET_SECONDS = 2
PAD_HISTORY = """
    WITH RECURSIVE night(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM night WHERE n < 100)
    INSERT INTO history
        (at, problem_id, device_id, operation_id, config, event, verdict, time_ns, low_ns, high_ns, change)
    SELECT strftime('%Y-%m-%dT%H:%M:%fZ', at, n || ' days'), problem_id, device_id, operation_id, config,
        'checked', iif(n % 10 = 0, 'noisy', 'steady'), time_ns + n, time_ns - n, time_ns + 2 * n, 1.001
    FROM history, night
"""


def fill(home: Home, count: int) -> None:
    sizes = range(8, 136, 8)
    home.write_shapes(random.Random(1).sample([(m, n, k) for m in sizes for n in sizes for k in sizes], count))
    home.run("tune", "gemm", "--shapes=shapes.csv", "--device=sim:910b2", "--strategy=random", f"--trials={TRIALS}")
    home.edit(PAD_HISTORY)


def time_writing(home: Home) -> float:
    began = time.perf_counter()
    home.run("report", "--out=report.html")
    return time.perf_counter() - began


def time_opening(tab: Tab, home: Home, count: int) -> float:
    tab.open(home.path / "report.html")
    seconds = tab.await_paint()
    if tab.texts("#shown") != [f"{count:,}"] or tab.complaints:
        sys.exit(f"the page does not show its {count} shapes: {tab.complaints}")
    return seconds


def main() -> None:
    hone, most = Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1000
    with ExitStack() as stack:
        homes = {count: stack.enter_context(new_home(hone)) for count in (0, most // 10, most)}
        for count, home in homes.items():
            if count:
                fill(home, count)
        print(f"Medians of {ROUNDS}\nshapes  page (MB)  writing (s)  opening (s)  times the empty page")
        opened: list[float] = []
        with chromium() as tab:
            for count, home in homes.items():
                written = statistics.median(time_writing(home) for _ in range(ROUNDS))
                opened.append(statistics.median(time_opening(tab, home, count) for _ in range(ROUNDS)))
                size = (home.path / "report.html").stat().st_size / 1e6
                print(f"{count:6}  {size:9.2f}  {written:11.3f}  {opened[-1]:11.3f}  {opened[-1] / opened[0]:20.1f}")
    print(f"The target is to open in {TARGET_SECONDS} s: {'met' if opened[-1] < TARGET_SECONDS else 'missed'}")


if __name__ == "__main__":
    main()
