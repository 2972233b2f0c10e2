import os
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


def launch(playwright, name):
    if name == "firefox":
        if not (program := shutil.which("firefox-esr")):
            lacking("Firefox")
        # This channel speaks WebDriver BiDi, and so needs no build of Playwright's own.
        return playwright.firefox.launch(channel="moz-firefox", executable_path=program)
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        lacking("Chromium")
    is_root = os.name == "posix" and os.geteuid() == 0  # Its sandbox refuses to run as root.
    return playwright.chromium.launch(
        executable_path=program, args=_QUIET, chromium_sandbox=not is_root
    )


# Not for the session: Playwright keeps an event loop running, which would upset other tests.
@pytest.fixture(scope="module")
def playwright():
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def browser(playwright):
    with launch(playwright, "chromium") as browser:
        yield browser


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(playwright, request):
    with launch(playwright, request.param) as browser:
        tab = browser.new_page()
        tab.set_default_timeout(1000 * PATIENCE)
        yield tab


@pytest.fixture
def enter(tab, site):
    """As `visit`, in each browser's one tab. A site has a port, and so storage, of its own."""
    faults = []

    def watch(error):
        faults.append(error)

    def enter(view="", token=TOKEN, size=(1100, 700)):
        tab.set_viewport_size({"width": size[0], "height": size[1]})
        tab.goto(f"{site.url}/login?token={token}#{view}")
        return tab

    tab.on("pageerror", watch)
    yield enter
    tab.remove_listener("pageerror", watch)
    if tab.url.startswith(site.url):
        tab.evaluate("indexedDB.deleteDatabase('twinprint operator'), null")  # Ports come again.
    tab.goto("about:blank")
    assert faults == []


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
