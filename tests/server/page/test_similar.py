"""Similar originals and the deciding stage, from a stand-in method."""

import os
from concurrent.futures import Future

import pytest
from playwright.sync_api import expect

from tests.samples import jpeg
from tests.server.page.acts import hand_over, judge
from tests.server.site import ok
from twinprint.methods.pdq import Pdq
from twinprint.records import Finding
from twinprint.server import schemas
from twinprint.workers import Pool

COPY = Finding(score=0.99, raw=0, relation="part", decided_by="verification")
TEMPLATE = Finding(score=0.2, raw=0, decided_by="verification", why="template")
ODD_NAME = os.fsdecode(b"<b>r\xe9ceipt \xc3\xbf\xc3\xbe?.jpg")


@pytest.fixture
def site(serve):
    return serve(methods=("pdq",))


@pytest.fixture
def finds(site, monkeypatch):
    """Call it with what a search is to find of each original. Workers would not see the patch."""

    def submit_here(pool, function, *arguments, **_):
        (future := Future()).set_result(function(*arguments))
        return future

    names = "pier.jpg", ODD_NAME
    for seed, name in enumerate(names):
        site.catalogue.add(jpeg(seed), name=name, methods=("pdq", "align"))
    digests = (site.catalogue.original(name).digest for name in names)
    ids = [min(site.catalogue.store.fingerprints_of(digest, "pdq")) for digest in digests]
    monkeypatch.setattr(Pool, "submit", submit_here)
    return lambda *found: monkeypatch.setattr(
        Pdq, "search", lambda *_: {id_: each for id_, each in zip(ids, found, strict=True) if each}
    )


def expect_listed_apart(page, name="<b>r\ufffdceipt"):
    similar = page.locator(".similar")
    expect(similar).to_contain_text("Similar, but not a match")
    expect(similar.locator("button")).to_contain_text([name])
    expect(similar.locator("small")).to_have_text("One template, filled in otherwise")
    expect(similar.locator("img")).not_to_have_js_property("naturalWidth", 0)


def test_a_similar_original_alone_is_no_match_and_is_not_queued(site, visit, finds):
    finds(None, TEMPLATE)
    answer = site.find(jpeg(9), review=True)
    assert answer["similar"] == [{"original": ODD_NAME, "why": "template"}]
    assert (answer["matches"], answer["review"], site.kept_files()) == ([], None, [])
    page = visit()
    hand_over(page, "upload.jpg", jpeg(9))
    expect(page.get_by_role("heading", name="No match")).to_be_visible()
    expect_listed_apart(page)
    expect(page.locator(".verdict, .chip")).to_have_count(0)
    page.locator(".similar button").click()
    expect(page.locator("dialog .stage img")).to_be_visible()


def test_beside_a_match_it_needs_no_verdict_and_follows_its_content(site, visit, finds):
    finds(COPY, TEMPLATE)
    site.find(jpeg(9), review=True)
    site.catalogue.add(jpeg(5), name=ODD_NAME, methods="pdq")
    [flag] = ok(site.get("/v1/review"))["uploads"]
    assert flag["similar"][0]["original"].startswith(f"{ODD_NAME} (earlier")
    assert schemas.JudgedMatch(**flag["matches"][0]).decided_by == "verification"
    page = visit("review")
    expect(page.locator(".summary")).to_contain_text("Decided by verification")
    expect_listed_apart(page)
    expect(page.locator(".pairs")).to_be_hidden()
    judge(page, "c")
    expect(page.get_by_text("All done")).to_be_visible()
