"""Checks that the relative links of Markdown pages lead to a file, and their anchors to a heading.

Usage: links.py PAGE...
"""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

FENCED = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"`[^`\n]*`")
HEADING = re.compile(r"^#+ +(.*\S)", re.MULTILINE)
LINK = re.compile(r"\]\((?![a-z]+:)([^)#\s]*)(?:#([^)\s]*))?\)")


@cache
def prose(page: Path) -> str:
    """The page with its blocks of code emptied, on the same lines."""
    return FENCED.sub(lambda block: "\n" * block[0].count("\n"), page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    """As GitHub makes them."""
    found: set[str] = set()
    for heading in HEADING.findall(prose(page)):
        anchor = stem = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{stem}-{repeats}"
        found.add(anchor)
    return found


def faults(page: Path) -> Iterator[str]:
    for number, line in enumerate(prose(page).splitlines(), 1):
        for name, anchor in LINK.findall(CODE.sub("", line)):
            target = page.parent / name if name else page
            if not target.exists():
                yield f"{page}:{number}: there is no {name}"
            elif anchor and target.suffix == ".md" and anchor not in anchors(target):
                yield f"{page}:{number}: {target.name} has no heading for #{anchor}"


if __name__ == "__main__":
    sys.exit("\n".join(fault for page in sys.argv[1:] for fault in faults(Path(page))) or 0)
