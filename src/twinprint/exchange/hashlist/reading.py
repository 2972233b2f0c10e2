"""Reading a hash list: which form it has, and a name of its own for each entry."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path

from twinprint.errors import FormatError, LimitError
from twinprint.exchange.hashlist import json_forms, tables
from twinprint.exchange.hashlist.entries import ListedHash, located
from twinprint.media.files import describe_failure

MAX_BYTES = 1024**3
"""Ours: some ten million named hashes."""

_NOT_UTF8 = re.compile(r"[\udc80-\udcff]")
_JSON_START = re.compile(r"\s*(?:\{\s*(?:[\"}]|$)|\[\s*(?:[\"{\[\]]|$))")


def read_hash_list(path: str | os.PathLike[str]) -> Iterator[ListedHash]:
    """Each entry once, under a name that no other in the list has.

    Raises `FormatError`, which names the file and the line, possibly after some entries.
    """
    path = Path(path)
    try:
        # Bytes that are not UTF-8 are refused below, where their line is known.
        with path.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
            if os.fstat(file.fileno()).st_size > MAX_BYTES:
                raise LimitError(
                    f"{path}: The hash list is larger than the limit of 1 GiB; split it."
                )
            yield from _named_apart(_read(_checked(file)), str(path.absolute()))
    except OSError as error:
        raise FormatError(f"{path}: {describe_failure(error)}") from error
    except FormatError as error:
        raise FormatError(f"{path}: {error}.") from error


def _checked(lines: Iterable[str]) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if _NOT_UTF8.search(line):
            raise FormatError(f"line {number}: this is not UTF-8; save the list as UTF-8")
        if "\0" in line:
            raise FormatError(f"line {number}: text holds no NUL byte; save the list as UTF-8")
        yield line.removeprefix("\ufeff")  # Lists that were joined have one each.


def _read(lines: Iterator[str]) -> Iterator[ListedHash]:
    blank, first = 0, ""
    for first in lines:
        if first.strip():
            break
        blank += 1
    lines = chain(repeat("\n", blank), [first], lines)
    if not _JSON_START.match(first):
        yield from tables.read_lines(lines)
    elif _is_whole(first):
        for number, line in enumerate(lines, 1):
            if line.strip():
                with located(f"line {number}"):
                    yield from json_forms.read_value(json_forms.load(line.rstrip()))
    else:
        yield from json_forms.read_value(json_forms.load("".join(lines)))


def _is_whole(line: str) -> bool:
    """Whether the first line is a JSON value in itself, as in JSON Lines."""
    try:
        json_forms.load(line)
    except FormatError:
        return False
    return True


def _named_apart(listed: Iterable[ListedHash], default: str) -> Iterator[ListedHash]:
    """A repeat is dropped. Other content under a name that is taken gets a qualified one."""
    taken: dict[str, bytes | None] = {}
    for entry in listed:
        if not entry.name:
            entry = replace(entry, name=default)
        while taken.get(entry.name, entry.fingerprint) != entry.fingerprint:
            entry = replace(entry, name=entry.qualified_name)
        if entry.name not in taken:
            taken[entry.name] = entry.fingerprint
            yield entry
    if not taken:
        raise FormatError("there are no hashes in it")
