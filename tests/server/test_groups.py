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
