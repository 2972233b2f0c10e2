"""Sound beside audfprint, on recordings that nothing was tuned on.

    python -m benchmarks.sound CORPUS SET_FOLDER WORK_FOLDER

It needs sox and ffmpeg, and `pip install audfprint2`. Each tool is run as a user runs it, once to
add and once to find, and its CPU time counts start-up and decoding. audfprint has density 50, and
the lowest threshold that gives it no more wrong matches than twinprint has.
"""

import argparse
import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np

from benchmarks import sound_set
from benchmarks.costs import folder_bytes, measure, twinprint
from twinprint import Catalogue

_MATCHED = re.compile(r"Matched (\S+) .* as (\S+) at +(\S+) s with +(\d+) of")
_JUDGED = *sound_set.EDITS, "re-recorded"


def ours(catalogue, queries):
    """For each query's path, the first segment of each original that it matches. And the cost."""
    found = twinprint("find", catalogue, "align", *(query["path"] for query in queries))
    answers = {
        line["query"]: {Path(m["original"]).name: m["segments"][0] for m in line["matches"]}
        for line in map(json.loads, found.output.splitlines())
    }
    return answers, found.seconds


def audfprint(originals, queries, work):
    """For each query's path: the best original, with its start and its count of hashes."""
    table = work / "audfprint.pklz"
    table.unlink(missing_ok=True)

    def run(command, paths):
        options = "--dbase", table, "--density", 50, "--verbose", "--continue-on-error"
        logged = "sh", "-c", 'exec "$@" 2>&1', "sh"  # Its answers go to its log.
        return measure(*logged, sys.executable, "-m", "audfprint2", *options, command, *paths)

    added = run("new", originals)
    found = run("match", [query["path"] for query in queries])
    answers = {
        query: (Path(original).name, float(start), int(count))
        for query, original, start, count in _MATCHED.findall(found.output)
    }
    return answers, (added.seconds, found.seconds, table.stat().st_size)


def _tally(queries, is_found):
    for kind in *_JUDGED, "all", "everyday":
        chosen = [q for q in queries if q["kind"] in (_JUDGED if kind == "all" else [kind])]
        found = sum(map(is_found, chosen))
        print(f"  {kind:12} {found:4} of {len(chosen):4} {found / max(len(chosen), 1):7.1%}")


def _report(queries, heard):
    """Gives the number of wrong matches."""
    print(f"twinprint, on {len(queries)} queries")
    _tally(queries, lambda query: query["source"] in heard[query["path"]])
    wrong = [(q, name) for q in queries for name in heard[q["path"]] if name != q["source"]]
    print(f"  Wrong matches: {len(wrong)}")
    for query, name in wrong:
        print(f"    {query['path']}, from {query['source']}, matches {name}")
    errors = [
        np.subtract(
            (s["original"][0], s["tempo"], s["pitch"]), (q["start"], q["tempo"], q["pitch"])
        )
        for q in queries
        if q["kind"] in sound_set.EDITS and (s := heard[q["path"]].get(q["source"]))
    ]
    start, tempo, pitch = (np.abs(errors) <= (0.1, 0.01, 0.1)).mean(0)
    print(f"  Starts within 0.1 s: {start:.1%}; tempo within 0.01: {tempo:.1%}", end="; ")
    print(f"pitch within 0.1 semitone: {pitch:.1%}", flush=True)
    return len(wrong)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "corpus", "set", "work":
        parser.add_argument(name, type=Path)
    parser.add_argument("--every", type=int, default=1, help="compare on every Nth query")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    made = sound_set.load(options.corpus, options.set, "report", 70)
    originals, queries = made["originals"], made["queries"]
    shutil.rmtree(catalogue := options.work / "catalogue", ignore_errors=True)
    added = twinprint("add", catalogue, "align", *originals).seconds
    with Catalogue(catalogue) as opened:
        minutes = sum(original.duration for original in opened.originals()) / 60
    strangers = sum(query["kind"] == "stranger" for query in queries)
    print(f"{len(originals)} originals of {minutes:.0f} minutes; {strangers} strangers")
    heard, searched = ours(catalogue, queries)
    wrong = _report(queries, heard)
    if options.every > 1:
        heard, searched = ours(catalogue, queries := queries[:: options.every])
        wrong = _report(queries, heard)

    best, their_costs = audfprint(originals, queries, options.work)
    answers = [(query, *best.get(query["path"], (None, 0, 0))) for query in queries]
    false = sorted(count for query, name, _, count in answers if name != query["source"])
    barred = false[-1 - wrong]
    right = {q["path"] for q, name, _, count in answers if name == q["source"] and count > barred}
    print(f"audfprint, on the same, with over {barred} hashes")
    _tally(queries, lambda query: query["path"] in right)
    our_costs = added, searched, folder_bytes(catalogue)
    for tool, (add, find, size) in ("twinprint", our_costs), ("audfprint", their_costs):
        print(f"{tool}: add {add:.1f} s, find {find:.1f} s, {size / minutes / 1e3:.0f} kB a minute")


if __name__ == "__main__":
    main()
