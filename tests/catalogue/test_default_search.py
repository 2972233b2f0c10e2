"""With no method named, imported hash lists are searched beside the registered originals."""

import pytest

from tests.samples import jpeg
from twinprint import Catalogue


@pytest.fixture
def listed(catalogue, photos, tmp_path, pool):
    with Catalogue(tmp_path / "publisher", pool=pool) as publisher:
        publisher.add(photos[0], methods="pdq", name="listed")
        publisher.export_to(tmp_path / "list.gz")
    catalogue.import_from(tmp_path / "list.gz")
    return catalogue


def found(catalogue, source, **options):
    return [(match.original, match.method) for match in catalogue.find(source, **options)]


def test_a_list_is_searched_before_and_after_an_original_is_added(listed, photos):
    assert found(listed, photos[0]) == [("listed", "pdq")]
    listed.add(photos[1], name="mine")
    assert found(listed, photos[0]) == [("listed", "pdq")]
    assert found(listed, photos[1]) == [("mine", "align")]
    assert found(listed, jpeg(99)) == []
    assert found(listed, photos[0], method="align") == []


def test_an_original_with_both_fingerprints_is_judged_by_align(listed, photos):
    listed.add(photos[0], name="mine", methods=["align", "pdq"])
    assert sorted(found(listed, photos[0])) == [("listed", "pdq"), ("mine", "align")]


def test_no_match_says_so_if_some_originals_have_only_another_method(catalogue, photos):
    catalogue.add(photos[0], methods=["align", "keyframe-lcs"])
    assert catalogue.find_result(photos[1]).warnings == ()
    catalogue.add(photos[1], methods="keyframe-lcs")
    [warning] = catalogue.find_result(photos[1]).warnings
    assert "use the method keyframe-lcs" in warning
    assert catalogue.find_result(photos[0]).warnings == ()
    assert catalogue.find_result(photos[1], method="align").warnings == ()
    catalogue.add(photos[1])
    assert catalogue.find_result(photos[2]).warnings == ()
