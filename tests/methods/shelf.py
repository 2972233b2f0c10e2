"""A catalogue of a few fingerprints, in memory."""

import numpy as np

from twinprint.methods import get_method


def search(name, fingerprints, query, removed=()):
    """Findings by the place of the fingerprint in the list."""
    method = get_method(name)
    index = method.new_index()
    for id_, keys in enumerate(map(method.keys, fingerprints)):
        index.add(np.full(len(keys), id_), keys)
    return method.search(query, index, lambda id_: None if id_ in removed else fingerprints[id_])


def matched(findings):
    return sorted(id_ for id_, finding in findings.items() if finding.score >= 0.5)
