"""The checks of includes and links, on small trees with a fault planted in them."""

import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ARCHITECTURE = HERE.parents[1] / "docs/architecture.md"


def complaints(root: Path, files: dict[str, str], script: str, *arguments: str | Path) -> str:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    done = subprocess.run([sys.executable, HERE / script, *arguments], cwd=root, capture_output=True, text=True)
    assert done.returncode == (1 if done.stderr else 0)
    return done.stderr


@pytest.mark.parametrize(
    ("source", "include", "complaint"),
    [
        ("store/a.c", '"core/x.h"', ""),
        ("store/a.c", '"x.h"', ""),
        ("tools/a.c", '"backends/x.h"', ""),
        ("core/a.c", "<sys/param.h>", ""),
        ("core/a.c", '"store/x.h"', "core/a.c:2: core/ may not include from store/"),
        ("core/a.c", "<store/x.h>", "core/a.c:2: core/ may not include from store/"),
        ("core/a.c", '"../store/x.h"', "core/a.c:2: core/ may not include from store/"),
        ("daemon/search/a.h", '"backends/x.h"', "daemon/search/a.h:2: daemon/ may not include from backends/"),
        ("tools/a.c", '"tests/x.h"', "tools/a.c:2: tools/ may not include from tests/"),
        ("extras/a.c", '"core/x.h"', "extras/a.c: extras/ has no row"),
    ],
)
def test_includes(tmp_path: Path, source: str, include: str, complaint: str) -> None:
    files = {f"{folder}/x.h": "" for folder in ("core", "store", "backends", "tests")}
    found = complaints(tmp_path, {**files, source: f"\n#include {include}\n"}, "includes.py", ARCHITECTURE, source)
    assert found.startswith(complaint) if complaint else not found


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[b](docs/b.md#the-tuners---time), [`b`](docs/b.md#limits-1), [a](#top), [x](https://example.org/y)", ""),
        ("`f[0](x)`\n```\nf[0](x)\n```", ""),
        ("```\n```\n![two\nlines](c.png)", "a.md:5: there is no c.png"),
        ("[b](docs/b.md#gone)", "a.md:2: b.md has no heading for #gone"),
        ("[b](docs/b.md#comment)", "a.md:2: b.md has no heading for #comment"),
        ("[a](#limits)", "a.md:2: a.md has no heading for #limits"),
    ],
)
def test_links(tmp_path: Path, text: str, complaint: str) -> None:
    other = "# The tuner's `--time`\n## Limits\n```sh\n# comment\n```\n## Limits\n"
    found = complaints(tmp_path, {"a.md": f"# Top\n{text}\n", "docs/b.md": other}, "links.py", "a.md")
    assert found.strip() == complaint
