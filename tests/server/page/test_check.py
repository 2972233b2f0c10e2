import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps
from playwright.sync_api import expect

from tests import sounds
from tests.processes import wait_for
from tests.samples import clip, copy_of, jpeg, picture
from tests.server.page.acts import choose, hand_over, judge, press, saved
from twinprint.evaluation.tunes import tune
from twinprint.media import open_media
from twinprint.media.clips import encode_clip, mpeg4

ORIGINAL = picture(1, (480, 360))


def turned():
    part = ImageOps.mirror(ORIGINAL).crop((60, 20, 460, 330))
    ground = Image.new("RGB", (640, 480), "white")
    ground.paste(part, (120, 85))
    return ground.rotate(15, Image.Resampling.BICUBIC, fillcolor="white")


def tilted():
    corners = (1.1, 0.1, -30, 0.02, 1.15, -20, 0.0002, 0.0003)
    return ORIGINAL.transform((480, 360), Image.Transform.PERSPECTIVE, corners, Image.BICUBIC)


def middle_of(page):
    """The grey levels of the central part of the picture on show."""
    shot = Image.open(io.BytesIO(page.locator(".stage .plate").screenshot())).convert("L")
    return np.asarray(shot.resize((100, 100)), float)[33:67, 33:67]


@pytest.mark.parametrize("edit", [turned, tilted])
def test_the_original_is_laid_exactly_over_its_copy(site, visit, edit):
    site.register("one.jpg", saved(ORIGINAL))
    page = visit()
    hand_over(page, "query.jpg", saved(edit()))
    expect(page.locator(".summary")).to_contain_text("Almost certainly a copy")
    assert middle_of(page).mean() > 80
    press(page, "Difference")
    wait_for(lambda: middle_of(page).mean() < 8)


def test_the_wipe_uncovers_a_change_in_a_format_that_no_browser_shows(site, visit):
    site.register("one.jpg", saved(ORIGINAL))
    covered = ORIGINAL.copy()
    ImageDraw.Draw(covered).rectangle((150, 110, 330, 250), "black")
    covered.save(file := io.BytesIO(), "TIFF")
    page = visit()
    hand_over(page, "scan.tif", file.getvalue(), by="paste")
    expect(page.locator(".summary")).to_contain_text("One area was covered or changed.")
    expect(page.locator(".stage .change")).to_have_count(1)
    page.keyboard.press("m")
    expect(page.locator(".stage .region")).to_be_hidden()
    page.get_by_role("slider").press("End")
    assert middle_of(page).mean() < 10
    page.locator(".wiping").click(position={"x": 3, "y": 60})
    assert middle_of(page).mean() > 80
    assert site.kept_files() == ["original"]


def test_each_of_several_files_gets_its_outcome_and_a_wrong_match_can_be_ruled_out(site, visit):
    site.register("one.jpg", jpeg(1), keep=False)
    page = visit()
    choose(page, "Choose files", {"a.jpg": copy_of(1), "b.jpg": jpeg(2), "c.jpg": b"<html>"})
    expect(page.locator(".row small")).to_have_text(["1 match", "No match", "Not checked"])
    expect(page.locator(".remark")).to_contain_text("stored thumbnails stand in")
    judge(page, "n")
    expect(page.locator(".verdict")).to_contain_text("Marked as not a copy")
    wait_for(lambda: site.found(copy_of(1)) == [])
    judge(page, "w")
    expect(page.locator(".row small").first).to_have_text("1 match")
    wait_for(lambda: site.found(copy_of(1)) == ["one.jpg"])
    page.keyboard.press("j")
    expect(page.get_by_role("heading", name="No match")).to_be_visible()
    page.keyboard.press("j")
    expect(page.get_by_role("alert")).to_contain_text("web page")
    press(page, "Clear the list")
    expect(page.get_by_text("Drop a picture or video")).to_be_visible()


def recut(codec=None):
    """Seconds 4 to 6 of the film, and then seconds 0 to 2."""
    with open_media(clip(1)) as film:
        frames = [frame.rgb() for _, frame in film.frames()]
    return encode_clip(frames[60:] + frames[:30], 15, codec)


_TIMES = """() => [...document.querySelectorAll(".stage :is(video, canvas)")]
  .map((each) => each.currentTime ?? Number(each.dataset.time))"""


def showing_segments(site, visit, playable):
    """A page whose clock moves only when the test moves it."""
    site.register("film.mp4", clip(1), keep=playable)
    page = visit()
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    hand_over(page, "recut.mp4", recut(None if playable else mpeg4()))
    expect(page.locator(".ribbons path")).to_have_count(2)
    expect(page.locator(".stage video" if playable else ".stage canvas")).to_have_count(2)
    expect(page.locator(".remark")).to_have_count(0 if playable else 2)
    return page


def run_until(page, condition):
    wait_for(lambda: page.clock.run_for(50) or condition())


def offers(page, label):
    return page.get_by_role("button", name=label).is_visible()


@pytest.mark.parametrize("playable", [True, False])
def test_a_segment_plays_on_both_sides_in_step(site, visit, playable):
    page = showing_segments(site, visit, playable)
    page.locator(".segment").last.click()
    run_until(page, lambda: "0:02.5" in page.locator(".scale").first.inner_text())
    assert offers(page, "Pause")
    page.keyboard.press("Space")
    page.clock.run_for(50)
    assert offers(page, "Play")
    run_until(page, lambda: page.evaluate(_TIMES) == pytest.approx([2.5, 0.5], abs=0.2))


def test_a_video_that_ends_before_the_clock_is_not_started_again(site, visit):
    page = showing_segments(site, visit, playable=True)
    page.locator(".segment").last.click()
    run_until(page, lambda: "0:03.7" in page.locator(".scale").first.inner_text())
    upload = page.locator(".stage video").first
    upload.evaluate("(video) => { video.currentTime = video.duration }")
    wait_for(lambda: upload.evaluate("(video) => video.ended"))
    page.clock.run_for(50)
    assert upload.evaluate("(video) => video.ended")
    run_until(page, lambda: offers(page, "Play"))


def test_a_large_file_goes_as_a_job(site, visit):
    site.register("one.jpg", jpeg(1))
    page = visit()
    with page.expect_response(lambda response: response.status == 202):
        hand_over(page, "large", copy_of(1) + bytes(2_100_000))
    expect(page.locator(".summary")).to_contain_text("The same picture")


@pytest.mark.parametrize("video", [None, 1])
def test_a_match_of_sound_is_told_and_shown(site, visit, video):
    site.register("song.flac", sounds.encoded(tune(1, 8), "flac"))
    page = visit()
    expect(page.get_by_text("compared with 1 original")).to_be_visible()
    hand_over(page, "query.mp4", sounds.encoded(sounds.cut(tune(1, 8), 2, 5), "mp4", video=video))
    expect(page.locator(".summary")).to_contain_text("sound is heard at 0:00.0–0:05.0 from 0:02.0")
    expect(page.locator(".wave")).to_have_text(["Upload", "Original"])
