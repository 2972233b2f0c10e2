import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.processes import PATIENCE, lacking
from tests.server.site import TOKEN

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


# Not for the session: Playwright keeps an event loop running, which would upset other tests.
@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        lacking("Chromium")
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser, site):
    """Opens a view. The test fails if the page throws, breaks its policy or asks another host."""
    contexts, faults = [], []

    def watch_request(request):
        if not request.url.startswith((site.url, "blob:", "data:")):
            faults.append(request.url)

    def watch_console(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def visit(view="", token=TOKEN, **options):
        options = {"viewport": {"width": 1100, "height": 700}, "reduced_motion": "reduce"} | options
        contexts.append(browser.new_context(**options))
        contexts[-1].set_default_timeout(1000 * PATIENCE)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", watch_request)
        page.on("console", watch_console)
        page.goto(f"{site.url}/login?token={token}#{view}")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
