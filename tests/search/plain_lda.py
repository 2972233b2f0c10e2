"""PCA and LDA as a textbook has them: scatter matrices and a generalised eigenproblem."""

import numpy as np
from scipy.linalg import eigh

from twinprint.search.lda import KEPT_VARIANCE, LEAST_DEVIATION, RIDGE


def plain_class_distances(classes, query):
    samples = np.vstack(classes).astype(float)
    centre, deviation = samples.mean(axis=0), np.maximum(samples.std(axis=0), LEAST_DEVIATION)
    variances, axes = eigh(np.cov((samples - centre) / deviation, rowvar=False))
    kept = 1
    while variances[-kept:].sum() < KEPT_VARIANCE * variances.sum():
        kept += 1

    def reduce(vectors):
        return (vectors - centre) / deviation @ axes[:, -kept:]

    within, between, means = RIDGE * np.eye(kept), np.zeros((kept, kept)), []
    for members in map(reduce, classes):
        means.append(members.mean(axis=0))
        between += np.outer(means[-1], means[-1])
        for offset in members - means[-1]:
            within += np.outer(offset, offset) / len(samples)
    _, discriminants = eigh(between, within)
    if len(classes) > 1:
        discriminants = discriminants[:, 1 - len(classes) :]
    return [np.sqrt(np.mean(((reduce(query) - mean) @ discriminants) ** 2)) for mean in means]
