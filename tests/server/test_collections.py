"""Collections, limited tokens, the record, webhooks and looking back, over HTTP."""

import base64
import hashlib
import hmac
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.catalogue.test_collections import pdq, rows
from tests.processes import wait_for
from tests.samples import copy_of, jpeg
from tests.server.site import Client, ok, refused, serving
from twinprint.server import schemas, webhooks

A = "/v1/collections/a"


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    is_local = request.param == "sqlite"
    return tmp_path / "either" if is_local else request.getfixturevalue("postgres_url")


@pytest.fixture
def receiver():
    """On loopback. It answers with its `status`, and keeps each request."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.requests.append((self.path, status := server.status, self.headers, body))
            self.send_response(status)
            self.send_header("Location", f"{server.url}/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status = [], 204
        server.url = f"http://127.0.0.1:{server.server_port}/hook"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def taken(receiver, count):
    def bodies():
        found = [json.loads(body) for _, status, _, body in receiver.requests if status == 204]
        return len(found) >= count and found

    return wait_for(bodies)


def add(client, collection, digits, name, **more):
    body = {"hashes": [{"hash": digits, "name": name, **more}]}
    return client.post(f"/v1/collections/{collection}/hashes", json=body)


def sync(client, lines, **fields):
    text = "\n".join(["hash,id,label", *lines, ""])
    return client.upload(f"{A}/import", text.encode(), sync=True, **fields)


def test_a_list_is_synced_and_its_collection_managed(location, pool):
    with serving(location, pool) as site:
        lines = [*rows(range(19)), f"{pdq(jpeg(1))},one,spam"]
        assert schemas.Imported(**ok(sync(site, lines))).added == 20
        [match] = site.find(copy_of(1))["matches"]
        assert (match["original"], match["label"], match["collection"]) == ("one", "spam", "a")
        assert ok(site.get(f"/v1/originals/{match['original_id']}"))["collection"] == "a"
        assert "cut off" in refused(sync(site, lines[:3]), 422)
        assert "no hashes" in refused(sync(site, []), 422)
        assert ok(sync(site, lines[:-1], dry_run=True))["names"]["retracted"] == ["one"]
        assert ok(site.put(A, json={"enabled": False}))["originals"] == 20
        assert ok(site.put(A, json={"threshold": 0.9}))["enabled"] is False
        assert site.found(copy_of(1)) == []
        ok(site.put(A, json={"enabled": True}))
        assert site.finish(sync(site, lines[:-1], job=True))["result"]["retracted"] == 1
        assert site.found(copy_of(1)) == []
        ok(site.delete(A), 204)
        refused(site.get(A), 404)
        events = schemas.Events(**ok(site.get("/v1/audit"))).events
        assert {event.actor for event in events} == {"operator"}
        assert [event.action for event in events] == [
            "sync", *["configure"] * 3, "sync", "remove-collection",
        ]  # fmt: skip


def test_digests_are_added_and_looked_up(site):
    sha256, md5 = hashlib.sha256(jpeg(1)).hexdigest(), hashlib.md5(jpeg(1)).hexdigest()
    ok(add(site, "a", sha256, "long", type="sha256"))
    ok(add(site, "a", md5, "short", label="spam"))
    assert "no MD5 hash" in refused(add(site, "a", sha256, "wrong", type="md5"), 422)
    site.register("file", jpeg(1))
    for query, names in ({"hash": sha256}, ["file", "long"]), ({"hash": md5}, ["short"]):
        answer = schemas.Answer(**ok(site.post("/v1/find/hash", json=query)))
        assert sorted(match.original for match in answer.matches) == names
    assert site.found(jpeg(1), collection="a") == ["long", "short"]
    for where in {"label": "SPAM"}, {"kind": "file", "search": "sh"}:
        listed = ok(site.get("/v1/originals", params=where))["originals"]
        assert [each["name"] for each in listed] == ["short"]


def test_a_file_in_two_collections_is_not_its_own_duplicate(site):
    for collection in "ab":
        site.register("one", jpeg(1), collection=collection)
    scanned = site.finish(site.post("/v1/groups/scan"))["result"]
    assert scanned == {"groups": 0, "files": 1, "unread": 0}


def test_a_limited_token_keeps_to_its_collections(site):
    theirs = site.register("same", jpeg(1), collection="b")
    order = {"name": "partner", "rights": "write", "collections": ["a"]}
    with Client(site.url, ok(site.post("/v1/tokens", json=order), 201)["token"]) as partner:
        assert "None of" in refused(partner.upload("/v1/find", jpeg(1)), 422)
        own = partner.register("same", jpeg(1), collection="a")
        assert [m["collection"] for m in partner.find(copy_of(1))["matches"]] == ["a"]
        by_digest = ok(partner.post("/v1/find/hash", json={"hash": own["digest"]}))
        assert [m["collection"] for m in by_digest["matches"]] == ["a"]
        assert [each["id"] for each in ok(partner.get("/v1/originals"))["originals"]] == [own["id"]]
        assert [c["name"] for c in ok(partner.get("/v1/collections"))["collections"]] == ["a"]
        for answer in (
            partner.upload("/v1/find", jpeg(1), collection="b"),
            partner.upload("/v1/originals", jpeg(2)),
            add(partner, "b", "5a" * 32, "x"),
            partner.put(A, json={"allow": "silence"}),
            partner.put(f"/v1/originals/{own['id']}/not-copies/{'5a' * 32}"),
            partner.delete(f"/v1/originals/{theirs['id']}"),
            partner.get(f"/v1/originals/{theirs['id']}/picture"),
            partner.get("/v1/originals?collection=b"),
            *map(partner.get, ("/v1/review", "/v1/groups", "/v1/audit", "/v1/look-back")),
        ):
            refused(answer, 403)
        ok(partner.delete(f"/v1/originals/{own['id']}"), 204)
    assert site.found(copy_of(1)) == ["same"]
    assert [(e.actor[:13], e.action) for e in site.catalogue.events()] == [
        ("operator", "add"), ("operator", "issue-token"),
        ("token partner", "add"), ("token partner", "remove"),
    ]  # fmt: skip


def test_matches_and_verdicts_are_signed_and_outlast_a_restart(location, pool, receiver):
    receiver.status = 307
    with serving(location, pool) as site:
        hook = ok(site.post("/v1/webhooks", json={"url": receiver.url}), 201)
        original = site.register("mine", jpeg(1))
        site.find(jpeg(2))
        flag = site.find(copy_of(1), review=True)["review"]
        ok(site.put(f"/v1/review/{flag}/matches/{original['id']}", json={"verdict": "copy"}))
        wait_for(lambda: ok(site.get("/v1/webhooks"))["webhooks"][0]["error"])
        assert "307" in schemas.Webhooks(**ok(site.get("/v1/webhooks"))).webhooks[0].error
    receiver.status = 204
    with serving(location, pool) as site:
        messages = {each["type"]: each["data"] for each in taken(receiver, 2)}
        wait_for(lambda: not ok(site.get("/v1/webhooks"))["webhooks"][0]["waiting"])
    assert messages["match"]["matches"][0]["original"] == messages["verdict"]["original"] == "mine"
    assert (messages["verdict"]["verdict"], messages["verdict"]["digest"]) == ("copy", flag)
    key = base64.b64decode(hook["secret"].removeprefix("whsec_"))
    for path, _, headers, body in receiver.requests:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        signature = base64.b64decode(headers["webhook-signature"].removeprefix("v1,"))
        assert (path, signature) == ("/hook", hmac.digest(key, signed, "sha256"))
    assert len({headers["webhook-id"] for _, _, headers, _ in receiver.requests}) == 2


def test_a_message_is_given_up_in_the_end(site, receiver, monkeypatch):
    monkeypatch.setattr(webhooks, "_TRIED_FOR", -1)
    receiver.status = 500
    hook = ok(site.post("/v1/webhooks", json={"url": receiver.url, "events": ["match"]}), 201)
    site.services.webhooks.tell("verdict", {})
    site.services.webhooks.tell("match", {})
    wait_for(lambda: ok(site.get("/v1/webhooks"))["webhooks"][0]["failed"])
    ok(site.delete(f"/v1/webhooks/{hook['id']}"), 204)
    assert (len(receiver.requests), ok(site.get("/v1/webhooks"))["webhooks"]) == (1, [])


def test_only_the_operator_sets_addresses(site, receiver):
    with site.as_("write") as writer:
        refused(writer.post("/v1/webhooks", json={"url": receiver.url}), 403)
    for url in "", receiver.url.replace("http", "ftp"), f"{receiver.url}\r\nX: 1", "http://[":
        refused(site.post("/v1/webhooks", json={"url": url}), 422)


def test_looking_back_raises_a_past_upload_once(location, pool, receiver):
    def raised():
        return schemas.RaisedUploads(**ok(site.get("/v1/look-back"))).uploads

    with serving(location, pool) as site:
        site.find(jpeg(3))
        ok(site.post("/v1/webhooks", json={"url": receiver.url, "events": ["look-back"]}), 201)
        ok(add(site, "a", pdq(jpeg(2)), "known"))
    with serving(location, pool, look_back_days=30) as site:
        for seed in 1, 2:
            site.find(copy_of(seed), f"{seed}.jpg")
        ok(add(site, "a", pdq(jpeg(3)), "from before it was on"))
        ok(add(site, "a", pdq(jpeg(1)), "later"))
        wait_for(raised)
        ok(add(site, "b", hashlib.md5(copy_of(1)).hexdigest(), "last"))
        told = [each["data"] for each in taken(receiver, 2)]
        assert [(u.query, [m.original for m in u.matches]) for u in raised()] == [
            ("1.jpg", ["later"]), ("1.jpg", ["last"]),
        ]  # fmt: skip
        assert [each["id"] for each in told] == [each.id for each in raised()]
    with serving(location, pool, look_back_days=1e-9) as site:
        site.services.sweep()
        assert (raised(), list(site.services._state.each("past"))) == ([], [])
