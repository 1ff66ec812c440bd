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


@pytest.fixture
def page(browser):
    """Fails the test on a console error, or a request that leaves the first address visited.

    The browser logs each refused request as an error; a test names those that it expects in `page.expected`.
    """
    options = {
        "viewport": {"width": 1280, "height": 1400},
        "permissions": ["clipboard-read", "clipboard-write"],
    }
    with browser.new_context(**options) as context:
        context.set_default_timeout(_PATIENCE_MILLISECONDS)
        errors, addresses = [], []
        context.on("console", lambda message: message.type == "error" and errors.append(message.text))
        context.on("weberror", lambda raised: errors.append(raised.error.stack))
        context.on("request", lambda request: addresses.append(request.url))
        page = context.new_page()
        page.expected = []
        yield page
    assert [error for error in errors if not any(text in error for text in page.expected)] == []
    origin = "/".join(addresses[0].split("/")[:3]) + "/"
    assert [each for each in addresses if not each.startswith((origin, "data:", "blob:"))] == []
