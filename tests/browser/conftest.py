"""One browser for all tests, and a home for each file of them."""

import json
import os
import subprocess

import pytest

from chromium import chromium


class Home:
    def __init__(self, folder):
        self.folder = folder

    def run(self, *arguments, status=0):
        environment = {**os.environ, "HONE_HOME": str(self.folder)}
        done = subprocess.run(["hone", *arguments, "--json"], cwd=self.folder, env=environment, capture_output=True)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    def write(self, name, document):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(json.dumps(document))

    def report(self, name, *scope):
        self.run("report", "--out", name, *scope)
        return self.folder / name


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("home"))
    yield home
    home.run("stop")


@pytest.fixture(scope="session")
def browser():
    with chromium() as tab:
        yield tab


@pytest.fixture
def tab(browser):
    """Whatever a test does, the page must log nothing and fetch nothing but itself."""
    yield browser
    browser.await_paint()
    assert browser.complaints == []
    assert len(browser.requests) == 1 and browser.requests[0].startswith("file:")
