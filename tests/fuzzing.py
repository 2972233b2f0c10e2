"""Seeded mutations of valid input. TWINPRINT_FUZZ multiplies the number of rounds."""

import copy
import os
import random
import re

from twinprint.errors import TwinprintError

SCALE = int(os.environ.get("TWINPRINT_FUZZ", "1"))
ODD_TEXT = [
    "", " ", "0", "-1", "1e999", "1e99", "nan", "inf", "9" * 5000, "1,5", "٣", "²", "\0", "a\nb",
    "..", "/", "~nobody-at-all", "x" * 5000, "=1", '"', "[", "{", "#", "%s", "\udcff", "é🐈",
]  # fmt: skip
ODD_VALUES = [
    None, True, 0, -1, 1, 2**31, 2**63 - 1, 2**64, 1.5, 1e308, float("nan"), float("inf"),
    [], [[]], [None], [0, 0], [2**62, 1], {}, {"a": {}}, "\ud800", *ODD_TEXT,
]  # fmt: skip


def mutations(data, rounds, fields=(0,)):
    """Most fall just after the offsets in `fields`, where the lengths and counts are."""
    rng = random.Random(len(data))
    for _ in range(rounds * SCALE):
        changed = bytearray(data)
        for _ in range(rng.choice([1, 1, 2, 4])):
            near = rng.choice(fields) + rng.randrange(rng.choice([4, 32]))
            at = near if rng.random() < 0.8 else rng.randrange(len(data))
            size = rng.choice([1, 1, 2, 4, 8])
            filling = rng.choice([rng.randbytes(size), bytes(size), b"\xff" * size, b"\1"])
            changed[at : at + rng.choice([len(filling)] * 6 + [0, 9, len(data)])] = filling
        if changed != data:
            yield bytes(changed)


def text_mutations(text, rounds):
    """Words and marks are swapped, dropped, doubled or replaced."""
    rng, tokens = random.Random(len(text)), re.findall(r"[\w.]+|\W", text)
    for _ in range(rounds * SCALE):
        changed = tokens.copy()
        for _ in range(rng.choice([1, 1, 2, 4])):
            at = rng.randrange(len(tokens))
            others = "", 2 * tokens[at], rng.choice(tokens), rng.choice(ODD_TEXT)
            changed[at] = rng.choice(others)
        yield "".join(changed).encode(errors="surrogateescape")


def value_mutations(value, rounds):
    """One field of a JSON value, at any depth, is dropped or replaced."""
    rng = random.Random(len(str(value)) // 1000)
    for _ in range(rounds * SCALE):
        changed = copy.deepcopy(value)
        holder, key = rng.choice(list(_fields(changed)))
        if rng.random() < 0.1:
            del holder[key]
        else:
            holder[key] = rng.choice(ODD_VALUES)
        yield changed


def _fields(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _fields(value[key])


def causes(parse, inputs):
    """The distinct refusals. Any other exception fails the test."""
    seen = set()
    for data in inputs:
        try:
            parse(data)
        except TwinprintError as error:
            seen.add(re.sub(r"\d+", "", str(error)))
    return seen
