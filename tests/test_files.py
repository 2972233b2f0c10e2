import pytest

from twinprint.files import write_privately


def test_a_failure_names_the_file_that_was_asked_for(tmp_path):
    path = tmp_path / "absent" / "key"
    with pytest.raises(FileNotFoundError) as caught, write_privately(path, overwrite=False):
        pass
    assert caught.value.filename == str(path)
