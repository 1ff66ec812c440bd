from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import require
from tests.dashboard.browsing import chromium, launch

_PATIENCE_MILLISECONDS = 90_000
expect.set_options(timeout=_PATIENCE_MILLISECONDS)


# Playwright keeps an event loop running in this thread, so it must not outlast the module that uses it.
@pytest.fixture(scope="module")
def browser():
    require(chromium(), "Chromium", "chromium")
    with sync_playwright() as playwright:
        yield launch(playwright)


@contextmanager
def _opened(browser):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        context.set_default_timeout(_PATIENCE_MILLISECONDS)
        errors, addresses = [], []
        context.on("console", lambda message: message.type == "error" and errors.append(message.text))
        context.on("weberror", lambda raised: errors.append(raised.error.stack))
        context.on("request", lambda request: addresses.append(request.url))
        yield context.new_page(), errors, addresses


def _watched(page, errors, addresses):
    """Fails the test on a console error, or a request that leaves the first address visited.

    The browser logs each refused request as an error; a test names those that it expects in `page.expected`.
    """
    errors.clear()
    page.set_viewport_size({"width": 1280, "height": 1400})
    page.expected = []
    yield page
    assert [error for error in errors if not any(text in error for text in page.expected)] == []
    origin = "/".join(addresses[0].split("/")[:3]) + "/"
    assert [each for each in addresses if not each.startswith((origin, "data:", "blob:"))] == []


@pytest.fixture(scope="module")
def _lasting(browser):
    with _opened(browser) as opened:
        yield opened


@pytest.fixture
def page(_lasting):
    """One tab for many tests, since loading Plotly takes longer than most of them."""
    yield from _watched(*_lasting)


@pytest.fixture
def new_page(browser):
    """A tab in a new profile."""
    with _opened(browser) as opened:
        yield from _watched(*opened)
