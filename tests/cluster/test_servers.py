"""Two `serve` processes on one Postgres catalogue, with nothing else in common."""

import io
import os
import re
from contextlib import closing

import pytest

from tests.commands import start
from tests.postgres import PASSWORD
from tests.samples import copy_of, jpeg
from tests.server.site import TOKEN, Client, at, ok
from twinprint.server.state import open_state
from twinprint.store import open_store


@pytest.fixture
def servers(postgres_url, tmp_path):
    options = "--port", 0, "--jobs", 1, "--catalogue", postgres_url
    settings = [{"TWINPRINT_TOKEN": TOKEN, "TWINPRINT_CACHE": str(tmp_path / n)} for n in "ab"]
    processes = [start("serve", *options, env=os.environ | each) for each in settings]
    try:
        greetings = [process.stdout.readline() for process in processes]
        yield [Client(re.search(r"http://127\.0\.0\.1:\d+$", line)[0]) for line in greetings]
    finally:
        for process in processes:
            process.kill()
        said = [text for process in processes for text in process.communicate()]
    assert PASSWORD not in "".join(greetings + said)


def test_each_sees_what_the_other_does_even_across_a_restart(servers, postgres):
    first, second = servers
    assert second.found(copy_of(1)) == []
    first.register("one", jpeg(1))
    assert second.found(copy_of(1)) == ["one"]
    assert second.get(f"{at('one')}/file").content == jpeg(1)

    token = ok(first.post("/v1/tokens", json={"name": "app", "rights": "write"}), 201)
    guest = Client(second.base_url, token["token"])
    flag = guest.find(copy_of(1), review=True)
    assert [each["id"] for each in ok(first.get("/v1/review"))["uploads"]] == [flag["review"]]

    postgres.restart()
    accepted = second.upload("/v1/originals", jpeg(2), name="two", job=True)
    assert first.finish(accepted)["result"]["status"] == "added"
    assert first.found(copy_of(2)) == ["two"]
    ok(second.delete(at("one")), 204)
    assert first.found(copy_of(1)) == []
    ok(first.delete(f"/v1/tokens/{token['id']}"), 204)
    assert guest.get("/v1/info").status_code == 401


def test_a_dropped_upload_leaves_every_machine(postgres_url, tmp_path, monkeypatch):
    def state(machine):
        monkeypatch.setenv("TWINPRINT_CACHE", str(tmp_path / machine))
        with closing(open_store(postgres_url)) as store:
            store.create()
            return closing(open_state(store))

    with state("a") as first, state("b") as second:
        for key in ("kept", "dropped"):
            first.keep_file(key, io.BytesIO(b"private"))
        copies = [each.file(key) for key in ("kept", "dropped") for each in (first, second)]
        first.drop_file("dropped")
        second.sweep()
    assert [copy.exists() for copy in copies] == [True, True, False, False]
    assert [path for path in tmp_path.rglob("*") if path.stat().st_mode & 0o077] == []
