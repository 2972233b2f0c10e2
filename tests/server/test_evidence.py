"""The file of evidence, as the server and `find --report` write it."""

import base64
import io
import re
from hashlib import sha256
from importlib.metadata import version

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from tests import sounds
from tests.commands import run
from tests.samples import clip, copy_of, jpeg, picture
from tests.server.page.acts import saved
from tests.server.site import ok, refused
from twinprint.dupes.metadata.credits import credits_of
from twinprint.evaluation.tunes import tune

XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" photoshop:Credit="Agency &lt;b&gt;"
 photoshop:City="Secretville" photoshop:DateCreated="2019-05-04">
<dc:creator><rdf:Seq><rdf:li>Zoë</rdf:li></rdf:Seq></dc:creator>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def credited(image):
    exif = Image.Exif()
    exif[33432] = "All rights reserved"
    exif.get_ifd(0x8769)[36867] = "2019:05:04 10:11:12"
    image.save(file := io.BytesIO(), "JPEG", quality=92, exif=exif, xmp=XMP.encode())
    return file.getvalue()


def report(site, answer, place=0):
    original = answer["matches"][place]["original_id"]
    return site.get(f"/v1/review/{answer['review']}/matches/{original}/report")


def pictures(page):
    found = re.findall(r'(?:src|href)="data:image/jpeg;base64,([^"]*)"', page)
    assert len(found) == len(re.findall("src=|href=|<script", page))
    return [Image.open(io.BytesIO(base64.b64decode(each))) for each in found]


def test_credits_are_read_once_each():
    assert credits_of(io.BytesIO(credited(picture(1)))) == {
        "Captured": ["2019-05-04 10:11:12"],
        "Creator": ["Zoë"],
        "Credit": ["Agency <b>"],
        "Copyright": ["All rights reserved"],
    }


@pytest.mark.parametrize("by", ["the page", "find"])
def test_it_tells_all_of_the_match_and_nothing_private(site, tmp_path, by):
    (folder := tmp_path / "clients").mkdir()
    whole = picture(1, (480, 360))
    edited = ImageOps.mirror(whole).crop((40, 30, 440, 330))
    ImageDraw.Draw(edited).rectangle((30, 30, 150, 130), "black")
    files = {"pier.jpg": credited(whole), "unrelated.jpg": jpeg(2), "repost.jpg": saved(edited)}
    for name, content in files.items():
        (folder / name).write_bytes(content)
    site.catalogue.add([folder / "pier.jpg", folder / "unrelated.jpg"], label="harbour set")
    if by == "find":
        out = tmp_path / "out.html"
        run("find", folder / "repost.jpg", "--catalogue", site.folder, "--jobs", 1, "--report", out)
        page = out.read_text()
    else:
        page = report(site, site.find(files["repost.jpg"], "in/repost.jpg", review=True)).text
    words = re.sub('base64,[^"]*', "", page)
    digests = (sha256(files[name]).hexdigest() for name in ("pier.jpg", "repost.jpg"))
    told = "pier.jpg", "2019-05-04 10:11:12", "Agency &lt;b&gt;", "All rights", "harbour set"
    more = "Registered 2", "mirrored", "the chance that", f"twinprint {version('twinprint')}"
    assert [each for each in (*digests, *told, *more) if each not in words] == []
    assert not re.search("clients|in/repost|unrelated|Secretville", words)
    _, overlay = pictures(page)
    assert not overlay.getexif()
    difference = np.asarray(overlay.convert("L").crop((612, 54, 1176, 477)).resize((400, 300)))
    assert difference[160:280, 180:380].mean() < 8 < 60 < difference[40:120, 40:140].mean()


def test_it_gives_times_and_is_refused_for_what_is_no_copy(site):
    site.register("song", sounds.encoded(tune(1, 8), "flac"))
    site.register("film", clip(1, 4))
    site.register("one", jpeg(1))
    part = site.find(sounds.encoded(sounds.cut(tune(1, 8), 2, 5), "flac"), review=True)
    assert "<td>0:02.0–0:07.0</td><td>0:00.0–0:05.0</td>" in report(site, part).text
    page = report(site, site.find(clip(1, 4, 30), review=True)).text
    assert (len(pictures(page)), "<td>Picture</td>" in page) == (2, True)
    answer = site.find(copy_of(1), review=True)
    path = f"/v1/verdicts/{answer['digest']}/{answer['matches'][0]['original_digest']}"
    ok(site.put(path, json={"verdict": "not-copy"}))
    assert "not a copy" in refused(report(site, answer), 409)
