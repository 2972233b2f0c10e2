import pytest

from twinprint.errors import UsageError
from twinprint.evaluation.cache import Cache
from twinprint.evaluation.workshop import Workshop


def test_a_full_disk_ends_the_work_and_is_no_reason_to_delete_the_cache(tmp_path):
    with Workshop(tmp_path, jobs=1) as workshop:
        workshop.cache._ask("PRAGMA max_page_count = 1")
        with pytest.raises(UsageError, match=r"disk is full\.$"):
            workshop.each("Copying", str, {"key": "x" * 50_000})


def test_a_damaged_cache_is_named(tmp_path):
    (tmp_path / "cache").write_bytes(b"rubbish" * 1000)
    with pytest.raises(UsageError, match=r"is damaged .*delete it"):
        Cache(tmp_path / "cache")
