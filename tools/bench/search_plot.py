"""Draws quality against trials as a self-contained SVG file."""

import math
from dataclasses import dataclass
from html import escape
from itertools import cycle

LEFT, TOP, WIDTH, HEIGHT, LEGEND = 60, 16, 460, 300, 320
FIRST_TRIAL = 10  # Earlier trials are mostly luck, and would squeeze the rest.
TICKS = (10, 25, 50, 100, 200)
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777", "#000000")


@dataclass(frozen=True)
class Series:
    label: str
    shares: list[float]  # after each trial
    ours: bool


def text(x: float, y: float, anchor: str, content: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(content, quote=False)}</text>'


def plot(series: list[Series]) -> str:
    last = len(series[0].shares)
    lowest_tenth = min(9, math.floor(10 * min(each.shares[FIRST_TRIAL - 1] for each in series)))

    def x(trials: int) -> float:
        return LEFT + WIDTH * math.log(trials / FIRST_TRIAL) / math.log(last / FIRST_TRIAL)

    def y(share: float) -> float:
        return TOP + HEIGHT * (1 - share) / (1 - lowest_tenth / 10)

    size = f'width="{LEFT + WIDTH + LEGEND}" height="{TOP + HEIGHT + 48}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
        f'<rect {size} fill="white"/>',
        text(LEFT + WIDTH / 2, TOP + HEIGHT + 38, "middle", "Trials"),
        '<g transform="rotate(-90)">' + text(-TOP - HEIGHT / 2, 18, "middle", "Share of the optimum's speed") + "</g>",
    ]
    for tenth in range(lowest_tenth, 11):
        parts.append(f'<path d="M{LEFT} {y(tenth / 10):.1f}h{WIDTH}" stroke="#ddd"/>')
        parts.append(text(LEFT - 8, y(tenth / 10) + 4, "end", f"{tenth / 10:.1f}"))
    for trials in TICKS:
        parts.append(f'<path d="M{x(trials):.1f} {TOP}v{HEIGHT}" stroke="#ddd"/>')
        parts.append(text(x(trials), TOP + HEIGHT + 18, "middle", str(trials)))
    steps = sorted({round(FIRST_TRIAL * (last / FIRST_TRIAL) ** (step / 48)) for step in range(49)})
    for row, (each, colour) in enumerate(zip(series, cycle(COLOURS))):
        weight = 'stroke-width="2.5"' if each.ours else 'stroke-width="1.5" stroke-dasharray="5 3"'
        points = " ".join(f"{x(trials):.1f},{y(each.shares[trials - 1]):.1f}" for trials in steps)
        level = TOP + 8 + 20 * row
        parts.append(f'<path d="M{points}M{LEFT + WIDTH + 14} {level}h22" fill="none" stroke="{colour}" {weight}/>')
        parts.append(text(LEFT + WIDTH + 42, level + 4, "start", each.label))
    return "\n".join([*parts, "</svg>\n"])
