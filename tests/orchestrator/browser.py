"""Pages in a real browser."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_CLIPPED_TABLES = """[...document.querySelectorAll('.scroll')]
    .filter(box => box.scrollWidth > box.clientWidth + 1).length"""


@contextmanager
def blank_page(width=1280):
    path = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if path is None:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield browser.new_page(viewport={"width": width, "height": 900})


@contextmanager
def offline_page(file):
    """It must ask for nothing, complain of nothing, hold no user's markup and clip no table."""
    requests, messages = [], []
    with blank_page() as page:
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: messages.append(message.text))
        page.goto(file.as_uri())
        assert page.locator("img, b, script").count() == 0
        assert page.evaluate(_CLIPPED_TABLES) == 0
        yield page
    assert (requests, messages) == ([file.as_uri()], [])
