"""Decisions and daily use, in Chromium and in Firefox. They are in one module to share those."""

import base64
import os
import re
import shlex
import subprocess
import threading
import unicodedata
from contextlib import nullcontext
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from tests import sounds
from tests.commands import run
from tests.processes import lacking, wait_for
from tests.samples import clip, copy_of, jpeg, picture
from tests.server.page.acts import hand_over, judge, press, saved, zipped
from tests.server.site import TOKEN, Client, at, ok
from twinprint.errors import CatalogueError
from twinprint.evaluation.tunes import tune

PHONE = 360, 700


def queue(site, count):
    """Uploads 1 to `count`, each a copy of the original with its number. Gives their answers."""
    for seed in range(1, count + 1):
        site.register(f"original {seed}", jpeg(seed), method="pdq")
    return [flag(site, seed) for seed in range(1, count + 1)]


def flag(site, seed):
    return site.find(copy_of(seed), f"upload {seed}", review=True, method="pdq")


def give(client, answer, verdict):
    path = f"/v1/review/{answer['review']}/matches/{answer['matches'][0]['original_id']}"
    return ok(client.put(path, json={"verdict": verdict}))


def verdicts(site):
    decided = ok(site.get("/v1/review", params={"status": "decided"}))["uploads"]
    return {upload["query"]: upload["matches"][0]["verdict"] for upload in decided}


def ann(site):
    return Client(site.url, site.token("write", "Ann")["token"])


def shows(page, name):
    expect(page.locator(".about")).to_contain_text(name)


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def is_chromium(page):
    return page.context.browser.browser_type.name == "chromium"


def look_again(page):
    """As when the window gets the focus back."""
    page.evaluate("dispatchEvent(new Event('focus'))")


def slow_double_click(page, name, between):
    """Its second click comes when the next thing is ready for one."""
    button = page.get_by_role("button", name=name, exact=True)
    expect(button).to_be_enabled()
    button.click()
    between().evaluate(
        "(each) => each.dispatchEvent(new MouseEvent('click', {detail: 2, bubbles: true}))"
    )


def enabled(page, name):
    expect(button := page.get_by_role("button", name=name, exact=True)).to_be_enabled()
    return button


def test_an_action_applies_once_and_to_what_was_on_screen(site, enter):
    queue(site, 4)
    page = enter("review")
    # Firefox's driver sends two separate clicks, however far apart a busy machine makes them.
    page.get_by_role("button", name="Confirm").click(click_count=2 if is_chromium(page) else 1)
    shows(page, "upload 2")
    slow_double_click(page, "Confirm", lambda: shows(page, "upload 3") or enabled(page, "Confirm"))
    enabled(page, "Not a copy")
    page.evaluate("""async () => {
      for (const _ of "nn") {
        document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "n", bubbles: true}));
        await new Promise((resolve) => setTimeout(resolve, 50));
      }
    }""")
    shows(page, "upload 4")
    expect(page.locator(".tally")).to_have_text("1 waiting")
    assert verdicts(site) == {"upload 1": "copy", "upload 2": "copy", "upload 3": "not-copy"}

    page.goto(f"{site.url}/#catalogue/{at('original 4').split('/')[-1]}")
    slow_double_click(page, "Remove from the catalogue", lambda: enabled(page, "Remove"))
    press(page, "Keep it")
    assert ok(site.get(at("original 4")))


def test_every_screen_shows_one_verdict_and_a_mark_can_be_taken_back(site, enter):
    [answer] = queue(site, 1)
    give(ann(site), answer, "copy")
    page = enter()
    notes = page.locator(".row small")
    for name in ("a.jpg", "b.jpg"):
        hand_over(page, name, copy_of(1))
        shows(page, name)
    expect(notes).to_have_text(["Confirmed"] * 2)
    sees(page, "Confirmed as a copy by Ann")
    judge(page, "w")
    expect(notes).to_have_text(["1 match"] * 2)
    judge(page, "n")
    expect(notes).to_have_text(["Not a copy"] * 2)
    wait_for(lambda: verdicts(site) == {"upload 1": "not-copy"})

    hand_over(page, "c.jpg", copy_of(1))
    expect(page.locator(".apart")).to_contain_text("original 1")
    press(page, "Withdraw the mark")
    expect(notes).to_have_text(["1 match"] * 3)

    site.catalogue.mark_not_copy(copy_of(1), jpeg(1))
    page.get_by_role("link", name="Marks").click()
    expect(page.locator(".mark .file")).to_have_text(["upload 1", "original 1"])
    press(page, "Withdraw the mark")
    sees(page, "No marks")
    expect(page.locator("nav .count")).to_have_text("1")


def test_the_second_of_two_people_is_asked_and_undo_restores_what_was_there(site, enter):
    first, second = queue(site, 2)
    page, other = enter("review"), ann(site)
    # This page now hears of nothing until it saves.
    enabled(page, "Confirm")
    page.evaluate("""() => {
      const real = fetch;
      fetch = (path, request) => {
        if (request.method === "PUT") fetch = real;
        const isNews = request.method === "GET" && path.startsWith("/v1/review");
        return isNews ? new Promise(() => {}) : real(path, request);
      };
    }""")
    give(other, first, "not-copy")
    judge(page, "c")
    expect(page.get_by_role("dialog")).to_contain_text("upload 1: Marked as not a copy by Ann")
    assert verdicts(site) == {"upload 1": "not-copy"}
    press(page, "Confirm it")
    wait_for(lambda: verdicts(site) == {"upload 1": "copy"})
    judge(page, "u")
    shows(page, "upload 1")
    wait_for(lambda: verdicts(site) == {"upload 1": "not-copy"})

    page.keyboard.press("j")
    shows(page, "upload 2")
    judge(page, "c")
    sees(page, "All done")
    give(other, second, "not-copy")
    judge(page, "u")
    press(page, "Keep theirs")
    sees(page, "Marked as not a copy by Ann")
    assert verdicts(site) == {"upload 1": "not-copy", "upload 2": "not-copy"}


def test_a_verdict_that_is_not_saved_says_so_and_its_upload_comes_back(site, enter, monkeypatch):
    def full(*_):
        raise CatalogueError("The disk is full.")

    queue(site, 1)
    page = enter("review")
    monkeypatch.setattr(site.services.verdicts, "give", full)
    judge(page, "c")
    expect(page.get_by_role("dialog")).to_contain_text("The disk is full.")
    press(page, "Leave it")
    enabled(page, "Confirm")
    expect(page.locator(".row small")).to_have_text("original 1")


def test_the_queue_follows_the_server_and_a_phone_tells_verdicts_in_words(site, enter):
    queue(site, 2)
    site.register("original 3", jpeg(3), method="pdq")
    page = enter("review", size=PHONE)
    expect(page.locator(".tally")).to_have_text("2 waiting")
    site.catalogue.remove("original 1")
    look_again(page)
    sees(page, "The original has been removed")
    expect(page.locator(".tally")).to_have_text("1 waiting")
    expect(page.get_by_role("button", name="Confirm")).to_have_count(0)

    page.keyboard.press("j")
    flag(site, 3)
    judge(page, "c")
    shows(page, "upload 3")
    judge(page, "n")
    sees(page, "All done")
    site.register("original 4", jpeg(4), method="pdq")
    flag(site, 4)
    look_again(page)
    shows(page, "upload 4")

    press(page, "Decided")
    expect(page.locator(".row small")).to_have_text(["Not a copy", "Confirmed", "Original removed"])
    for words in (page.locator(".row small").first, page.locator(".verdict p")):
        expect(words).to_be_in_viewport(ratio=0.9)
        assert words.bounding_box()["width"] > 60


def test_filters_and_items_have_addresses_and_many_are_judged_at_once(site, enter):
    queue(site, 2)
    site.register("other", jpeg(3), method="pdq", collection="press")
    flag(site, 3)
    page = enter("review")
    names = page.locator(".row b")
    shows(page, "upload 1")
    page.keyboard.press("j")
    shows(page, "upload 2")
    second = page.url
    press(page, "Filter")
    page.get_by_label("Collection").select_option("press")
    press(page, "Apply")
    shows(page, "press")
    page.reload()
    expect(names).to_have_text(["upload 3"])
    page.evaluate("history.back()")
    shows(page, "upload 2")
    assert page.evaluate("location.href") == second
    page.evaluate("history.back()")
    shows(page, "upload 1")

    page.goto(f"{site.url}/#review?search=ORIGINAL")
    expect(names).to_have_text(["upload 1", "upload 2"])
    press(page, "Select several")
    press(page, "Select all")
    press(page, "Confirm these")
    page.get_by_role("dialog").get_by_role("button", name="Confirm").click()
    sees(page, "Nothing fits the filter")
    assert verdicts(site) == {"upload 1": "copy", "upload 2": "copy"}
    judge(page, "u")
    expect(page.locator(".tally")).to_have_text("2 waiting")


def test_confirmed_copies_lead_to_their_move_and_its_undo(site, enter, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (folder := tmp_path / "my photos").mkdir()
    for name in ("1.jpg", "1 copy.jpg", "2.jpg", "2 copy.jpg"):
        (folder / name).write_bytes(jpeg(int(name[0])))
    site.catalogue.add(folder, methods="pdq")
    site.finish(site.post("/v1/groups/scan"))
    page = enter("duplicates")
    judge(page, "c")
    expect(page.locator(".tally")).to_have_text("1 waiting")
    page.get_by_role("link", name="Spare copies").click()

    def carry_out(name, *options):
        command = page.get_by_role("group", name=name).locator("code").inner_text()
        run(*shlex.split(command)[1:], *options)
        press(page, "Refresh")
        return len(list(folder.iterdir()))

    assert carry_out("Move", "--jobs", 1) == 3
    sees(page, "Moved, or gone")
    assert carry_out("Undo") == 4
    sees(page, "Ready to move")


def test_a_reload_keeps_results_and_uploads_in_progress(site, enter, monkeypatch):
    site.register("one", jpeg(1), method="pdq")
    page = enter()
    hand_over(page, "done.jpg", copy_of(1))
    shows(page, "done.jpg")
    result, perform, release = page.url, site.services.perform, threading.Event()
    monkeypatch.setattr(type(site.services.finder), "only_answers", False)
    monkeypatch.setattr(site.services, "perform", lambda *each: release.wait() and perform(*each))
    try:
        hand_over(page, "slow.jpg", jpeg(1, 50))
        sees(page, "Reading")
        page.get_by_role("link", name="Catalogue").click()
        expect(page.get_by_role("heading", name="Catalogue")).to_be_visible()
        hand_over(page, "new.jpg", jpeg(2))
        expect(page.locator(".addition")).to_contain_text("Reading")
        page.reload()
        expect(page.locator(".addition")).to_contain_text("new.jpg")
    finally:
        release.set()
    expect(page.locator(".card b")).to_have_text(["new.jpg", "one"])
    page.goto(result)
    shows(page, "done.jpg")
    expect(page.locator(".row small")).to_have_text(["1 match"] * 2)


# No driver can drag from a file manager, so these stand in for the browser's own entries.
_DROP_FOLDER = """(files) => {
  const entry = (fullPath, content) => {
    const name = fullPath.split("/").pop();
    if (typeof content === "string") {
      const bytes = Uint8Array.from(atob(content), (c) => c.charCodeAt(0));
      return { name, fullPath, isFile: true, file: (give) => give(new File([bytes], name)) };
    }
    const left = Object.entries(content).map(([each, its]) => entry(`${fullPath}/${each}`, its));
    const createReader = () => ({ readEntries: (give) => give(left.splice(0, 1)) });
    return { name, fullPath, isDirectory: true, createReader };
  };
  const items = [{ kind: "file", webkitGetAsEntry: () => entry("/trip", files) }];
  dispatchEvent(Object.assign(new Event("drop"), { dataTransfer: { types: ["Files"], items } }));
}"""


def test_a_folder_is_added_found_by_its_accent_and_a_label_outlasts_a_failure(site, enter):
    def text(content):
        return base64.b64encode(content).decode()

    name = unicodedata.normalize("NFD", "café.jpg")
    files = {"a.jpg": text(jpeg(1)), "notes.txt": text(b"notes"), ".DS_Store": text(b"\0")}
    page = enter("catalogue")
    sees(page, "No originals yet")
    page.evaluate(_DROP_FOLDER, files | {"day 2": {name: text(jpeg(2))}})
    sees(page, "Added 2 originals. Skipped 1 file as not media.")
    page.get_by_role("searchbox").fill("é")
    expect(page.locator(".card")).to_have_count(1)
    page.locator(".card").click()
    label = page.get_by_role("textbox", name="Label")
    expect(label).to_be_visible()
    page.reload()
    label.fill("Typed with care")
    site.catalogue.remove(f"trip/day 2/{name}")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("That was not saved.")
    expect(label).to_have_value("Typed with care")
    page.evaluate("history.back()")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_role("searchbox")).to_have_value("é")


def test_a_frame_of_a_video_has_no_time_that_is_not_a_number(site, enter):
    site.register("film.mp4", clip(1, 2))
    page = enter()
    hand_over(page, "frame.jpg", saved(picture(1000, (400, 180)).crop((75, 0, 315, 180))))
    page.locator(".segment").click()
    for _ in range(2):
        page.locator("[data-keys=space]").evaluate("(play) => play.click()")
        page.evaluate("new Promise((go) => requestAnimationFrame(() => requestAnimationFrame(go)))")
    assert re.fullmatch(r"Original0:0\d\.\d0:02\.0", page.locator(".scale").text_content())


def test_a_token_is_issued_and_one_that_only_finds_can_run_the_example(site, enter, tmp_path):
    site.register("one", jpeg(1))
    page = enter("tokens")
    page.get_by_label("Name").fill("Shop")
    page.get_by_label("Rights").select_option("find")
    press(page, "Issue a token")
    link = page.get_by_role("group", name="Login link").locator("code").inner_text()
    page.goto(link)
    example = page.get_by_role("group", name="Example").locator("code").inner_text()
    expect(page.locator("nav a")).to_have_text(["API"])
    (tmp_path / "photo.jpg").write_bytes(copy_of(1))
    environment = {"PATH": os.environ["PATH"], "TWINPRINT_TOKEN": link.partition("=")[2]}
    printed = subprocess.check_output(example, shell=True, cwd=tmp_path, env=environment)
    assert b'"original": "one"' in printed

    press(page, "Log out")
    sees(page, "Log in to twinprint")
    page.goto(f"{site.url}/?#tokens")
    page.get_by_label("Token").fill(TOKEN)
    press(page, "Log in")
    press(page, "Revoke")
    press(page, "Revoke it")
    expect(page.locator(".token")).to_have_count(0)
    assert ok(site.get("/v1/tokens"))["tokens"] == []


def test_a_picture_in_a_document_is_shown_and_its_evidence_is_saved(site, enter):
    site.register("one.jpg", jpeg(1), label="harbour set", collection="press")
    page = enter()
    hand_over(page, "post.zip", zipped({"a.jpg": jpeg(2), "b.jpg": copy_of(1)}))
    expect(page.locator(".summary")).to_contain_text("Found at b.jpg.")
    shows(page, "press")
    expect(page.locator(".stage img")).to_have_count(2)
    page.evaluate("""() => {
      const make = URL.createObjectURL;
      window.offered = new Promise((give) => {
        URL.createObjectURL = (blob) => (blob.type.includes("html") && give(blob), make(blob));
      });
    }""")
    # Firefox's driver tells of no download from a blob.
    with page.expect_download() if is_chromium(page) else nullcontext() as download:
        press(page, "Save evidence")
    assert not download or download.value.suggested_filename == "evidence-post.zip.html"
    text = page.evaluate("offered.then((blob) => blob.text())")
    assert sha256(copy_of(1)).hexdigest() in text and "harbour set" in text


_LISTEN = """() => {
  window.started = [];
  const start = AudioBufferSourceNode.prototype.start;
  AudioBufferSourceNode.prototype.start = function (when, offset) {
    started.push([when, offset, [...this.buffer.getChannelData(0).slice(12_000, 36_000)]]);
    start.call(this, when, offset);
  };
}"""


def test_both_sides_of_a_sound_start_together_at_the_same_note(site, enter):
    site.register("song.flac", sounds.encoded(tune(1, 8), "flac"))
    site.find(sounds.encoded(sounds.cut(tune(1, 8), 2, 5), "flac"), "part.flac", review=True)
    page = enter("review")
    page.evaluate(_LISTEN)
    press(page, "Play")
    wait_for(lambda: page.evaluate("started.length") == 2)
    ours, theirs = page.evaluate("started")
    assert ours[:2] == theirs[:2]
    loudness = (np.reshape(side[2], (-1, 600)).std(axis=1) for side in (ours, theirs))
    assert np.corrcoef(*loudness)[0, 1] > 0.9


AXE = Path(__file__).parents[3] / "build/node_modules/axe-core/axe.min.js"
_AUDIT = """async () => {
  const found = [];
  for (const theme of ["light", "dark"]) {
    document.documentElement.dataset.theme = theme;
    // Only contrast can differ between the two.
    const only = theme === "dark" && { runOnly: ["color-contrast", "link-in-text-block"] };
    const { violations } = await axe.run({ resultTypes: ["violations"], preload: false, ...only });
    for (const { id, impact, nodes } of violations) {
      if (["serious", "critical"].includes(impact)) found.push([theme, id, nodes[0].html]);
    }
  }
  return found;
}"""


@pytest.mark.parametrize("tab", ["chromium"], indirect=True)
def test_axe_finds_nothing_serious_on_any_screen(site, enter, tmp_path):
    if not AXE.exists():
        lacking("axe-core")
    site.register("one.jpg", jpeg(1), label="harbour set")
    site.register("again.jpg", jpeg(1))
    site.register("song.flac", sounds.encoded(tune(1, 8), "flac"))
    waiting = site.find(copy_of(1), review=True)
    site.find(sounds.encoded(sounds.cut(tune(1, 8), 2, 5), "flac"), "part.flac", review=True)
    give(ann(site), site.find(jpeg(1, 50), review=True), "not-copy")
    site.finish(site.post("/v1/groups/scan"))
    [group] = ok(site.get("/v1/groups/ids"))["ids"]
    ok(site.post("/v1/groups/verdicts", json={"ids": [group], "verdict": "copy"}))
    page, found = enter(), []

    def audit(name, ready):
        expect(page.locator(ready).first).to_be_visible()
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE.read_text() + ";null")
        for width, height in (PHONE, (1280, 800)):
            page.set_viewport_size({"width": width, "height": height})
            found.extend([name, width, *each] for each in page.evaluate(_AUDIT))

    audit("check", ".welcome .notice")
    hand_over(page, "marked.jpg", jpeg(1, 50))
    audit("no match", ".apart")
    for view, ready in {
        "review?kind=audio": ".wave",
        "duplicates?status=decided": ".about",
        "spare": ".sheet",
        "marks": ".mark",
        "tokens": ".token",
        "api": ".reference",
        "catalogue": ".card",
        f"catalogue/{waiting['matches'][0]['original_id']}": "dialog .stage",
        "review": ".pairs button",
    }.items():
        page.goto(f"{site.url}/#{view}")
        if view == "review":
            press(page, "Select several")
            enabled(page, "Confirm")
        audit(view, ready)
    press(page, "Filter")
    audit("filter", "dialog form")
    page.keyboard.press("Escape")
    press(page, "Discard")
    audit("question", "dialog .danger:enabled")
    page.goto(f"{site.url}/login")
    audit("login", "form")
    path = f"/v1/review/{waiting['review']}/matches/{waiting['matches'][0]['original_id']}/report"
    (report := tmp_path / "evidence.html").write_bytes(site.get(path).content)
    page.goto(report.as_uri())
    audit("evidence", "article")
    assert not found, "\n".join(map(str, found))
