import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.processes import wait_for
from tests.samples import copy_of, jpeg
from tests.server.page.acts import press
from tests.server.site import Client, at, ok
from twinprint.server.metrics import Metrics


def test_a_reader_logs_in_sees_no_way_to_change_anything_and_logs_out(site, visit):
    site.register("one", jpeg(1))
    site.find(copy_of(1), review=True)
    page = visit(token="wrong")
    expect(page.get_by_role("alert")).to_have_text("That token is not valid.")
    page.get_by_label("Token").fill(site.token("read")["token"])
    press(page, "Log in")
    page.get_by_role("link", name="Review").click()
    expect(page.locator(".summary")).to_be_visible()
    expect(page.get_by_role("button", name="Confirm")).to_be_hidden()
    assert page.evaluate("document.cookie") == ""
    press(page, "Log out")
    expect(page.get_by_role("heading", name="Log in to twinprint")).to_be_visible()


def test_the_theme_the_reference_and_a_lost_connection(site, visit):
    page = visit(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 17, 19)")
    press(page, "Switch between light and dark")
    page.goto(f"{site.url}/docs")
    page.get_by_text("/v1/find/hash").click()
    expect(page.get_by_text("A PDQ hash, SHA-256 or MD5 in hex")).to_be_visible()
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 246, 247)")

    page.context.set_offline(True)
    page.get_by_role("link", name="Review").click()
    expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached.")
    page.context.set_offline(False)
    press(page, "Try again")
    expect(page.get_by_text("Nothing to review")).to_be_visible()


@pytest.fixture
def other_port():
    """An empty site of the test's own, and the headers that the browser sent to it."""
    received = []

    class Blank(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(self.headers)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield server.server_port, received
        server.shutdown()


_BORROW_THE_LOGIN = """async ([url, original]) => {
  const settled = (element) => new Promise((resolve) => {
    element.onload = element.onerror = resolve;
    document.body.append(element);
  });
  const quietly = { method: "POST", mode: "no-cors", credentials: "include" };
  await fetch(`${url}/v1/groups/scan`, quietly).catch(() => {});
  await fetch(`${url}/logout`, quietly).catch(() => {});
  await fetch(`${url}/v1/originals`, { credentials: "include" }).catch(() => {});
  await fetch(url + original, { method: "DELETE", credentials: "include" }).catch(() => {});
  await settled(Object.assign(new Image(), { src: `${url}${original}/picture` }));
  await settled(Object.assign(document.createElement("iframe"), { src: `${url}/` }));
}"""


def test_another_sites_page_cannot_use_the_login(site, visit, other_port, monkeypatch):
    statuses, (port, _) = [], other_port

    def observe(_, scope, status, seconds):
        if any(value.endswith(b":%d/" % port) for _, value in scope["headers"]):
            statuses.append(status)

    monkeypatch.setattr(Metrics, "observe", observe)
    site.register("one", jpeg(1))
    page = visit()
    expect(page.get_by_text("Drop a picture or video")).to_be_visible()
    elsewhere = page.context.new_page()
    for host in ("127.0.0.1", "localhost"):
        elsewhere.goto(f"http://{host}:{port}/")
        elsewhere.evaluate(_BORROW_THE_LOGIN, [site.url, at("one")])
    wait_for(lambda: len(statuses) >= 12)
    assert set(statuses) == {401}
    assert ok(site.get(at("one")))
    page.reload()
    expect(page.get_by_text("Drop a picture or video")).to_be_visible()


def test_another_ports_service_cannot_replay_what_the_browser_sends_it(site, visit, other_port):
    site.register("one", jpeg(1))
    page, (port, received) = visit("catalogue"), other_port
    expect(page.locator(".card img")).not_to_have_js_property("naturalWidth", 0)
    key = page.evaluate("localStorage['login-key']")
    assert page.url == f"{site.url}/#catalogue"
    elsewhere = page.context.new_page()
    elsewhere.goto(f"http://127.0.0.1:{port}/")
    assert elsewhere.evaluate("localStorage.length") == 0
    assert "twinprint-" in received[0]["Cookie"]
    assert not any(key in str(headers) for headers in received)
    service = Client(site.url, None)
    service.headers["Cookie"] = received[0]["Cookie"]
    for path in ("/v1/originals", f"{at('one')}/picture", f"{at('one')}/file"):
        assert service.get(path).status_code == 401


def test_a_page_that_has_lost_its_key_asks_for_the_token_again(visit):
    page = visit()
    expect(page.get_by_text("The catalogue is empty")).to_be_visible()
    page.evaluate("localStorage.clear(); location.reload()")
    expect(page.get_by_role("heading", name="Log in to twinprint")).to_be_visible()
