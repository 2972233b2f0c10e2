import shutil

import pytest

from tests import samples
from twinprint.errors import UsageError
from twinprint.evaluation.data_sets import folder_sets, stills_set, video_set
from twinprint.evaluation.split import is_training
from twinprint.evaluation.study import Study
from twinprint.evaluation.workshop import Workshop


def crops(folder, workshop, **settings):
    (data,) = folder_sets(Study(folder, workshop, edits=("crop", "paste"), **settings))
    return data


def contents(data):
    return {query.name: query.source.read_bytes() for query in data.queries}


def test_a_seed_gives_the_same_bytes_anywhere(pictures, workshop, tmp_path):
    with Workshop(tmp_path, jobs=1) as fresh:
        assert contents(crops(pictures, fresh)) == contents(crops(pictures, workshop))
    assert contents(crops(pictures, workshop, seed=1)) != contents(crops(pictures, workshop))


def test_a_smaller_scale_is_a_subset(pictures, workshop):
    half, whole = (contents(crops(pictures, workshop, scale=scale)) for scale in (0.5, 1))
    assert half.items() < whole.items()


def test_a_deleted_copy_is_made_again(pictures, workshop):
    before = contents(data := crops(pictures, workshop))
    data.queries[0].source.unlink()
    assert contents(crops(pictures, workshop)) == before


def test_strangers_are_not_registered_even_under_another_name(pictures, workshop, tmp_path):
    for folder in ("a", "b"):
        shutil.copytree(pictures, tmp_path / folder)
    data = crops(tmp_path, workshop)
    registered = {path.read_bytes() for path in data.originals.values()}
    assert len(registered) == len(data.originals) == 4
    assert not registered & set(contents(data).values())
    for query in data.queries:
        assert bool(query.truth) == (query.tags.get("from") in data.originals)


def test_too_few_files_are_refused(workshop, tmp_path):
    samples.write_pictures(tmp_path, range(3))
    with pytest.raises(UsageError, match="at least 4"):
        folder_sets(Study(tmp_path, workshop))


def test_training_photos_are_never_queried(workshop, tmp_path):
    samples.write_pictures(tmp_path / "photos", range(16))
    samples.write_pictures(tmp_path / "lookalikes", range(16, 24))
    data = stills_set(Study(tmp_path, workshop, edits=("mirror",)))
    sources = {query.tags.get("from", query.name) for query in data.queries}
    assert any(map(is_training, data.originals.values()))
    assert sources and not any(is_training(f"{name}.jpg") for name in sources)


def test_a_fixed_cameras_later_half_is_a_stranger(workshop, tmp_path):
    for name, seconds in {"films/f01": 14, **{f"clips/c{n}": 2 for n in range(8)}}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.mp4").write_bytes(samples.clip(int(name[-1]) + seconds, seconds))
    data = video_set(Study(tmp_path, workshop, edits=("fixed-camera",)))
    early, late = (query for query in data.queries if query.edit == "fixed-camera")
    assert [(t.original, t.segments[0].original) for t in early.truth] == [("f01", (0, 6))]
    assert late.truth == ()
    assert data.originals["f01"].stat().st_size < 0.7 * (tmp_path / "films/f01.mp4").stat().st_size
