"""A catalogue of a few fingerprints, in memory."""

import numpy as np

from twinprint.methods import get_method


class Shelf:
    """An original's id is its place in the list. A removed one keeps its keys in the index."""

    def __init__(self, name, fingerprints):
        self.method, self.fingerprints = get_method(name), fingerprints
        self.index = self.method.new_index()
        for id_, keys in enumerate(map(self.method.keys, fingerprints)):
            self.index.add(np.full(len(keys), id_), keys)

    def search(self, query, removed=()):
        live = {id_: data for id_, data in enumerate(self.fingerprints) if id_ not in removed}
        return self.method.search(query, self.index, live.get)


def search(name, fingerprints, query, removed=()):
    return Shelf(name, fingerprints).search(query, removed)


def matched(findings):
    return sorted(id_ for id_, finding in findings.items() if finding.score >= 0.5)
