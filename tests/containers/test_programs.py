"""Files that LibreOffice and Chromium really write. Each test skips without its program."""

import base64
import shutil
import subprocess

import pytest
from PIL import Image, ImageDraw

from tests.samples import copy_of, jpeg, picture

_SPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{space}:1.0"'
    for name, space in {
        "office": "office", "text": "text", "table": "table", "draw": "drawing",
        "svg": "svg-compatible",
    }.items()
)  # fmt: skip


def frame(content):
    data = f"<office:binary-data>{base64.b64encode(content).decode()}</office:binary-data>"
    box = 'text:anchor-type="as-char" svg:x="1cm" svg:y="1cm" svg:width="8cm" svg:height="6cm"'
    return f"<draw:frame {box}><draw:image>{data}</draw:image></draw:frame>"


def flat(kind, body):
    about = f'office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.{kind}"'
    body = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    return f'<?xml version="1.0"?><office:document {_SPACES} {about}>{body}</office:document>'


PHOTO, OTHER = frame(copy_of(1)), frame(jpeg(2))
_SHEET = (
    f"<table:shapes>{PHOTO}</table:shapes><table:table-row><table:table-cell/></table:table-row>"
)
SOURCES = {
    "fodt": flat("text", f"<text:p>Summer{OTHER}</text:p><text:p>{PHOTO}</text:p>"),
    "fodp": flat("presentation", f"<draw:page>{OTHER}</draw:page><draw:page>{PHOTO}</draw:page>"),
    "fods": flat("spreadsheet", f'<table:table table:name="Sales">{_SHEET}</table:table>'),
}
EXPORTS = {
    ("fodt", "docx"): "picture 2",
    ("fodt", "odt"): "picture 2",
    ("fodt", "pdf"): "page 1, picture 2",
    ("fodt", "epub"): "OEBPS/images/image0002.jpg",
    ("fodt", "html"): "picture 2",
    ("fodp", "pptx"): "slide 2, picture 1",
    ("fodp", "odp"): "slide 2, picture 1",
    ("fods", "xlsx"): "sheet Sales, picture 1",
    ("fods", "ods"): "sheet Sales, picture 1",
}


def places_of_the_photo(catalogue, path):
    results = list(catalogue.find_each(path))
    assert [each for each in results if each.error or each.skipped] == []
    return [each.member for each in results if any(m.relation == "same" for m in each.matches)]


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    return f"-env:UserInstallation={tmp_path_factory.mktemp('profile').as_uri()}"


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize(("source", "form"), EXPORTS)
def test_what_libreoffice_writes(catalogue, tmp_path, profile, source, form):
    (tmp_path / f"a.{source}").write_text(SOURCES[source])
    command = "soffice", profile, "--headless", "--convert-to", form, f"a.{source}"
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert places_of_the_photo(catalogue, tmp_path / f"a.{form}") == [EXPORTS[source, form]]


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_what_chromium_prints_and_saves(catalogue, tmp_path):
    from playwright.sync_api import sync_playwright

    (tmp_path / "a.jpg").write_bytes(copy_of(1))
    photo = picture(1)
    for row in range(9):
        photo.crop((0, 20 * row, 240, 20 * row + 20)).save(tmp_path / f"{row}.png")
    ImageDraw.Draw(mask := Image.new("L", photo.size)).ellipse((0, 0, 239, 179), 255)
    Image.merge("RGBA", (*photo.split(), mask)).save(tmp_path / "oval.png")
    strips = "".join(
        f'<img src="{row}.png" style="display: block; width: 317px">' for row in range(9)
    )
    pages = '<img src="a.jpg" style="border-radius: 50%">', strips, '<img src="oval.png">'
    text = "".join(f'<div style="break-after: page"><h1>Summer</h1>{each}</div>' for each in pages)
    (tmp_path / "a.html").write_text(f"<!doctype html>{text}")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.goto((tmp_path / "a.html").as_uri())
        page.pdf(path=tmp_path / "a.pdf")
        saved = page.context.new_cdp_session(page).send("Page.captureSnapshot")["data"]
        browser.close()
    found = {each.member: each.matches for each in catalogue.find_each(tmp_path / "a.pdf")}
    assert list(found) == [f"page {n}{more}" for n in (1, 2, 3) for more in ("", ", picture 1")]
    assert all(found[f"page {n}, picture 1"] for n in (1, 2, 3))
    assert found["page 2, picture 1"][0].relation == "same"
    [place] = places_of_the_photo(catalogue, saved.encode())
    assert place.endswith("/a.jpg")
