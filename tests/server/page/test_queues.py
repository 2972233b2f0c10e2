from playwright.sync_api import expect

from tests.commands import run
from tests.processes import wait_for
from tests.samples import copy_of, jpeg, picture
from tests.server.page.acts import judge, press, saved
from tests.server.site import ok


def test_flagged_uploads_are_worked_through_by_keyboard(site, visit):
    for seed in (1, 2):
        site.register(f"original {seed}", jpeg(seed))
        site.find(copy_of(seed), f"upload {seed}", review=True)
    page = visit("review")
    notes = page.locator(".row small")
    expect(page.locator("nav .count")).to_have_text("2")
    judge(page, "n")
    expect(page.locator(".about")).to_contain_text("upload 2")
    wait_for(lambda: site.found(copy_of(1)) == [])
    judge(page, "u")
    expect(page.locator(".about")).to_contain_text("upload 1")
    wait_for(lambda: site.found(copy_of(1)) == ["original 1"])
    judge(page, "c")
    expect(page.locator(".about")).to_contain_text("upload 2")
    judge(page, "n")
    expect(page.get_by_text("All done")).to_be_visible()
    expect(page.locator("nav .count")).to_be_hidden()

    page.reload()
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    press(page, "Decided")
    expect(notes).to_have_text(["Not a copy", "Confirmed"])
    expect(page.locator("[data-keys=w]")).to_be_enabled()
    press(page, "Discard")
    press(page, "Erase it")
    expect(notes).to_have_text(["Confirmed"])


def test_groups_are_worked_through_and_the_command_line_honours_a_verdict(site, visit, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for seed in (1, 2):
        large = picture(seed, (480, 360))
        (folder / f"{seed}-large.jpg").write_bytes(saved(large))
        small = saved(large.resize((240, 180)))
        if seed == 1:
            (folder / "1-small.jpg").write_bytes(small)
        else:
            site.register("2-small.jpg", small)
    site.catalogue.add(folder)
    run("dupes", "--catalogue", site.folder, "--jobs", 1, folder)
    page = visit("duplicates")
    press(page, "Scan the catalogue")
    expect(page.locator(".row")).to_have_count(2)
    for name, key in (("1", "n"), ("2", "c")):
        page.locator(".row", has_text=f"{name}-large.jpg").click()
        expect(page.locator(".about")).to_contain_text(f"{name}-small.jpg")
        judge(page, key)
        expect(page.locator(".row", has_text=f"{name}-large.jpg")).not_to_contain_text("kB")
    expect(page.get_by_text("All done")).to_be_visible()
    run("dupes", "--catalogue", site.folder, "--jobs", 1, folder, status=1)

    press(page, "Scan again")
    expect(page.get_by_text("No groups to look at")).to_be_visible()
    decided = ok(site.get("/v1/groups", params={"status": "decided"}))["groups"]
    assert sorted(group["copies"][0]["verdict"] for group in decided) == ["copy", "not-copy"]
    assert len(list(folder.iterdir())) == 3


def test_confirmations_outlast_a_rename_and_a_rescan(site, visit, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    large = picture(1, (480, 360))
    (folder / "large.jpg").write_bytes(saved(large))
    (folder / "small.jpg").write_bytes(saved(large.resize((240, 180))))
    site.catalogue.add(folder / "large.jpg")
    site.find(saved(large.resize((320, 240))), "upload", review=True)
    site.catalogue.add(folder)
    page = visit("review")
    judge(page, "c")
    expect(page.get_by_text("All done")).to_be_visible()
    page.get_by_role("link", name="Duplicates").click()
    press(page, "Scan the catalogue")
    judge(page, "c")
    expect(page.get_by_text("All done")).to_be_visible()

    for path in list(folder.iterdir()):
        path.rename(folder / f"new-{path.name}")
    site.catalogue.add(folder)
    press(page, "Scan again")
    expect(page.get_by_text("No groups to look at")).to_be_visible()
    for view, empty in (("Duplicates", "No groups to look at"), ("Review", "Nothing to review")):
        page.get_by_role("link", name=view).click()
        expect(page.get_by_text(empty)).to_be_visible()
        press(page, "Decided")
        expect(page.locator(".row small")).to_have_text(["Confirmed"])
        expect(page.locator(".about")).to_contain_text("new-large.jpg")


def test_one_verdict_settles_originals_of_equal_bytes(site, visit):
    for name in ("one", "again"):
        site.register(name, jpeg(1))
    site.find(copy_of(1), review=True)
    page = visit("review")
    expect(page.locator(".pairs button")).to_have_count(2)
    judge(page, "c")
    expect(page.get_by_text("All done")).to_be_visible()
