import re

import pytest

from tests.samples import jpeg
from tests.server.site import TOKEN, Client, at, ok, refused
from twinprint.server import access, schemas


def routes(site):
    for path, methods in ok(site.get("/openapi.json"))["paths"].items():
        for method in methods:
            yield method.upper(), re.sub(r"{\w+}", "x", path.replace("{holder}", "originals"))


def logged_in(site, token=TOKEN):
    browser = Client(site.url, None)
    answer = browser.get("/login", params={"token": token})
    assert answer.status_code == 303
    browser.headers["Twinprint-Key"] = answer.next_request.url.params["key"]
    return browser


@pytest.mark.parametrize("token", [None, TOKEN[:-1]])
def test_nothing_but_the_health_check_answers_without_credentials(site, token):
    unlisted = "/", "/docs", "/openapi.json", "/page/main.js", "/login", "/health/", "/nowhere"
    attempts = [*routes(site), *(("GET", path) for path in unlisted)]
    attempts += [("POST", "/login"), ("POST", "/"), ("POST", "/logout"), ("OPTIONS", "/v1/find")]
    stranger = Client(site.url, token)
    assert len(attempts) > 35
    answered = [each for each in attempts if stranger.request(*each).status_code != 401]
    assert answered == [("GET", "/health")]
    assert ok(stranger.get("/health")) == {"status": "ok"}


def test_a_read_token_changes_nothing(site):
    reader = site.as_("read")
    changing = [(method, path) for method, path in routes(site) if method != "GET"]
    assert {each for each in changing if reader.request(*each).status_code != 403} == {
        ("POST", "/v1/find"),
        ("POST", "/v1/find/hash"),
        ("POST", "/v1/find/sealed"),
        ("POST", "/v1/preview/picture"),
        ("POST", "/v1/preview/frames"),
        ("POST", "/v1/preview/sound"),
        ("POST", "/v1/preview/report"),
        ("DELETE", "/v1/jobs/x"),
    }
    assert "write rights" in refused(reader.upload("/v1/find", jpeg(1), review=True), 403)
    assert reader.found(jpeg(1)) == []


def test_a_find_token_sees_nothing_but_its_own_answers(site):
    site.register("one", jpeg(1))
    token = site.token("find")["token"]
    finder = Client(site.url, token)
    assert {path for how, path in routes(site) if finder.request(how, path).status_code != 403} == {
        "/v1/find",
        "/v1/find/hash",
        "/v1/find/sealed",
        "/v1/jobs/x",
        "/v1/tables",
        "/v1/tables/x",
        "/health",
    }
    assert finder.found(jpeg(1)) == ["one"]
    assert "/v1/find" in ok(finder.get("/openapi.json"))["paths"]
    assert logged_in(site, token).get("/v1/originals").status_code == 403


def test_a_write_token_cannot_make_others(site):
    writer = site.as_("write")
    writer.register("one", jpeg(1))
    assert writer.post("/v1/tokens", json={"name": "x", "rights": "write"}).status_code == 403
    assert writer.get("/v1/tokens").status_code == 403


def test_a_token_is_stored_as_a_hash_and_its_logins_end_with_it(site, serve):
    token = schemas.NewToken(**site.token("read"))
    browser, elsewhere = logged_in(site, token.token), Client(serve().url, token.token)
    assert schemas.Info(**ok(browser.get("/v1/info"))).rights == "read"
    assert elsewhere.get("/v1/info").status_code == 200
    assert [each.id for each in schemas.Tokens(**ok(site.get("/v1/tokens"))).tokens] == [token.id]
    stored = b"".join(path.read_bytes() for path in site.folder.glob("server/state*"))
    secrets = (
        token.id,
        token.token,
        TOKEN,
        *browser.cookies.values(),
        browser.headers["Twinprint-Key"],
    )
    assert [secret.encode() in stored for secret in secrets] == [True, *[False] * 4]
    ok(site.delete(f"/v1/tokens/{token.id}"), 204)
    assert browser.get("/v1/info").status_code == 401
    assert elsewhere.get("/v1/info").status_code == 401


def test_a_login_ends_with_a_logout_a_new_token_or_time(site, serve, monkeypatch):
    def status(server, cookie):
        name = f"twinprint-{server.base_url.port}"
        return Client(server.url, None).get("/", headers={"Cookie": f"{name}={cookie}"}).status_code

    browser = logged_in(site)
    [cookie] = browser.cookies.values()
    assert [status(serve(), cookie), status(serve(token="another"), cookie)] == [200, 401]
    ok(browser.post("/logout"), 204)
    assert status(site, cookie) == 401
    monkeypatch.setattr(access, "LOGIN_SECONDS", -1)
    assert logged_in(site).get("/").status_code == 401


def test_the_cookie_alone_gets_only_the_pages_code(site):
    """As another port's service has it, with whatever headers that chooses to add."""
    site.register("one", jpeg(1))
    browser, other = logged_in(site), logged_in(site)
    key = browser.headers.pop("Twinprint-Key")
    browser.headers.update({"Sec-Fetch-Site": "same-origin", "Origin": site.url})
    attempts = [*routes(site), ("GET", "/openapi.json"), ("GET", "/login"), ("POST", "/logout")]
    for guess in ("", *browser.cookies.values(), other.headers["Twinprint-Key"]):
        answers = {each: browser.request(*each, params={"key": guess}) for each in attempts}
        assert [each for each in attempts if answers[each].status_code != 401] == [
            ("GET", "/health")
        ]
    for path in ("/", "/page/lib/login.js"):
        answer = browser.get(path)
        assert (answer.status_code, key in f"{answer.text}{answer.headers}") == (200, False)
    assert browser.get("/", params={"key": "planted"}).status_code == 401
    picture = f"{at('one')}/picture?key={key}"
    assert [each.get(picture).status_code for each in (browser, Client(site.url, None))] == [
        200,
        401,
    ]


ELSEWHERE = [
    {"Sec-Fetch-Site": "cross-site"},
    {"Sec-Fetch-Site": "same-site"},
    {"Origin": "http://127.0.0.1:1"},
    {"Origin": "null"},
    {"Referer": "http://other.example/"},
]


def test_another_sites_requests_cannot_use_the_login(site):
    site.register("one", jpeg(1))
    browser = logged_in(site)
    for headers in ELSEWHERE:
        assert browser.delete(at("one"), headers=headers).status_code == 401
        assert browser.get(f"{at('one')}/picture", headers=headers).status_code == 401
    ok(browser.delete(at("one"), headers={"Origin": site.url}), 204)


def test_with_no_token_other_sites_and_other_names_are_still_refused(serve):
    visitor = Client(serve(token=None).url, None)
    for headers in [*ELSEWHERE, {"Host": "other.example"}, {"Host": "127.0.0.1.other.example:80"}]:
        assert visitor.get("/v1/info", headers=headers).status_code == 403
    for host in ("localhost:80", "[::1]:80", "127.0.0.1"):
        assert visitor.get("/v1/info", headers={"Host": host}).status_code == 200
