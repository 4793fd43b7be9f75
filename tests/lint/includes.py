"""Checks that includes point up the table of folders in the architecture's page.

Usage, from the repository's root: includes.py PAGE FILE...
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Pairs that the table's order would allow. The daemon must not link a driver.
BARRED = {("daemon", "backends")}

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')


def folders_of(page: Path) -> list[str]:
    section = page.read_text(encoding="utf-8").partition("\n## Folders\n")[2].partition("\n## ")[0]
    return re.findall(r"^\| `(\w+)/` \|", section, re.MULTILINE)


def folder_behind(name: str, source: Path) -> str | None:
    """The top folder of the file that the compiler would find; None for a system header."""
    root = Path.cwd()
    for candidate in (source.parent / name).resolve(), (root / name).resolve():
        if candidate.is_file() and candidate.is_relative_to(root):
            return candidate.relative_to(root).parts[0]
    return None


def faults(source: Path, folders: list[str], page: Path) -> Iterator[str]:
    own = source.parts[0]
    if own not in folders:
        yield f"{source}: {own}/ has no row in the table of folders in {page}"
        return
    allowed = [folder for folder in folders[: folders.index(own) + 1] if (own, folder) not in BARRED]
    for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1):
        include = INCLUDE.match(line)
        folder = include and folder_behind(include[1], source)
        if folder and folder not in allowed:
            yield f"{source}:{number}: {own}/ may not include from {folder}/; see the table of folders in {page}"


if __name__ == "__main__":
    page, *sources = map(Path, sys.argv[1:])
    folders = folders_of(page)
    sys.exit("\n".join(fault for source in sources for fault in faults(source, folders, page)) or 0)
