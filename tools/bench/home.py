"""A private HONE_HOME for a benchmark, or for the tests of the report."""

import json
import re
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from os import environ
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Home:
    path: Path
    hone: Path

    @property
    def environment(self) -> dict[str, str]:
        return {**environ, "HONE_HOME": str(self.path)}

    def run(self, *arguments: str, statuses: tuple[int, ...] = (0,)) -> str:
        command = [str(self.hone), *arguments]
        done = subprocess.run(command, env=self.environment, cwd=self.path, capture_output=True, text=True)
        if done.returncode not in statuses:
            raise RuntimeError(f"hone {' '.join(arguments)} exited with {done.returncode}: {done.stderr}")
        return done.stdout

    def ask(self, *arguments: str, status: int = 0) -> Any:
        return json.loads(self.run(*arguments, "--json", statuses=(status,)))

    def report(self, name: str, *scope: str) -> Path:
        self.run("report", "--out", name, *scope)
        return self.path / name

    def write(self, name: str, document: Any) -> None:
        (self.path / name).parent.mkdir(exist_ok=True)
        (self.path / name).write_text(json.dumps(document))

    def write_shapes(self, shapes: Iterable[tuple[int, ...]], name: str = "shapes.csv") -> None:
        (self.path / name).write_text("m,n,k\n" + "".join(f"{m},{n},{k}\n" for m, n, k in shapes))

    def select(self, query: str, *values: int) -> list[Any]:
        with closing(sqlite3.connect(f"file:{self.path}/hone.db?mode=ro", uri=True)) as store:
            return store.execute(query, values).fetchall()

    def edit(self, script: str) -> None:
        self.run("stop")
        with closing(sqlite3.connect(self.path / "hone.db")) as store:
            store.executescript(script)


def peak_mb(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1e3


@contextmanager
def new_home(hone: Path) -> Iterator[Home]:
    with tempfile.TemporaryDirectory() as path:
        home = Home(Path(path), hone.resolve())
        try:
            yield home
        finally:
            home.run("stop")
