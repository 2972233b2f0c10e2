from hashlib import sha256

from playwright.sync_api import expect

from tests.samples import copy_of, jpeg
from tests.server.page.acts import choose, hand_over, press
from tests.server.site import at, ok

HOSTILE = "\"'><img src=x onerror=alert(1)>{{7*7}}${a}%s\u202egpj.exe"
SHOWN = HOSTILE.replace("\u202e", "\ufffd")


def test_originals_are_added_searched_labelled_replaced_and_removed(site, visit):
    page = visit("catalogue")
    names = page.locator(".card b")
    expect(page.get_by_text("No originals yet")).to_be_visible()
    choose(page, "Add originals", {"a.jpg": jpeg(1), "b.jpg": jpeg(2), "c.jpg": b""})
    expect(names).to_have_text(["a.jpg", "b.jpg"])
    expect(page.get_by_role("alert")).to_have_text("The file is empty.")

    hand_over(page, "b.jpg", jpeg(3))
    press(page, "Replace it")
    expect(page.locator(f".card img[src*='{sha256(jpeg(3)).hexdigest()}']")).to_be_attached()
    assert site.found(copy_of(3)) == ["b.jpg"]
    [earlier] = site.found(copy_of(2))
    expect(page.locator(".addition").last).to_contain_text(f"The earlier one is kept as {earlier}.")
    expect(names).to_have_text(["a.jpg", "b.jpg", earlier])
    assert site.get(f"{at(earlier)}/file").content == jpeg(2)

    names.first.click()
    page.get_by_role("textbox", name="Label").fill("Cover")
    press(page, "Save")
    expect(page.locator(".badge")).to_have_text("Cover")
    page.get_by_role("searchbox").fill("cover")
    expect(names).to_have_text(["a.jpg"])
    names.click()
    press(page, "Remove from the catalogue")
    press(page, "Remove")
    expect(page.get_by_text("Nothing found")).to_be_visible()
    assert site.found(copy_of(1)) == []


def test_a_label_shows_though_the_list_was_read_anew_behind_its_dialog(site, visit):
    site.register("a.jpg", jpeg(1))
    page = visit("catalogue")
    page.locator(".card").click()
    page.get_by_role("textbox", name="Label").fill("Cover")
    hand_over(page, "b.jpg", jpeg(2))
    expect(page.locator(".card")).to_have_count(2)
    press(page, "Save")
    expect(page.locator(".badge")).to_have_text("Cover")


def test_a_long_catalogue_loads_as_it_is_scrolled(site, visit, tmp_path):
    listed = tmp_path / "hashes.csv"
    listed.write_text("name,hash\n" + "".join(f"h{n:03},{n:064x}\n" for n in range(70)))
    site.catalogue.import_from(listed)
    page = visit("catalogue")
    expect(page.locator(".card")).to_have_count(60)
    page.locator(".card").last.scroll_into_view_if_needed()
    page.mouse.move(500, 500)
    page.mouse.wheel(0, 5000)
    expect(page.locator(".card")).to_have_count(70)


def test_hostile_names_and_labels_stay_text_and_fit_a_phone(site, visit):
    long_label = HOSTILE + "W" * 300
    page = visit("catalogue", viewport={"width": 360, "height": 700}, has_touch=True)

    def check(selector):
        expect(page.locator(selector).first).to_contain_text(SHOWN)
        assert page.locator("img[src=x]").count() == 0
        spills = "(all) => all.some((each) => each.scrollWidth > each.clientWidth)"
        assert not page.locator("html, main, .body, dialog").evaluate_all(spills)

    expect(page.get_by_text("No originals yet")).to_be_visible()
    hand_over(page, HOSTILE, jpeg(1))
    check(".card b")
    page.locator(".card").tap()
    page.get_by_role("textbox", name="Label").fill(long_label)
    check("dialog h2")
    press(page, "Save")
    check(".badge")
    assert ok(site.get(at(HOSTILE)))["label"] == long_label

    site.find(copy_of(1), HOSTILE.replace('"', ""), review=True)
    page.get_by_role("link", name="Review").tap()
    check(".about b")
    check(".about .facts")
    expect(page.get_by_role("button", name="Confirm")).to_be_in_viewport(ratio=1)
    hand_over(page, HOSTILE + "W" * 200, b"junk")
    check("[role=alert] h2")
