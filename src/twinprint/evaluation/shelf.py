"""A catalogue in memory, which needs no store and no worker."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Generic, TypeVar

import numpy as np

from twinprint.media import Media
from twinprint.methods.base import Method
from twinprint.records import Finding
from twinprint.workers import alive

Name = TypeVar("Name")


class Shelf(Generic[Name]):
    """As in a real catalogue, equal fingerprints share an id."""

    def __init__(self, method: Method[Any], originals: Mapping[Name, bytes]) -> None:
        self._method, self._index = method, method.new_index()
        self._fingerprints: dict[int, bytes] = {}
        self._names: dict[int, list[Name]] = defaultdict(list)
        for name, fingerprint in originals.items():
            id_ = int.from_bytes(hashlib.sha256(fingerprint).digest()[:8]) >> 1
            self._fingerprints[id_] = fingerprint
            self._names[id_].append(name)
        keys = []
        for fingerprint in self._fingerprints.values():
            keys.append(method.keys(fingerprint))
            alive()
        if keys:
            ids = np.repeat(np.array(list(self._fingerprints), np.int64), list(map(len, keys)))
            self._index.add(ids, np.concatenate(keys))

    def search(self, query: Media) -> dict[Name, Finding]:
        """Every candidate, whatever its score."""
        findings = self._method.search(query, self._index, self._fingerprints.get)
        return {name: finding for id_, finding in findings.items() for name in self._names[id_]}
