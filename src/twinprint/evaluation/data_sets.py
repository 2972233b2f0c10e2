"""Data sets made by editing: from any folder, and the two benchmarks on the project's corpus."""

import math
from collections.abc import Sequence
from dataclasses import replace

from twinprint.errors import UsageError
from twinprint.evaluation import fixed_camera
from twinprint.evaluation.copies import Plan, make_copies
from twinprint.evaluation.library import Item, survey
from twinprint.evaluation.plans import (
    EDIT_NAMES,
    Split,
    cuts_of,
    plan_copies,
    plan_strangers,
    split_at_random,
)
from twinprint.evaluation.records import DataSet, Query
from twinprint.evaluation.split import is_training
from twinprint.evaluation.study import Study
from twinprint.records import Kind

FEWEST_FILES = 4
"""Of one kind: two to register and two strangers."""
_NAMES: dict[Kind, str] = {"image": "stills", "video": "video", "audio": "sound"}
_COPIES_FOR_EACH_EDIT: dict[Kind, int] = {"image": 50, "video": 15, "audio": 50}
_MOST_STRANGERS: dict[Kind, int] = {"image": 1000, "video": 150, "audio": 500}
"""Unedited; as many again are edited."""
_FIXED_CAMERAS = frozenset({"f01", "f02"})


def folder_sets(study: Study) -> list[DataSet]:
    """A set for each kind of media in the folder. Half of its files are registered."""
    items, problems = survey([study.folder], study.workshop)
    # Equal files on both sides of the split would make a right answer count as false.
    distinct = list({item.content: item for item in reversed(items)}.values())[::-1]
    sets = []
    for kind, name in _NAMES.items():
        files = [item for item in distinct if item.kind == kind]
        if len(files) >= FEWEST_FILES:
            split = split_at_random(files, math.ceil(len(files) / 2), study.seed)
            sets.append(_edited_set(split, study, _MOST_STRANGERS[kind], problems))
            problems = []
        elif files:
            study.workshop.warn(f"Too few files to measure {name}: it takes {FEWEST_FILES}.")
    if not sets:
        raise UsageError(
            f"{study.folder} needs at least {FEWEST_FILES} different pictures, "
            f"or as many videos or sound files. {' '.join(problems[:1])}".strip()
        )
    return sets


def stills_set(study: Study) -> DataSet:
    """1,700 photos and half of the look-alikes are registered; the rest are strangers."""
    photos, lookalikes = corpus_part(study, "photos"), corpus_part(study, "lookalikes")
    split = _test_split(photos, 1700 / 2240, study) + _test_split(lookalikes, 0.5, study)
    return _edited_set(split, study, len(split.strangers))


def video_set(study: Study) -> DataSet:
    """620 clips and the films are registered; of a fixed camera's film, the first half."""
    films = corpus_part(study, "films")
    cameras = [film for film in films if film.name in _FIXED_CAMERAS]
    others = [film for film in films if film not in cameras]
    split = _test_split(corpus_part(study, "clips"), 620 / 889, study) + Split(others, others, [])
    data = _edited_set(split, study, 65, extra=fixed_camera.plan_stretches(cameras, study))
    halves = fixed_camera.first_halves(cameras, study.workshop)
    return replace(data, originals={**data.originals, **halves})


def corpus_part(study: Study, name: str) -> list[Item]:
    """The media in one of a corpus's folders, all of which must be readable."""
    folder = study.folder / name
    if not folder.is_dir():
        raise UsageError(f"This protocol needs a corpus with a folder {folder}.")
    items, problems = survey([folder], study.workshop)
    if problems or not items:
        raise UsageError(problems[0] if problems else f"{folder} holds no media.")
    return items


def _test_split(items: Sequence[Item], share: float, study: Study) -> Split:
    """Files that a score may have been fitted on are registered, and never queried."""
    training = [item for item in items if is_training(item.path)]
    return split_at_random(items, round(share * len(items)), study.seed, never_queried=training)


def _edited_set(
    split: Split,
    study: Study,
    strangers: int,
    problems: Sequence[str] = (),
    extra: Sequence[Plan] = (),
) -> DataSet:
    if not split.sources or not split.strangers:
        raise UsageError(f"{study.folder} has too few files to split into originals and strangers.")
    edits = study.edits or EDIT_NAMES[split.kind]
    copies = min(_COPIES_FOR_EACH_EDIT[split.kind], len(cuts_of(split.sources, registered=True)))
    plans = plan_copies(split, edits, math.ceil(study.scale * copies), study.seed)
    strangers = math.ceil(study.scale * min(strangers, len(split.strangers)))
    edited, unedited = plan_strangers(split, edits, strangers, study.seed)
    queries, failures = make_copies([*plans, *edited, *extra], study.workshop)
    queries += [Query(name=item.name, kind=item.kind, source=item.path) for item in unedited]
    originals = {item.name: item.path for item in split.registered}
    return DataSet(originals, queries, _NAMES[split.kind], [*problems, *failures])
