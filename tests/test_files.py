import errno

import pytest

from twinprint import files
from twinprint.files import write_privately


@pytest.fixture(autouse=True, params=["as this system can", "with no nameless files"])
def _file_system(request, monkeypatch):
    if request.param == "with no nameless files":
        monkeypatch.setattr(files, "_open_nameless", lambda _: None)


def test_a_file_is_replaced_only_on_request(tmp_path):
    def write(content, overwrite):
        with write_privately(tmp_path / "report", overwrite=overwrite) as file:
            file.write(content)

    write(b"first", False)
    with pytest.raises(FileExistsError):
        write(b"second", False)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"first"]
    write(b"third", True)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"third"]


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
