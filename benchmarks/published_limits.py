"""Choose the distance limits of sceh-lda and macbeth-vote, and check them on other files.

    python -m benchmarks.published_limits CORPUS WORK_FOLDER

A limit is chosen on copies and strangers from the corpus's training files. The limit in the code
is then checked on the other files, in a small catalogue and a large one. Copies have the paper's
kinds of attack, with parameters that training did not use. WORK_FOLDER may be the output folder
of `twinprint evaluate`, whose cache it then shares.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from twinprint.evaluation.data_sets import corpus_part
from twinprint.evaluation.protocols import macbeth_vote, sceh_lda
from twinprint.evaluation.protocols.common import (
    as_strangers,
    cast,
    count_errors,
    decide,
    out_of,
    unseen_first,
)
from twinprint.evaluation.protocols.other_attacks import other_attacks
from twinprint.evaluation.records import DataSet
from twinprint.evaluation.runs import run_method
from twinprint.evaluation.study import Study
from twinprint.evaluation.workshop import Workshop
from twinprint.media.operations import jpeg_round_trip
from twinprint.methods import get_method
from twinprint.output_folder import claim_folder

FOUND = 0.96
"""The limit is the least that finds this share of the copies. If none does, it is the one with
the least sum of the two error rates."""
JPEG_QUALITY = 90
SMALL, LARGE = 40, 2000


class Trial(NamedTuple):
    method: str
    part: str
    copies: Callable
    sources: int
    strangers: int


def saved(recipe):
    return jpeg_round_trip(recipe(), JPEG_QUALITY)


def picture_copies(sources, study):
    """A different quarter of the 40 attacks for each of four pictures in turn, saved as JPEG."""
    return [
        replace(query, source=partial(saved, query.source))
        for number, query in enumerate(sceh_lda.copies_of(sources, other_attacks, study.seed))
        if (number + number // 40) % 4 == 0
    ]


def clip_copies(sources, study):
    others = [copy for copy in macbeth_vote.COPIES if not copy.as_trained]
    return macbeth_vote.copies_of(sources, others, study)


TRIALS = (
    Trial("sceh-lda", "photos", picture_copies, sources=160, strangers=240),
    Trial("macbeth-vote", "clips", clip_copies, sources=70, strangers=100),
)


def ask(name, trial, items, sources, size, study):
    roles = cast(items, min(size, len(items) - trial.strangers), sources, trial.strangers)
    queries = trial.copies(roles.sources, study) + as_strangers(roles.strangers)
    data = DataSet({item.name: item.path for item in roles.originals}, queries)
    return run_method(name, data, study.workshop), data


def choose(name, trial, items, study):
    run, data = ask(name, trial, items[::-1], trial.sources, LARGE, study)
    decisions = decide(run, data.queries)
    nearest = [(d, run.answers[d.query.name].matches[0].raw) for d in decisions if d.original]
    limits = np.sort([distance for decision, distance in nearest if decision.right])
    wrong = np.sort([distance for decision, distance in nearest if not decision.query.truth])
    copies = sum(bool(query.truth) for query in data.queries)
    found = np.arange(1, len(limits) + 1) / copies
    accepted = np.searchsorted(wrong, limits, "right") / trial.strangers
    limit = limits[np.argmax(found >= FOUND if found[-1] >= FOUND else found - accepted)]
    print(f"{name}: {copies:,} copies choose {limit:.2g}; the code has {get_method(name).limit}")


def check(name, trial, items, size, study):
    run, data = ask(name, trial, items, SMALL, size, study)
    errors = count_errors(decide(run, data.queries), run.threshold)
    copies = errors.copies - errors.misclassified - errors.rejected
    strangers = errors.strangers - errors.accepted
    print(
        f"  right among {len(data.originals):,} originals: copies {out_of(copies, errors.copies)}, "
        f"strangers {out_of(strangers, errors.strangers)}, "
        f"all {out_of(copies + strangers, len(data.queries))}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    claim_folder(arguments.work, "evaluate")
    with Workshop(arguments.work, arguments.jobs) as workshop:
        study = Study(arguments.corpus, workshop)
        for trial in TRIALS:
            items = unseen_first(corpus_part(study, trial.part), study)
            for name in (trial.method, f"{trial.method}:paper"):
                choose(name, trial, items, study)
                for size in (SMALL, LARGE):
                    check(name, trial, items, size, study)


if __name__ == "__main__":
    # Workers find `saved` by its module's name, which must not be __main__.
    from benchmarks import published_limits

    published_limits.main()
