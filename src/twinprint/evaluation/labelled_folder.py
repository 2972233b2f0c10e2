"""The data set of a folder that already holds originals, copies and look-alikes."""

from collections.abc import Sequence
from pathlib import Path

from twinprint.errors import TwinprintError, UsageError
from twinprint.evaluation.digests import digest
from twinprint.evaluation.labels import Label, families_of, originals_of, read_labels
from twinprint.evaluation.library import survey
from twinprint.evaluation.plans import shuffled
from twinprint.evaluation.records import DataSet, Query, Truth
from twinprint.evaluation.split import for_fitting
from twinprint.evaluation.study import Study


def labelled_folder(truth: Path, study: Study, *, held_out: bool = False) -> DataSet:
    """With `held_out`, the same files are registered, but those for fitting are not queried."""
    labels = read_labels(truth, study.folder.absolute())
    surveyed, problems = survey([study.folder], study.workshop)
    items = {item.path: item for item in surveyed}
    if unlisted := sorted(items.keys() - {label.path for label in labels}):
        study.workshop.warn(
            f"{truth} does not list {len(unlisted):,} of the files, which are left out. "
            f"The first is {unlisted[0].name}."
        )
    labels = [label for label in labels if label.path in items]
    registered = _registered(labels, study.seed)
    unasked = registered | (_fitting(truth, labels, study) if held_out else set())
    queries = []
    for label in labels:
        item = items[label.path]
        if not label.copy_of <= items.keys():
            problems.append(f"{label.path} is left out, because its original cannot be read.")
        elif label.path not in unasked:
            held = tuple(Truth(items[path].name) for path in sorted(label.copy_of))
            queries.append(
                Query(name=item.name, kind=item.kind, source=item.path, edit=label.kind, truth=held)
            )
    originals = {item.name: item.path for item in surveyed if item.path in registered}
    if not originals or not queries:
        lacking = "search for" if originals else "register"
        raise UsageError(f"{truth} leaves no readable file to {lacking}.")
    return DataSet(originals, queries, problems=problems, has_kinds=True)


def _registered(labels: Sequence[Label], seed: int) -> set[Path]:
    """The originals, those that the truth says, and half of each family's others."""
    chosen = originals_of(labels) | {label.path for label in labels if label.registered}
    for kind, family in families_of(labels).items():
        free = shuffled([label.path for label in family if label.registered is None], seed, kind)
        chosen.update(free[: len(free) // 2])
    return chosen


def _fitting(truth: Path, labels: Sequence[Label], study: Study) -> set[Path]:
    key = digest("fitting", _fitting_names, truth, [label.path for label in labels])
    [(_, names)] = study.workshop.each("Finding templates", _fitting_names, {key: labels})
    if isinstance(names, TwinprintError):
        raise names
    return set(map(Path, names))


def _fitting_names(labels: Sequence[Label]) -> list[str]:
    return list(map(str, for_fitting(labels)))
