"""Put a data set to a method. Each fingerprint and answer is cached, with its own CPU time."""

import base64
import time
from contextlib import closing
from dataclasses import asdict
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from twinprint.errors import TooLittleDetail, TwinprintError
from twinprint.evaluation.cache import Cache, load_answer
from twinprint.evaluation.digests import code_digest, digest
from twinprint.evaluation.peers import PEERS
from twinprint.evaluation.records import Answer, DataSet, Recipe, Registration, Run
from twinprint.evaluation.shelf import Shelf
from twinprint.evaluation.workshop import Workshop
from twinprint.media import Media, open_any
from twinprint.methods import get_method
from twinprint.methods.base import Method
from twinprint.workers import report


@cache
def method_or_peer(name: str) -> Method[Any]:
    return PEERS[name]() if name in PEERS else get_method(name)


def run_method(name: str, data: DataSet, workshop: Workshop) -> Run:
    """Register the originals with a method or peer, and ask it each query of a kind it takes."""
    method = method_or_peer(name)
    code = code_digest(type(method).__module__), code_digest(__name__)
    keys = {
        original: digest("fingerprint", method.name, code, path)
        for original, path in data.originals.items()
    }
    registration, registered = _register(name, data, keys, workshop)
    shelf = digest("shelf", registered)
    workshop.cache.put(shelf, registered)

    queries = [query for query in data.queries if query.kind in method.kinds]
    asked = {query.name: digest("answer", name, shelf, code, query.source) for query in queries}
    sources = {asked[query.name]: query.source for query in queries}
    search = partial(_answer, name, workshop.cache.path, shelf)
    results = list(workshop.each(f"Searching with {name}", search, sources))
    if errors := [error for _, error in results if isinstance(error, TwinprintError)]:
        workshop.fail(f"{name} failed on {len(errors):,} of the queries. The first: {errors[0]}")
    answers = {
        key: Answer((), 0.0, str(plain))
        if isinstance(plain, TwinprintError)
        else load_answer(plain)
        for key, (_, plain) in zip(sources, results, strict=True)
    }
    return Run(name, method.threshold, registration, {q: answers[key] for q, key in asked.items()})


def open_query(source: Path | Recipe) -> Media:
    made = source if isinstance(source, Path) else source()
    return made if isinstance(made, Media) else open_any(made, progress=report)


def _register(
    name: str, data: DataSet, keys: dict[str, str], workshop: Workshop
) -> tuple[Registration, list[tuple[str, str]]]:
    """Also gives the name and cache key of each original that has a fingerprint."""
    paths = {key: data.originals[original] for original, key in keys.items()}
    results = workshop.each(f"Registering with {name}", partial(_fingerprint, name), paths)
    costs, reasons = {}, {}
    for key, (_, result) in zip(paths, results, strict=True):
        if isinstance(result, TwinprintError):
            reasons[key] = str(result)
            workshop.fail(f"{name} failed on {paths[key]}: {result}")
        elif "blank" in result:
            reasons[key] = result["blank"]
        elif result:
            costs[key] = result["seconds"], result["size"]
    registered = [(original, key) for original, key in keys.items() if key in costs]
    registration = Registration(
        count=len(registered),
        seconds=sum(costs[key][0] for _, key in registered),
        stored_bytes=sum(costs[key][1] for _, key in registered),
        errors={original: reasons[key] for original, key in keys.items() if key in reasons},
    )
    return registration, registered


def _fingerprint(name: str, path: Path) -> dict[str, Any]:
    """Empty for a kind of media that the method does not take."""
    method, began = method_or_peer(name), time.process_time()
    with open_any(path, progress=report) as media:
        if media.kind not in method.kinds:
            return {}
        try:
            fingerprint = method.fingerprint(media)
        except TooLittleDetail as error:
            return {"blank": str(error)}
    return {
        "size": len(fingerprint) + method.keys(fingerprint).nbytes,
        "seconds": time.process_time() - began,
        "fingerprint": base64.b64encode(fingerprint).decode(),
    }


@lru_cache(maxsize=1)
def _load_shelf(name: str, cache_path: Path, shelf: str) -> Shelf[str]:
    with closing(Cache(cache_path)) as stored:
        originals = {
            original: base64.b64decode(stored.get(key)["fingerprint"])
            for original, key in stored.get(shelf)
        }
    return Shelf(method_or_peer(name), originals)


def _answer(name: str, cache_path: Path, key: str, source: Path | Recipe) -> dict[str, Any]:
    shelf, error = _load_shelf(name, cache_path, key), None
    with open_query(source) as query:
        began = time.process_time()
        try:
            findings = shelf.search(query)
        except TooLittleDetail as blank:
            findings, error = {}, str(blank)
        seconds = time.process_time() - began
    matches = [
        {**asdict(finding), "original": original, "method": name}
        for original, finding in sorted(findings.items(), key=lambda pair: -pair[1].score)
    ]
    return {"matches": matches, "seconds": seconds, "error": error}
