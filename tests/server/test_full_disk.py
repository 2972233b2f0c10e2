"""With no room to write, each answer is true, and searches go on."""

import errno
import os
import re
import sys
import tempfile
from itertools import count

import pytest

from tests.commands import run, start
from tests.samples import copy_of, jpeg
from tests.server.site import TOKEN, Client, at, ok, refused
from twinprint.catalogue import sources
from twinprint.errors import CatalogueError
from twinprint.server.state import FolderState
from twinprint.store.sqlite.database import SqliteDatabase

PDQ = {"methods": ("pdq",)}


@pytest.fixture
def disk(monkeypatch):
    """Set `room` to the number of writes that still succeed, wherever they go."""

    class Disk:
        room = float("inf")

    def limited(write):
        def attempt(*arguments, **options):
            Disk.room -= 1
            if Disk.room < 0:
                raise CatalogueError("The disk is full.")
            return write(*arguments, **options)

        return attempt

    writes = (FolderState, "_write"), (FolderState, "keep_file"), (SqliteDatabase, "write")
    for owner, name in writes:
        monkeypatch.setattr(owner, name, limited(getattr(owner, name)))
    return Disk


def judge(verdict):
    def request(site, flag):
        path = f"/v1/review/{flag['review']}/matches/{flag['matches'][0]['original_id']}"
        return site.put(path, json={"verdict": verdict})

    return request


CHANGES = {
    "register": lambda site, _: site.upload("/v1/originals", jpeg(2), name="two"),
    "replace": lambda site, _: site.upload("/v1/originals", jpeg(2), name="one", replace=True),
    "label": lambda site, _: site.patch(at("one"), json={"label": "new"}),
    "remove": lambda site, _: site.delete(at("one")),
    "flag": lambda site, _: site.upload("/v1/find", jpeg(1, 50), review=True),
    "confirm": judge("copy"),
    "rule out": judge("not-copy"),
    "mark": lambda site, flag: site.put(f"{at('one')}/not-copies/{flag['digest']}"),
    "discard": lambda site, flag: site.delete(f"/v1/review/{flag['review']}"),
    "job": lambda site, _: site.upload("/v1/find", jpeg(1), job=True),
    "token": lambda site, _: site.post("/v1/tokens", json={"name": "x", "rights": "read"}),
}


@pytest.mark.parametrize("change", CHANGES)
def test_whichever_write_fails_a_503_has_changed_nothing(serve, disk, change):
    site = serve(**PDQ)
    site.services.jobs.stop()
    site.register("one", jpeg(1))
    flag = site.find(copy_of(1), review=True)

    def everything():
        paths = "/v1/originals", "/v1/review", "/v1/review?status=decided", "/v1/tokens"
        seen = [ok(site.get(path)) for path in paths]
        return seen, site.found(copy_of(1)), site.kept_files(), site.services.jobs.unfinished()

    before = everything()
    for room in count():
        disk.room = room
        answer = CHANGES[change](site, flag)
        if answer.status_code != 503:
            break
        assert everything() == before
    assert answer.is_success
    assert room > 0
    answered = everything()
    assert answered != before
    disk.room = float("inf")
    site.services.sweep()
    assert everything()[1:] == answered[1:]


@pytest.mark.parametrize("place", ["the spool", "the worker's copy"])
@pytest.mark.parametrize("route", ["/v1/find", "/v1/originals", "/v1/preview/picture"])
def test_a_full_temporary_folder_is_not_the_clients_fault(serve, monkeypatch, route, place):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    site = serve(**PDQ)
    monkeypatch.setattr(tempfile, "TemporaryFile" if place == "the spool" else "mkstemp", full)
    monkeypatch.setattr(sources, "_LARGEST_MESSAGE", 1 << 20)
    large = jpeg(1) + bytes(9 << 20)
    assert "temporary folder is full" in refused(site.upload(route, large), 503)
    assert (site.found(jpeg(1)), site.kept_files()) == ([], [])


@pytest.mark.skipif(sys.platform != "linux", reason="changes another process's limit")
@pytest.mark.parametrize("before", ["never served", "stopped", "killed"])
def test_it_starts_and_searches_on_a_full_disk_and_writes_once_there_is_room(before, tmp_path):
    import resource

    def launch(limit):
        server = start(
            *("serve", "--port", 0, "--jobs", 1, "--method", "pdq"),
            # Python would leave cut-off bytecode behind.
            env=os.environ | {"TWINPRINT_TOKEN": TOKEN, "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, -1)),
        )
        url = re.search(r"http://\S+", server.stdout.readline())
        assert url, server.communicate()
        return server, url[0]

    (path := tmp_path / "one.jpg").write_bytes(jpeg(1))
    run("add", path, "--method", "pdq", "--jobs", 1)
    token = TOKEN
    if before != "never served":
        server, url = launch(-1)
        order = {"name": "shop", "rights": "write"}
        token = ok(Client(url).post("/v1/tokens", json=order), 201)["token"]
        Client(url).register("two", jpeg(2))
        ok(Client(url).patch(at("two"), json={"label": "still in the log"}))
        server.kill() if before == "killed" else server.terminate()
        server.communicate()

    server, url = launch(0)
    try:
        site = Client(url, token)
        assert site.found(copy_of(1)) == [str(path)]
        assert Client(url, "unknown").get("/v1/info").status_code == 401
        assert refused(site.upload("/v1/originals", jpeg(3), name="three"), 503)
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (-1, -1))
        site.register("three", jpeg(3))
        assert site.found(copy_of(3)) == ["three"]
    finally:
        server.kill()
        server.communicate()
