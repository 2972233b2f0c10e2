"""Stored data of format version 1 opens whole, without the index files and in any later release."""

import shutil
from pathlib import Path

import pytest

from twinprint import Catalogue

KEPT = Path(__file__).parent / "version1"
METHODS = {
    "still.jpg": ["align", "sceh-lda", "keyframe-lcs", "pdq"],
    "clip.mp4": ["align", "macbeth-vote", "keyframe-lcs", "pdq"],
}


@pytest.fixture(scope="module", params=["catalogue", "export"])
def old(request, tmp_path_factory, pool):
    folder = tmp_path_factory.mktemp("old")
    if request.param == "catalogue":
        shutil.copy(KEPT / "catalogue.sqlite", folder)
    with Catalogue(folder, pool=pool) as catalogue:
        if request.param == "export":
            catalogue.import_from(KEPT / "export.twinprint")
        yield catalogue


def test_it_is_whole(old):
    assert old.check() == []
    assert {(o.name, o.label) for o in old.originals()} == {("still", "Café №1"), ("clip", None)}


@pytest.mark.parametrize(("file", "method"), [(f, m) for f in METHODS for m in METHODS[f]])
def test_every_fingerprint_still_matches(old, file, method):
    # A further byte, so that the match is not by equal digests.
    (match,) = old.find((KEPT / file).read_bytes() + b"\0", method=method)
    assert match.original == Path(file).stem
    assert method != "align" or match.relation == "same"


def test_a_pair_marked_not_a_copy_stays_so(old):
    cleared = (KEPT / "cleared.jpg").read_bytes()
    assert not old.find(cleared)
    assert old.find(cleared + b"\0")
