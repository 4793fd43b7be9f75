"""One browser for all tests, and a home for each file of them."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest

from chromium import Tab, chromium
from home import Home, new_home


@pytest.fixture(scope="module")
def home() -> Iterator[Home]:
    with new_home(Path(shutil.which("hone"))) as home:
        yield home


@pytest.fixture(scope="session")
def browser() -> Iterator[Tab]:
    with chromium() as tab:
        yield tab


@pytest.fixture
def tab(browser: Tab) -> Iterator[Tab]:
    """Whatever a test does, the page must log nothing and fetch nothing but itself."""
    yield browser
    browser.await_paint()
    assert browser.complaints == []
    assert len(browser.requests) == 1 and browser.requests[0].startswith("file:")
