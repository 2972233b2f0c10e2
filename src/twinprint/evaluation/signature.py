"""ffmpeg's `signature` filter (MPEG-7). It compares two files at a time, so it gets a sample."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from itertools import groupby, islice
from pathlib import Path

from twinprint.errors import MediaError, TwinprintError
from twinprint.evaluation.cells import percent
from twinprint.evaluation.digests import digest
from twinprint.evaluation.metrics import judge, share
from twinprint.evaluation.plans import shuffled
from twinprint.evaluation.records import DataSet, Query, Run, Section, Table
from twinprint.evaluation.study import Study

_NAME = "ffmpeg signature"
_FOR_EACH_EDIT = 3
_FILTER = "[0:v][1:v]signature=nb_inputs=2:detectmode=full"


def compare_on_sample(data: DataSet, runs: Sequence[Run], study: Study) -> list[Section]:
    """Pair each sampled copy with its original, and with one that it does not hold."""
    sample = _sample(data)
    if not study.peers or not sample or not shutil.which("ffmpeg"):
        return []
    pairs = []
    for query in sample:
        held = [truth.original for truth in query.truth]
        others = shuffled(sorted(data.originals.keys() - set(held)), study.seed, query.name)
        pairs += [(query, name, name in held) for name in (held[0], *others[:1])]
    files = {
        digest(_FILTER, data.originals[name], query.source): (data.originals[name], query.source)
        for query, name, _ in pairs
    }
    results = [
        result for _, result in study.workshop.each(f"Running {_NAME}", signature_verdict, files)
    ]
    times = [result[1] for result in results if not isinstance(result, TwinprintError)]
    if failures := [result for result in results if isinstance(result, TwinprintError)]:
        study.workshop.warn(
            f"{_NAME} failed on {len(failures)} of {len(pairs)} pairs, which count as no match. "
            f"The first: {failures[0]}"
        )
    if not times:
        return []

    verdicts = {_NAME: [result not in failures and result[0] for result in results]}
    for run in runs:
        outcome = judge(run, sample)
        reported = {(copy.query.name, copy.truth.original) for copy in outcome.found()}
        reported |= {(query.name, match.original) for query, match in outcome.false_matches()}
        verdicts[run.method] = [(query.name, name) in reported for query, name, _ in pairs]
    counts = {
        method: {
            key: sum(said for said, pair in zip(matched, pairs, strict=True) if pair[2] == true)
            for key, true in (("found", True), ("false_matches", False))
        }
        for method, matched in verdicts.items()
    }
    seconds = sum(times) / len(times)
    table = Table(
        f"{len(sample)} true pairs and {len(pairs) - len(sample)} unrelated pairs",
        ["Method", "Copies found", "False matches"],
        [
            [method, percent(share(count["found"], len(sample))), count["false_matches"]]
            for method, count in counts.items()
        ],
        f"The filter has no index: each pair took it {seconds:.2f} s of CPU time.",
    )
    plain = {"copies": len(sample), "pairs": len(pairs), "seconds": seconds, "methods": counts}
    return [Section(title=f"Video: {_NAME}, on a sample", tables=[table], results=plain)]


def _sample(data: DataSet) -> list[Query]:
    copies = sorted((query for query in data.queries if query.truth), key=lambda query: query.edit)
    by_edit = groupby(copies, lambda query: query.edit)
    return [query for _, queries in by_edit for query in islice(queries, _FOR_EACH_EDIT)]


def signature_verdict(pair: tuple[Path, object]) -> tuple[bool, float]:
    """Whether the filter reports a match, and its CPU time."""
    command = ["ffmpeg", "-nostdin", "-hide_banner", "-nostats"]
    for path in pair:
        command += ["-threads", "1", "-f", "mp4", "-i", f"file:{path}"]
    before = os.times()
    done = subprocess.run(
        [*command, "-filter_complex", _FILTER, "-f", "null", "-"], capture_output=True, check=False
    )
    after = os.times()
    if b"matching of video" not in done.stderr:
        raise MediaError(f"ffmpeg gave no verdict on {pair[1]} (exit status {done.returncode}).")
    seconds = sum(after[2:4]) - sum(before[2:4])
    return b"no matching of video" not in done.stderr, seconds
