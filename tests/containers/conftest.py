import pytest

from tests.samples import jpeg
from twinprint import Catalogue


@pytest.fixture(scope="package")
def catalogue(tmp_path_factory):
    """It holds the first sample picture, as "pier"."""
    with Catalogue(tmp_path_factory.mktemp("catalogue"), jobs=1) as catalogue:
        catalogue.add(jpeg(1), name="pier")
        yield catalogue
