import pytest

from tests.commands import run
from tests.samples import copy_of, jpeg
from tests.server.site import Client, ok, refused
from twinprint.server import review, schemas


@pytest.fixture
def flag(site):
    site.register("one", jpeg(1))
    return site.find(copy_of(1), review=True)


def judge(site, flag, verdict):
    path = f"/v1/review/{flag['review']}/matches/{flag['matches'][0]['original_id']}"
    return site.put(path, json={"verdict": verdict})


def waiting(site):
    return schemas.Flags(**ok(site.get("/v1/review"))).uploads


def test_only_an_upload_that_matches_is_kept_and_only_once(site, flag):
    assert site.find(jpeg(2), review=True)["review"] is None
    site.find(copy_of(1), review=True)
    assert [each.id for each in waiting(site)] == [flag["review"]]
    assert site.kept_files() == ["flag", "original"]
    ok(site.delete(f"/v1/review/{flag['review']}"), 204)
    assert (waiting(site), site.kept_files()) == ([], ["original"])


def test_not_a_copy_binds_the_command_line_until_it_is_withdrawn(site, flag, tmp_path):
    (query := tmp_path / "query.jpg").write_bytes(copy_of(1))
    assert ok(judge(site, flag, "not-copy"))["status"] == "decided"
    run("find", "--catalogue", site.folder, query, status=1)
    assert ok(judge(site, flag, None))["status"] == "waiting"
    assert site.found(copy_of(1)) == ["one"]


def test_a_confirmed_upload_comes_back_only_for_a_new_match(serve, site, flag):
    ok(judge(site, flag, "copy"))
    later = serve()
    later.find(copy_of(1), review=True)
    assert waiting(later) == []
    later.register("two", jpeg(1, 80))
    later.find(copy_of(1), review=True)
    assert {m.original: m.verdict for m in waiting(later)[0].matches} == {
        "one": "copy",
        "two": None,
    }


def test_a_decided_upload_is_erased_in_time_and_its_verdict_stays(site, flag, monkeypatch):
    monkeypatch.setattr(review, "_SECOND_THOUGHTS", -1)
    site.services.sweep()
    assert site.kept_files() == ["flag", "original"]
    ok(judge(site, flag, "copy"))
    site.services.sweep()
    assert site.kept_files() == ["original"]
    assert ok(site.get(f"/v1/review/{flag['review']}"))["matches"][0]["verdict"] == "copy"


def test_equal_bytes_cannot_be_called_no_copy(site, flag):
    assert "equal bytes" in refused(judge(site, site.find(jpeg(1), review=True), "not-copy"), 422)
    assert len(waiting(site)) == 2


def test_the_queue_is_paged_oldest_first(site, flag):
    later = site.find(jpeg(1, 70), review=True)
    first = ok(site.get("/v1/review", params={"limit": 1}))
    second = ok(site.get("/v1/review", params={"limit": 1, "after": first["next"]}))
    assert [page["uploads"][0]["id"] for page in (first, second)] == [
        flag["review"],
        later["review"],
    ]
    assert (second["total"], second["next"]) == (2, None)


def test_a_verdict_follows_its_content_and_not_its_name(site, flag):
    ok(judge(site, flag, "copy"))
    earlier = site.register("one", jpeg(1, 80), replace=True)["earlier"]
    site.find(copy_of(1), review=True)
    [upload] = waiting(site)
    assert {m.original: m.verdict for m in upload.matches} == {earlier: "copy", "one": None}
    ok(judge(site, flag, "not-copy"))
    assert site.found(copy_of(1)) == [earlier]


def test_a_confirmation_outlasts_its_upload_and_its_original(site, flag):
    ok(judge(site, flag, "copy"))
    ok(site.delete(f"/v1/review/{flag['review']}"), 204)
    site.catalogue.remove("one")
    site.register("renamed", jpeg(1))
    site.find(copy_of(1), review=True)
    assert waiting(site) == []


def test_a_mark_from_the_command_line_shows_in_the_queue(site, flag):
    site.catalogue.mark_not_copy(copy_of(1), jpeg(1))
    assert waiting(site) == []
    [decided] = ok(site.get("/v1/review?status=decided"))["uploads"]
    assert decided["matches"][0]["verdict"] == "not-copy"


def test_a_match_with_a_hash_list_can_be_confirmed(site, tmp_path):
    (path := tmp_path / "one.jpg").write_bytes(jpeg(1))
    (listed := tmp_path / "list.txt").write_text(run("hash", path, "--jobs", 1).stdout)
    site.catalogue.import_from(listed)
    flag = site.find(copy_of(1), review=True)
    assert "hash list" in refused(judge(site, flag, "not-copy"), 422)
    ok(judge(site, flag, "copy"))
    site.find(copy_of(1), review=True)
    assert waiting(site) == []
    assert ok(judge(site, flag, None))["status"] == "waiting"


def test_a_verdict_is_refused_if_another_than_the_one_seen_stands(site, flag):
    path = f"/v1/review/{flag['review']}/matches/{flag['matches'][0]['original_id']}"
    ann = Client(site.url, site.token("write", "Ann")["token"])
    [match] = ok(ann.put(path, json={"verdict": "not-copy", "seen": None}))["matches"]
    assert "by token Ann" in refused(site.put(path, json={"verdict": "copy", "seen": None}), 409)
    assert ok(site.put(path, json={"verdict": "not-copy"}))["matches"] == [match]
    [mark] = schemas.Marks(**ok(site.get("/v1/marks"))).marks
    assert [file.name for file in mark.files] == ["upload.jpg", "one"]
    assert mark.judged.model_dump() == match["judged"]
    ok(site.put(path, json={"verdict": "copy", "seen": match["judged"]["at"]}))
    asked = {"match": f"{match['original_id']}:{match['original_digest']}"}
    now = schemas.Standings(**ok(site.get(f"/v1/verdicts/{flag['digest']}", params=asked)))
    assert (now.matches[0].judged.by, now.marks, now.review) == ("operator", [], flag["review"])


def test_totals_follow_other_programs_and_servers(serve, site, flag):
    other = serve()

    def totals():
        return [ok(each.get("/v1/info"))["to_review"] for each in (site, other)]

    assert totals() == [1, 1]
    site.catalogue.remove("one")
    assert totals() == [0, 0]
    assert "removed" in refused(judge(site, flag, "copy"), 409)
    site.register("again", jpeg(1))
    assert totals() == [1, 1]
    site.catalogue.mark_not_copy(copy_of(1), jpeg(1))
    assert totals() == [0, 0]
    site.catalogue.unmark_not_copy(copy_of(1), jpeg(1))
    assert totals() == [1, 1]
    ok(judge(other, flag, "copy"))
    assert totals() == [0, 0]
    ok(judge(other, flag, None))
    assert totals() == [1, 1]
    ok(other.delete(f"/v1/review/{flag['review']}"), 204)
    assert totals() == [0, 0]


def test_many_are_judged_only_where_the_filter_admits_and_no_verdict_stands(site, flag):
    site.register("two", jpeg(1, 80), collection="press")
    ids = [site.find(jpeg(1, quality), review=True)["review"] for quality in (60, 50)]
    assert ok(site.get("/v1/review/ids", params={"collection": "press"}))["ids"] == ids
    ok(judge(site, flag, "not-copy"))

    def verdicts():
        flags = (ok(site.get(f"/v1/review/{each}")) for each in ids)
        return [{match["original"]: match["verdict"] for match in f["matches"]} for f in flags]

    before, order = verdicts(), {"ids": ids, "verdict": "copy", "collection": "default"}
    batch = ok(site.post("/v1/review/verdicts", json=order))
    assert (batch["judged"], verdicts()) == (1, [before[0], {"one": "copy", "two": None}])
    ok(site.post("/v1/review/verdicts", json={"ids": ids, "verdict": None, "seen": batch["at"]}))
    assert verdicts() == before
