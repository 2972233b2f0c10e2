"""Iterables of named pictures, and tables of results."""

from itertools import count, islice

import numpy as np
import pandas
import pytest

import twinprint
from tests.samples import copy_of, jpeg, picture


class Tensor:
    """As PyTorch's: channels first, iterable, and no subclass of NumPy's array."""

    dtype = "torch.float32"

    def __init__(self, image):
        self._values = np.asarray(image, np.float32).transpose(2, 0, 1) / 255

    def __array__(self, dtype=None, copy=None):
        return self._values

    def __iter__(self):
        return iter(self._values)


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    pairs = [
        ("a", picture(1)),
        ("b", np.asarray(picture(2))),
        (3, jpeg(3)),
        ("d", Tensor(picture(4))),
    ]
    with twinprint.Catalogue(tmp_path_factory.mktemp("catalogue"), jobs=1) as catalogue:
        assert catalogue.add(iter(pairs)).counts == {"added": 4}
        assert catalogue.add(iter(pairs)).counts == {"unchanged": 4}
        yield catalogue


def test_results_become_a_data_frame_and_a_bad_row_costs_only_itself(filled):
    queries = {
        "w": copy_of(1),
        "x": picture(2),
        "none": None,
        "y": Tensor(picture(3)),
        7: copy_of(4),
    }
    frame = pandas.DataFrame(twinprint.rows(filled.find(queries.items()))).set_index("query")
    assert frame.original.dropna().to_dict() == {"w": "a", "x": "b", "y": "3", "7": "d"}
    assert "NoneType" in frame.error["none"]
    assert frame.score.dtype == float


def test_an_endless_iterable_is_read_only_a_little_ahead(filled):
    numbers = count()
    results = filled.find((number, copy_of(1)) for number in numbers)
    assert [result.query for result in islice(results, 2)] == ["0", "1"]
    assert next(numbers) < 40
    results.close()
