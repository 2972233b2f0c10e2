from tests.samples import jpeg, picture
from tests.server.page.acts import saved
from tests.server.site import at, ok, refused
from twinprint.server import schemas


def scan(site):
    job = site.finish(site.post("/v1/groups/scan"))
    assert job["status"] == "done", job["error"]
    return job["result"]


def listed(site, status="waiting"):
    return schemas.Groups(**ok(site.get("/v1/groups", params={"status": status}))).groups


def test_an_empty_catalogue_has_no_groups(site):
    assert scan(site) == {"groups": 0, "files": 0, "unread": 0}


def test_verdicts_outlast_scans_and_a_new_copy_reopens_its_group(site):
    large = picture(1, (480, 360))
    site.register("large", saved(large))
    site.register("small", saved(large.resize((240, 180))))
    site.register("no file", jpeg(2), keep=False)
    assert scan(site) == {"groups": 1, "files": 2, "unread": 1}
    [group] = listed(site)
    assert (group.best.name, group.saving) == ("large", group.copies[0].bytes)
    path = f"/v1/groups/{group.id}/copies/{group.copies[0].id}"
    assert schemas.Evidence(**ok(site.get(f"{path}/evidence"))).relation == "same"
    ok(site.put(path, json={"verdict": "copy"}))

    site.register("medium", saved(large.resize((320, 240))))
    scan(site)
    assert {c.name: c.verdict for c in listed(site)[0].copies} == {"small": "copy", "medium": None}
    ok(site.delete(at("large")), 204)
    assert refused(site.get(f"{path}/evidence"), 404)
    scan(site)
    assert [each.best.name for each in listed(site) + listed(site, "decided")] == ["medium"]


def test_a_confirmation_outlasts_a_rename_a_missing_disk_and_a_better_copy(site, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for name, size in (("large.jpg", (480, 360)), ("small.jpg", (240, 180))):
        (folder / name).write_bytes(saved(picture(1, (720, 540)).resize(size)))
    site.catalogue.add(folder)
    scan(site)
    [group] = listed(site)
    ok(site.put(f"/v1/groups/{group.id}/copies/{group.copies[0].id}", json={"verdict": "copy"}))

    def decided():
        return [(g.best.name, c.name, c.verdict) for g in listed(site, "decided") for c in g.copies]

    moved = folder.rename(tmp_path / "moved")
    assert scan(site)["unread"] == 2
    site.catalogue.add(moved)
    confirmed = [(str(moved / "large.jpg"), str(moved / "small.jpg"), "copy")]
    assert decided() == confirmed
    scan(site)
    assert (decided(), listed(site)) == (confirmed, [])
    site.register("huge", saved(picture(1, (720, 540))))
    scan(site)
    assert (decided(), [group.best.name for group in listed(site)]) == (confirmed, ["huge"])


def test_equal_bytes_are_a_group_under_two_names_or_at_two_paths(site, tmp_path):
    for name in ("a", "b"):
        site.register(name, jpeg(1))
        (tmp_path / f"{name}.jpg").write_bytes(jpeg(2))
        site.catalogue.add(tmp_path / f"{name}.jpg")
    assert scan(site) == {"groups": 2, "files": 4, "unread": 0}
    names = sorted(sorted((group.best.name, group.copies[0].name)) for group in listed(site))
    assert names == [[str(tmp_path / "a.jpg"), str(tmp_path / "b.jpg")], ["a", "b"]]
