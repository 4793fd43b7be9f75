"""Each test has a home of its own, and its daemon is stopped afterwards."""

import subprocess

import pytest

import hone


@pytest.fixture
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HONE_HOME", str(folder))
    yield folder
    subprocess.run(["hone", "stop"], check=True, capture_output=True)


@pytest.fixture
def client(home):
    return hone.Client(home)
