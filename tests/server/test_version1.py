"""What the first release's server stored."""

import json
import shutil
from hashlib import sha256
from pathlib import Path

import pytest

from tests.commands import run
from tests.postgres import execute
from tests.processes import wait_for
from tests.server.site import Client, at, ok, serving
from twinprint.server import jobs, review, schemas

VERSION1 = Path(__file__).parent / "version1"


@pytest.fixture(params=["folder", "postgres"])
def old(request, tmp_path, pool, monkeypatch):
    """A server on it, and the secrets that its clients hold."""
    monkeypatch.setattr(jobs, "_KEPT_SECONDS", 1e12)
    monkeypatch.setattr(review, "_SECOND_THOUGHTS", 1e12)
    if request.param == "folder":
        location = shutil.copytree(VERSION1 / "catalogue", tmp_path / "catalogue")
    else:
        location = request.getfixturevalue("postgres_url")
        execute(location, (VERSION1 / "postgres.sql").read_text())
    run("check", "--catalogue", location)
    with serving(location, pool, methods=("pdq",)) as site:
        site.services.sweep()
        yield site, json.loads((VERSION1 / "secrets.json").read_text())[request.param]
    run("check", "--catalogue", location)


def test_it_opens_whole(old):
    site, secrets = old
    assert ok(Client(site.url, secrets["token"]).get("/v1/info"))["rights"] == "read"
    assert ok(site.get(f"/v1/jobs/{secrets['done']}"))["result"]["groups"] == 1
    wait_for(lambda: ok(site.get(f"/v1/jobs/{secrets['queued']}"))["finished"])
    originals = ok(site.get("/v1/originals"))["originals"]
    labels = {"large": "pier", "late": None, "other": None, "small": None}
    assert {each["name"]: each["label"] for each in originals} == labels

    def listed(queue, status):
        return ok(site.get(f"/v1/{queue}", params={"status": status}))

    flags = [
        flag
        for status in ("waiting", "decided")
        for flag in schemas.Flags(**listed("review", status)).uploads
    ]
    verdicts = [(flag.query, flag.matches[0].verdict) for flag in flags]
    assert verdicts == [("waiting", None), ("cleared", "not-copy"), ("confirmed", "copy")]
    files = {f"/v1/review/{flag.id}": flag.digest for flag in flags}
    for path, digest in (files | {at(each["name"]): each["digest"] for each in originals}).items():
        assert sha256(site.get(f"{path}/file").content).hexdigest() == digest

    for _ in ("as stored", "after another scan"):
        [group] = schemas.Groups(**listed("groups", "decided")).groups
        assert (group.best.name, group.copies[0].verdict) == ("large", "copy")
        site.finish(site.post("/v1/groups/scan"))

    # That cookie was the whole of its login, and other ports may have been sent it.
    cookie = {"Cookie": f"twinprint-{site.base_url.port}={secrets['cookie']}"}
    assert Client(site.url, None).get("/", headers=cookie).status_code == 401
