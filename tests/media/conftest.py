from functools import partial

import pytest

import twinprint
from twinprint.workers import Pool


@pytest.fixture(scope="session")
def shared_pool():
    with Pool(1) as pool:
        yield pool


@pytest.fixture
def compare(shared_pool):
    return partial(twinprint.compare, pool=shared_pool)
