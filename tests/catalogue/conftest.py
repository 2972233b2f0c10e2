import pytest

from tests.samples import write_pictures
from twinprint import Catalogue
from twinprint.workers import Pool


@pytest.fixture(scope="session")
def pool():
    with Pool(2) as pool:
        yield pool


@pytest.fixture
def catalogue(tmp_path, pool):
    with Catalogue(tmp_path / "catalogue", pool=pool) as catalogue:
        yield catalogue


@pytest.fixture
def photos(tmp_path):
    return write_pictures(tmp_path / "photos", range(3))
