from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.samples import picture
from twinprint.errors import FormatError, UsageError
from twinprint.evaluation.labelled_folder import labelled_folder
from twinprint.evaluation.labels import Label, truth_beside
from twinprint.evaluation.split import for_fitting, is_training
from twinprint.evaluation.study import Study

HEADER = "file,kind,copy_of,registered\n"
CARDS = "".join(f"00{number}.jpg,cards,\n" for number in range(4, 8))


@pytest.fixture
def data_set(tmp_path, pictures, workshop):
    def read(text, seed=0, **options):
        (tmp_path / "truth.csv").write_text(text)
        study = Study(pictures, workshop, seed=seed)
        return labelled_folder(tmp_path / "truth.csv", study, **options)

    return read


def asked(data):
    return {query.name: [truth.original for truth in query.truth] for query in data.queries}


def test_originals_and_half_of_each_family_are_registered(data_set):
    text = f"{HEADER}001.jpg,meme,000.jpg\n002.jpg,forms\n003.jpg,Forms\n{CARDS}"
    splits = set()
    for seed in range(4):
        data = data_set(text, seed)
        assert data.originals == data_set(text, seed).originals
        assert sorted([*data.originals, *asked(data)]) == [f"00{number}" for number in range(8)]
        assert sorted(query.edit for query in data.queries) == ["cards", "cards", "forms", "meme"]
        assert {name: held for name, held in asked(data).items() if held} == {"001": ["000"]}
        splits.add(frozenset(data.originals))
    assert len(splits) > 1


def test_the_truth_may_say_what_is_registered(data_set, workshop):
    data = data_set(f"{HEADER}000,a,,YES\n001,a,,no\n002,a,,no\n003,b,004\n003,b,005\n")
    assert list(data.originals) == ["000", "004", "005"]
    assert asked(data) == {"001": [], "002": [], "003": ["004", "005"]}
    assert "does not list 2 of the files" in workshop.warnings[-1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("009,a,000", "line 2: no readable picture"),
        (",a,000", "file is empty"),
        ("000,a,,maybe", "write yes, no or nothing"),
        ("001,a,000,yes", "is a copy, so"),
        ("000,a,,no\n001,a,000", "line 2: 000.jpg has copies"),
        ("002,a,001\n001,a,000", "line 3: 001.jpg is both a copy and an original"),
        ("000,a,000", "both a copy and an original"),
        ("000,a\n000,b", "line 3: an earlier row"),
        ("000,a,,yes", "no readable file to search for"),
        ("000,a,,no", "no readable file to register"),
    ],
)
def test_a_truth_that_makes_no_sense_is_refused(data_set, rows, message):
    with pytest.raises((FormatError, UsageError), match=message):
        data_set(f"{HEADER}{rows}\n")


def test_the_held_out_part_has_no_copy_of_an_original_for_fitting(data_set):
    names = [f"00{number}" for number in range(8)]
    fitted = next(name for name in names if is_training(f"{name}.jpg"))
    kept = next(name for name in names if not is_training(f"{name}.jpg"))
    one, other, *_ = (name for name in names if name not in (fitted, kept))
    data = data_set(f"{HEADER}{one},a,{fitted}\n{other},a,{kept}\n", held_out=True)
    assert (set(data.originals), asked(data)) == ({fitted, kept}, {other: [kept]})


def test_no_template_is_on_both_sides(tmp_path):
    templates = {}
    for template, count in enumerate([4, 3, 2]):
        for number in range(count):
            sheet = np.hstack([picture(template), picture(100 + 10 * template + number)])
            path = tmp_path / f"{number}-{template}.png"
            Image.fromarray(np.roll(sheet, 7 * number, 0)).save(path)
            templates[path] = template
    fitting = for_fitting([Label(path, "forms") for path in templates])
    assert fitting == {path for path, template in templates.items() if template == 1}


@pytest.mark.parametrize(
    ("content", "is_truth"),
    [
        (b"file,kind,copy_of\n", True),
        (b'My list\r\n"Copy of";"File"\r\n', True),
        ("file,copy_of\n".encode("utf-16"), True),
        (b"file,group\nCopy of a.jpg,1\n", False),
    ],
)
def test_only_a_list_with_copies_is_taken_for_the_truth(content, is_truth, tmp_path, monkeypatch):
    (tmp_path / "v1.2").mkdir()
    (tmp_path / "v1.2.csv").write_bytes(content)
    monkeypatch.chdir(tmp_path / "v1.2")
    assert bool(truth_beside(Path())) == is_truth
