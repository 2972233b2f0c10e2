import io

import numpy as np
import pypdfium2
import pytest
from PIL import Image, ImageDraw

from tests.containers.holders import pdf, pdf_image, placed, stream
from tests.samples import copy_of, picture
from twinprint import Catalogue
from twinprint.catalogue.sources import item_of

PHOTO = picture(1)


def members(catalogue, content):
    items = catalogue.unpacker.members(item_of(content))
    return {item.member: Image.open(io.BytesIO(item.source.content)) for item in items}


def sliced(columns, rows):
    width, height = 240 // columns, 180 // rows
    corners = [(x, y) for x in range(0, 240, width) for y in range(0, 180, height)]
    tiles = [pdf_image(PHOTO.crop((x, y, x + width, y + height))) for x, y in corners]
    steps = (placed(n, x, 180 - y - height, width, height) for n, (x, y) in enumerate(corners, 3))
    return "".join(steps), tiles


@pytest.mark.parametrize("grid", [(1, 1), (1, 12), (1, 180), (8, 1), (4, 3)])
@pytest.mark.parametrize("matrix", ["1 0 0 1 9 9", "0 .7 -.7 0 300 9", ".6 .3 -.3 .6 90 9"])
def test_slices_are_put_together_to_the_pixel(catalogue, grid, matrix):
    page, tiles = sliced(*grid)
    found = members(catalogue, pdf([f"{matrix} cm {page}"], tiles))
    assert np.array_equal(found["page 1, picture 1"], PHOTO)
    assert "page 1, picture 2" not in found


def test_a_picture_stored_upside_down_in_a_form_is_read_as_it_is_shown(catalogue):
    form = stream("/Subtype/Form/BBox[0 0 400 300]/Matrix[1 0 0 -1 0 300]", b"/X5 Do")
    inner = stream("/Subtype/Form/BBox[0 0 400 300]", placed(3, 9, 9, 240, 180).encode())
    stored = pdf_image(PHOTO.transpose(Image.Transpose.FLIP_TOP_BOTTOM))
    found = members(catalogue, pdf(["/X4 Do"], [stored, form, inner]))
    assert np.array_equal(found["page 1, picture 1"], PHOTO)


def test_a_masked_picture_is_found_and_what_the_mask_hides_never_counts(catalogue):
    ImageDraw.Draw(mask := Image.new("L", PHOTO.size)).ellipse((0, 0, 239, 179), 255)
    stored = Image.composite(PHOTO, picture(2), mask)
    content = pdf([placed(3, 9, 9, 240, 180)], [pdf_image(stored, "/SMask 4 0 R"), pdf_image(mask)])
    assert np.array_equal(members(catalogue, content)["page 1, picture 1"].getchannel("A"), mask)
    assert [match.original for match in catalogue.find(content)] == ["pier"]


def test_a_picture_is_read_at_its_own_size_and_cut_to_its_frame(catalogue):
    page = "100 100 30 45 re W n " + placed(3, 100, 100, 60, 45)
    found = members(catalogue, pdf([page], [pdf_image(PHOTO)]))["page 1, picture 1"]
    assert (found.size, found.getchannel("A").getbbox()) == ((240, 180), (0, 0, 120, 180))


def test_a_photo_is_found_in_a_scanned_page(catalogue):
    scan = Image.new("RGB", (800, 600), (244, 240, 232))
    for line in range(20):
        ImageDraw.Draw(scan).text((30, 30 + 26 * line), f"Line {line} of the report" * 2, "black")
    scan.paste(PHOTO.resize((360, 270)), (400, 200))
    scan.rotate(1.5, Image.Resampling.BICUBIC).save(file := io.BytesIO(), "PDF")
    [result] = catalogue.find_each(file.getvalue())
    assert [(m.member, m.relation) for m in result.matches] == [("page 1, picture 1", "part")]


def test_layers_are_searched_as_their_page(catalogue):
    ImageDraw.Draw(half := Image.new("L", PHOTO.size)).rectangle((0, 0, 119, 179), 255)
    under = pdf_image(Image.composite(picture(2), PHOTO, half))
    layers = [under, pdf_image(PHOTO, "/SMask 5 0 R"), pdf_image(half)]
    content = pdf([placed(3, 0, 0, 400, 300) + placed(4, 0, 0, 400, 300)], layers)
    page = next(iter(catalogue.find_each(content)))
    assert (page.member, page.matches[0].original) == ("page 1", "pier")


def test_a_page_of_text_or_vector_art_is_registered_and_found(catalogue, tmp_path):
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abcdefghiklmnoprstu  "), 48)) for _ in range(16)]
    text = "BT /F 14 Tf 16 TL 20 285 Td " + " ".join(f"({line})'" for line in words) + " ET"
    shape = "{:.2f} {:.2f} {:.2f} rg {:.0f} {:.0f} m {:.0f} {:.0f} l {:.0f} {:.0f} l f "
    art = "".join(
        shape.format(
            *random.random(3), *(random.random(2) * 350 + random.normal(0, 30, (3, 2))).flat
        )
        for _ in range(90)
    )
    content = pdf([text, "", art])
    with Catalogue(tmp_path, pool=catalogue.pool) as own:
        assert own.add(content, name="book").counts == {"added": 2}
        for index in (0, 2):
            shot = pypdfium2.PdfDocument(content)[index].render(1.7).to_pil()
            assert [match.original for match in own.find(shot)] == [f"book#page {index + 1}"]
        assert [(m.member, m.original) for m in own.find(pdf([art]))] == [("page 1", "book#page 3")]


def test_attachments_are_searched(catalogue):
    document = pypdfium2.PdfDocument(pdf([""]))
    document.new_attachment("pier.jpg").set_data(copy_of(1))
    document.save(file := io.BytesIO())
    assert [match.member for match in catalogue.find(file.getvalue())] == ["attachment 1, pier.jpg"]
