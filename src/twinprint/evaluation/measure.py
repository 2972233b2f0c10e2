"""The evaluations that give the standard report: a folder, a ground truth, the two benchmarks."""

from collections.abc import Sequence
from pathlib import Path

from twinprint.errors import UsageError
from twinprint.evaluation.data_sets import folder_sets, stills_set, video_set
from twinprint.evaluation.ground_truth import labelled_set
from twinprint.evaluation.labelled_folder import labelled_folder
from twinprint.evaluation.peers import installed_peers
from twinprint.evaluation.records import DataSet, Run, Section
from twinprint.evaluation.runs import method_or_peer, run_method
from twinprint.evaluation.signature import compare_on_sample
from twinprint.evaluation.study import Study
from twinprint.evaluation.summary import summarise
from twinprint.methods import DEFAULT_METHOD, SOUND_METHOD


def measure_folder(study: Study) -> list[Section]:
    return _measure(folder_sets(study), study)


def measure_truth(truth: Path, queries: Path, study: Study) -> list[Section]:
    return _measure([labelled_set(truth, queries, study)], study)


def measure_labelled(truth: Path, study: Study, *, held_out: bool) -> list[Section]:
    return _measure([labelled_folder(truth, study, held_out=held_out)], study)


def measure_stills(study: Study) -> list[Section]:
    return _measure([stills_set(study)], study)


def measure_video(study: Study) -> list[Section]:
    data = video_set(study)
    runs = _run_all(data, study)
    return [*_summarise([(data, runs)], study), *compare_on_sample(data, runs, study)]


def _measure(sets: Sequence[DataSet], study: Study) -> list[Section]:
    return _summarise([(data, _run_all(data, study)) for data in sets], study)


def _summarise(results: Sequence[tuple[DataSet, list[Run]]], study: Study) -> list[Section]:
    sections = []
    for data, runs in results:
        for problem in data.problems:
            study.workshop.fail(problem)
        sections += summarise(data, runs, study)
    if not sections:
        raise UsageError("No chosen method takes this kind of media.")
    return sections


def _run_all(data: DataSet, study: Study) -> list[Run]:
    kinds = {query.kind for query in data.queries}
    defaults = {SOUND_METHOD if kind == "audio" else DEFAULT_METHOD for kind in kinds}
    chosen = study.methods or sorted(defaults)
    runs = []
    for name in dict.fromkeys([*chosen, *(installed_peers() if study.peers else [])]):
        if method_or_peer(name).kinds & kinds:
            runs.append(run_method(name, data, study.workshop))
        elif name in chosen:
            study.workshop.warn(f"{name} does not take the {data.name}, and is left out there.")
    return runs
