import errno

import pytest

from twinprint.files import write_privately


def test_a_failure_names_the_file_that_was_asked_for(tmp_path):
    path = tmp_path / "absent" / "key"
    with pytest.raises(FileNotFoundError) as caught, write_privately(path, overwrite=False):
        pass
    assert caught.value.filename == str(path)


def test_a_failed_write_names_the_wanted_file_and_spares_the_earlier_one(tmp_path):
    (path := tmp_path / "report").write_text("earlier")
    with pytest.raises(OSError, match="report"), write_privately(path, overwrite=True):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]
