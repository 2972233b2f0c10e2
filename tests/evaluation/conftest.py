import pytest

from tests import samples
from twinprint.evaluation.workshop import Workshop


@pytest.fixture(scope="module")
def workshop(tmp_path_factory):
    with Workshop(tmp_path_factory.mktemp("workshop"), jobs=1) as opened:
        yield opened


@pytest.fixture(scope="session")
def pictures(tmp_path_factory):
    """A folder of eight different pictures, 000.jpg to 007.jpg."""
    folder = tmp_path_factory.mktemp("pictures")
    samples.write_pictures(folder, range(8))
    return folder
