"""keyframe-lcs written as the paper reads, with loops and whole tables."""

import numpy as np


def frame_hash(grey):
    pixels = grey.ravel().tolist()
    ranks = {
        value: (2 * int((grey < value).sum()) + pixels.count(value)) // 32 for value in set(pixels)
    }
    sums = [0] * 64
    for at, value in enumerate(pixels):
        row, column = divmod(at, 64)
        sums[row // 8 * 8 + column // 8] += ranks[value]
    return sums


def distance(first, second):
    return sum(abs(a - b) for a, b in zip(first, second, strict=True)) / 4096


def is_blank(grey):
    around = np.lib.stride_tricks.sliding_window_view(grey, (3, 3)).mean(axis=(2, 3))
    return grey.std() < 4 or (grey[1:-1, 1:-1] - around).std() < 1


def keyframes(frames):
    """Each keyframe's hash, and 1 plus the frames dropped after it."""
    kept = []
    for hashed in (frame_hash(grey) for grey in frames if not is_blank(grey)):
        if kept and distance(hashed, kept[-1][0]) <= 8:
            kept[-1][1] += 1
        else:
            kept.append([hashed, 1])
    return kept


def _longest(query, original, gain):
    table = {}
    for i, (ours, span) in enumerate(query):
        for j, (theirs, other) in enumerate(original):
            if abs(span - other) <= 3 and distance(ours, theirs) <= 12:
                table[i, j] = table.get((i - 1, j - 1), 0) + gain(span, other)
    return max(table.values()) / 10 if table else None


def paper_score(query, original):
    """In seconds; None where no frames match."""
    return _longest(query, original, lambda span, other: (span - 1 + other - 1) / 2)


def expanded_score(query, original):
    sides = (
        [(hashed, 1) for hashed, span in side for _ in range(span)] for side in (query, original)
    )
    return _longest(*sides, lambda *_: 1)
