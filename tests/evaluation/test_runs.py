from functools import partial

import pytest

from tests import samples
from twinprint.evaluation import runs
from twinprint.evaluation.metrics import judge
from twinprint.evaluation.records import DataSet, Query, Truth


@pytest.fixture
def data(pictures):
    originals = {path.stem: path for path in sorted(pictures.iterdir())[:4]}
    queries = [
        Query(name="copy", kind="image", source=partial(samples.copy_of, 1), truth=(Truth("001"),)),
        Query(name="stranger", kind="image", source=pictures / "007.jpg"),
    ]
    return DataSet(originals, queries)


@pytest.fixture
def tasks(workshop, monkeypatch):
    """Grows by one for each task that goes to a worker."""
    calls, submit = [], workshop.pool.submit
    monkeypatch.setattr(workshop.pool, "submit", lambda *call: calls.append(call) or submit(*call))
    return calls


@pytest.mark.parametrize("name", ["pdq", "imagehash", "pdqhash"])
def test_a_method_or_peer_finds_the_copy_alone(name, data, workshop):
    if name != "pdq":
        pytest.importorskip(name)
    outcome = judge(runs.run_method(name, data, workshop), data.queries)
    assert (outcome.recall(), outcome.false_matches()) == (1, [])
    assert outcome.run.registration.count == 4


def test_vpdqs_rule_wants_most_of_the_querys_frames(workshop, tmp_path):
    pytest.importorskip("pdqhash")
    (tmp_path / "a.mp4").write_bytes(samples.clip(1, 2))
    queries = [
        Query(name=str(seconds), kind="video", source=partial(samples.clip, 1, seconds, 28))
        for seconds in (2, 4)
    ]
    run = runs.run_method("vpdq-rule", DataSet({"a": tmp_path / "a.mp4"}, queries), workshop)
    assert [answer.matches[0].score for answer in run.answers.values()] == [1, 0.5]


def test_a_second_run_comes_from_the_cache(data, workshop, tasks):
    first = runs.run_method("pdq", data, workshop)
    tasks.clear()
    assert runs.run_method("pdq", data, workshop) == first
    assert tasks == []


def test_a_change_of_code_drops_fingerprints_and_answers(data, workshop, tasks, monkeypatch):
    runs.run_method("pdq", data, workshop)
    tasks.clear()
    unchanged = runs.code_digest
    monkeypatch.setattr(runs, "code_digest", lambda name: unchanged(name) + "+" * ("pdq" in name))
    runs.run_method("pdq", data, workshop)
    assert len(tasks) == len(data.originals) + len(data.queries)


def test_another_original_drops_the_answers_alone(data, workshop, tasks, pictures):
    runs.run_method("pdq", data, workshop)
    tasks.clear()
    more = DataSet({**data.originals, "new": pictures / "007.jpg"}, data.queries)
    assert runs.run_method("pdq", more, workshop).answers["stranger"].matches[0].original == "new"
    assert len(tasks) == 1 + len(data.queries)


def test_a_query_that_fails_is_a_miss_and_is_told(data, workshop, tmp_path):
    gone = Query(name="gone", kind="image", source=tmp_path / "gone.jpg", truth=(Truth("001"),))
    run = runs.run_method("pdq", DataSet(data.originals, [gone]), workshop)
    assert judge(run, [gone]).recall() == 0
    assert "no such file" in workshop.failures[-1]
