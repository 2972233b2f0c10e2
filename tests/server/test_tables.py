import hashlib

from tests.private.hidden.making import forge, photo
from tests.server.site import Client, ok, refused
from twinprint.private import Table
from twinprint.server import schemas


def test_a_table_is_published_fetched_matched_with_and_retired(site):
    assert "no PDQ hash" in refused(site.post("/v1/tables"), 422)
    for seed, collection in enumerate("ab"):
        site.register(collection, photo(seed), method="pdq", collection=collection)
    whole = site.finish(site.post("/v1/tables"))["result"]
    made = site.finish(site.post("/v1/tables", json={"collections": ["a"]}))["result"]
    assert ok(site.get("/v1/tables")) == {"tables": [made, whole]}
    assert schemas.Table(**made).originals == 1

    token = site.post("/v1/tokens", json={"name": "app", "rights": "find", "collections": ["a"]})
    sender = Client(site.url, token.json()["token"])
    path = f"/v1/tables/{made['identifier']}"
    assert ok(sender.get("/v1/tables")) == {"tables": [made]}
    refused(sender.get(f"/v1/tables/{whole['identifier']}"), 404)
    refused(sender.delete(path), 403)
    refused(sender.post("/v1/tables"), 403)
    data = sender.get(path).content
    assert hashlib.sha256(data).hexdigest() == made["identifier"]

    sealed = forge(photo(0), Table.load(data))
    answer = schemas.Answer(**ok(sender.upload("/v1/find/sealed", sealed, "x")))
    assert [(each.original, each.collection) for each in answer.matches] == [("a", "a")]
    assert (answer.query, answer.kind) == ("x", "image")
    assert "cut off" in refused(sender.upload("/v1/find/sealed", sealed[:-9]), 422)
    ok(site.delete(path), 204)
    assert "retired" in refused(sender.upload("/v1/find/sealed", sealed), 422)
    refused(site.get(path), 404)
