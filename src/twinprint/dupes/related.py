"""Crops, excerpts and altered versions, found by `align` in a catalogue inside the cache."""

import shutil
from collections.abc import Iterator
from contextlib import closing
from math import prod
from typing import Any

from twinprint.catalogue import Catalogue
from twinprint.catalogue.results import match_to_json
from twinprint.dupes.cache import key_of
from twinprint.dupes.records import File, Problem, Relative
from twinprint.dupes.run import Run
from twinprint.dupes.verdicts import recall
from twinprint.errors import CatalogueError

Found = dict[str, Any]
"""A match, as `find --json` prints it."""

_WHOLE = 0.93
_DIFFERENCES = {
    "content": "something in it differs",
    "colour": "in other colours",
    "tone": "lighter or darker",
    "shot": "another shot of the scene",
    "sound": "with other sound",
}


def find_relatives(run: Run, files: list[File], against: bool) -> list[Relative]:
    """`files` hold one of each group. With `against`, each pair has one reference."""
    contents = {file.digest: file for file in files if not file.profile.blank}
    originals = [file for file in contents.values() if file.reference == against]
    queries = {digest: file for digest, file in contents.items() if not file.reference}
    # Without references, a new file's own search finds its pairs with the old ones.
    state = key_of([file.digest for file in originals if against])
    earlier, searched = run.cache.get(f"related {run.scope}") or (None, {})
    searched = {d: found for d, found in searched.items() if d in queries and earlier == state}
    try:
        if originals and (new := [file for d, file in queries.items() if d not in searched]):
            for file, found in _search(run, originals, new):
                searched[file.digest] = found
    finally:
        run.cache.put(f"related {run.scope}", [state, searched])

    pairs: dict[frozenset[str], tuple[float, Relative]] = {}
    for digest, found in searched.items():
        for other in found.keys() & contents.keys() - run.marks.get(digest, set()) - {digest}:
            pair, sureness = frozenset((digest, other)), found[other]["raw"]
            if pair not in pairs or sureness > pairs[pair][0]:
                pairs[pair] = (
                    sureness,
                    _relative(run, contents[digest], contents[other], found[other]),
                )
    return sorted((each for _, each in pairs.values()), key=lambda r: (r.holder.path, r.other.path))


def _search(
    run: Run, originals: list[File], queries: list[File]
) -> Iterator[tuple[File, dict[str, Found]]]:
    folder = run.cache.folder / f"related-{run.scope[:16]}"
    try:
        with Catalogue(run.annex or folder, pool=run.pool) as catalogue:
            with closing(catalogue.add_each([file.source for file in originals])) as additions:
                for done, addition in enumerate(additions, 1):
                    run.progress("Fingerprinting", done, len(originals))
                    if addition.error:
                        run.problems.append(Problem(addition.name, str(addition.error)))
            digests = {each.name: each.digest or "" for each in catalogue.originals()}
            wanted = {file.digest for file in originals}
            catalogue.store.remove(name for name in digests if digests[name] not in wanted)
            by_path = {file.path: file for file in queries}
            with closing(catalogue.find_each([file.source for file in queries])) as results:
                for done, result in enumerate(results, 1):
                    run.progress("Searching", done, len(queries))
                    file = by_path[result.query]
                    if result.error:
                        run.problems.append(Problem(file.name, str(result.error)))
                        continue
                    others = (m for m in result.matches if digests[m.original] != file.digest)
                    yield file, {digests[m.original]: match_to_json(m) for m in others}
    except CatalogueError as error:
        if run.pool.distant:  # The fault may as well be the cluster's or the server's.
            raise
        shutil.rmtree(folder, ignore_errors=True)
        raise CatalogueError(
            f"The cache in {run.cache.folder} is damaged or cannot be written; "
            "run again, or name another with --cache."
        ) from error


def _relative(run: Run, query: File, original: File, match: Found) -> Relative:
    files = {"query": query, "original": original}
    cover = match["coverage"] or dict.fromkeys(files, 1.0)
    whole = min(cover.values()) >= _WHOLE

    def holds(side: str) -> tuple[object, ...]:
        file = files[side]
        size = file.reference, prod(file.profile.size), -file.modified_ns, file.path
        return file.profile.kind == "video", 0 if whole else -cover[side], size

    inner, outer = sorted(files, key=holds)
    holder, other = files[outer], files[inner]
    words = [] if whole else [_extent(holder, other, match, outer, cover[outer], cover[inner])]
    verdict = recall(run.cache, holder, other)
    if verdict and verdict.difference and (verdict.difference != "content" or not words):
        words.append(_DIFFERENCES[verdict.difference])
    elif match["relation"] == "altered":
        words.append("with a part covered or changed" if match["changes"] else "recoloured")
    words = words or ["slightly cut" if match["relation"] == "part" else "nearly the same"]
    relation = "part" if match["relation"] == "part" else "altered"
    return Relative(holder, other, relation, ", ".join(words + ["mirrored"] * match["mirrored"]))  # type: ignore[arg-type]


def _extent(holder: File, other: File, match: Found, side: str, outer: float, inner: float) -> str:
    """What `other` has of `holder`, which is the match's `side`. The shares are of each."""
    if holder.profile.kind == "image":
        return f"{'a crop' if inner >= _WHOLE else 'overlaps'}: {outer:.0%} of it"
    spans = [segment[side] for segment in match["segments"]]
    times = ", ".join("–".join(dict.fromkeys(f"{t:.1f}" for t in span)) for span in spans[:3])
    times += " s" + " and more" * (len(spans) > 3)
    if other.profile.kind == "image":
        return f"a frame: at {times}"
    return f"{'an excerpt' if inner >= _WHOLE else 'shares a stretch'}: {times} of it"
