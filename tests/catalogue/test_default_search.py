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
