import io
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from tests.samples import clip, copy_of, jpeg, picture, rewrite, write_pictures
from tests.server.site import at, ok, refused
from twinprint.server import schemas


def size_of(response):
    assert response.status_code == 200, response.text
    return Image.open(io.BytesIO(response.content)).size


def test_an_original_is_found_from_its_registration_to_its_removal(site):
    added = schemas.Registered(**site.register("one", jpeg(1), label="mine"))
    assert (added.status, added.size, added.label) == ("added", (240, 180), "mine")
    assert site.found(copy_of(1)) == ["one"]
    assert ok(site.patch(at("one"), json={"label": "yours"}))["label"] == "yours"
    assert schemas.OriginalInFull(**ok(site.get(at("one")))).has_file
    assert site.get(f"{at('one')}/file").content == jpeg(1)
    ok(site.delete(at("one")), 204)
    assert site.found(copy_of(1)) == []
    assert site.kept_files() == []
    assert site.delete(at("one")).status_code == 404


def test_a_name_is_overwritten_only_on_request(site):
    site.register("one", jpeg(1))
    assert ok(site.upload("/v1/originals", jpeg(1), name="one"))["status"] == "unchanged"
    assert "different original" in refused(site.upload("/v1/originals", jpeg(2), name="one"), 409)
    assert refused(site.upload("/v1/originals", b"junk", name="one", replace=True), 422)
    assert site.get(f"{at('one')}/file").content == jpeg(1)
    earlier = schemas.Registered(**site.register("one", jpeg(2), replace=True)).earlier
    site.services.sweep()
    assert site.found(copy_of(1)) == [earlier]
    assert site.found(copy_of(2)) == ["one"]
    assert site.kept_files() == ["original", "original"]
    assert site.get(f"{at(earlier)}/file").content == jpeg(1)


def test_uploads_of_equal_bytes_share_a_file_until_the_last_is_removed(site):
    for name in ("one", "two"):
        site.register(name, jpeg(1))
    ok(site.delete(at("one")), 204)
    assert site.get(f"{at('two')}/file").content == jpeg(1)
    ok(site.delete(at("two")), 204)
    assert site.kept_files() == []


def test_of_racing_uploads_to_two_servers_one_gets_the_name(serve):
    sites = [serve(), serve()] * 3
    with ThreadPoolExecutor(6) as threads:
        answers = threads.map(lambda n: sites[n].upload("/v1/originals", jpeg(n)), range(6))
        statuses = [answer.status_code for answer in answers]
    assert sorted(statuses) == [201] + [409] * 5
    assert sites[0].get(f"{at('upload.jpg')}/file").content == jpeg(statuses.index(201))


def test_pages_cover_every_original_once_and_can_be_searched(site):
    for seed in range(5):
        site.register(f"photo {seed}", jpeg(seed), label="Straße" if seed % 2 else "")

    def names(**query):
        page = {"next": ""}
        while page["next"] is not None:
            page = ok(site.get("/v1/originals", params=query | {"after": page["next"]}))
            yield [each.name[-1] for each in schemas.Originals(**page).originals]

    assert list(names(limit=2)) == [["0", "1"], ["2", "3"], ["4"]]
    assert list(names(limit=1, search="STRASSE")) == [["1"], ["3"]]


@pytest.mark.parametrize("name", ["../../x", "a\nb\0c", "'; DROP--", "<b>%d\U0001f600", "a/file"])
def test_a_name_is_only_text(site, name):
    assert site.register(name, jpeg(1), label=name)["name"] == name
    assert ok(site.get(at(name)))["label"] == name


def test_a_name_that_is_not_unicode_can_be_listed_found_and_removed(site, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.jpg")
    path.write_bytes(jpeg(1))
    site.catalogue.add(path)
    [listed] = ok(site.get("/v1/originals"))["originals"]
    assert [listed["name"]] == site.found(copy_of(1), review=True) == [str(path)]
    assert size_of(site.get(f"/v1/originals/{listed['id']}/picture")) == (240, 180)
    ok(site.delete(f"/v1/originals/{listed['id']}"), 204)
    assert path.exists()


def test_a_path_from_a_client_is_never_opened(site, tmp_path):
    [private] = write_pictures(tmp_path / "private", [7])
    assert site.get(f"{at(str(private))}/file").status_code == 404
    assert site.post("/v1/find", data={"file": str(private)}).status_code == 422
    site.register(str(private), jpeg(1), keep=False)
    assert site.get(f"{at(str(private))}/file").status_code == 404
    assert site.found(copy_of(7)) == []
    assert site.get("/page/%2e%2e/app.py").status_code == 404


def test_only_the_registered_content_is_served(site, tmp_path):
    path = tmp_path / "photo.png"
    picture(1, (600, 450)).save(path)
    site.catalogue.add(path)
    os.utime(path, (0, 0))
    assert size_of(site.get(f"{at(str(path))}/picture")) == (600, 450)
    rewrite(path, bytes(path.stat().st_size))
    assert site.get(f"{at(str(path))}/file").status_code == 404
    assert size_of(site.get(f"{at(str(path))}/picture")) == (333, 249)


def test_uploading_a_file_again_keeps_its_tie_to_the_disk(site, tmp_path):
    [path] = write_pictures(tmp_path / "photos", [1])
    site.catalogue.add(path)
    ok(site.upload("/v1/originals", jpeg(1), name=str(path)))
    assert (site.catalogue.original(path).path, site.kept_files()) == (str(path), [])


def test_an_upload_is_erased_after_another_program_removes_its_original(site):
    site.register("one", jpeg(1))
    site.register("two", jpeg(2))
    site.catalogue.remove("one")
    site.services.sweep()
    assert site.kept_files() == ["original"]
    assert site.get(f"{at('two')}/file").content == jpeg(2)


def test_a_video_is_served_in_ranges_and_as_frames(site):
    film = clip(1, 2)
    site.register("page.html", film)
    part = site.get(f"{at('page.html')}/file", headers={"Range": "bytes=4-7"})
    assert (part.status_code, part.content) == (206, b"ftyp")
    assert part.headers["Content-Type"] == "video/mp4"
    stretch = {"end": 5, "count": 17}
    assert size_of(site.get(f"{at('page.html')}/frames", params=stretch)) == (16 * 138, 2 * 104)
    assert size_of(site.upload("/v1/preview/frames", film, **stretch)) == (16 * 240, 2 * 180)
    assert size_of(site.upload("/v1/preview/picture", film, time=1, side=104)) == (120, 90)
    assert "still" in refused(site.upload("/v1/preview/frames", jpeg(1), **stretch), 422)


def test_a_new_original_gets_the_methods_in_use(site):
    site.register("one", jpeg(1), method="pdq")
    site.register("two", jpeg(2))
    assert sorted(ok(site.get(at("two")))["methods"]) == ["align", "pdq"]
