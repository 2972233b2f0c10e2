"""Which original each key stands for, inside the caller's transaction.

An original's row holds its key and first place, and the table `places` any further ones. No key
stands in both.
"""

import re
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from twinprint.store.keys import key_of, key_range
from twinprint.store.records import Original, Place
from twinprint.store.sql import rows
from twinprint.store.sql.database import Connection
from twinprint.store.sql.rows import PLACE, encode

BY_ANY_NAME = """id = coalesce((SELECT id FROM originals WHERE name = ?),
                               (SELECT original FROM places WHERE name = ?))"""

_EARLIER = re.compile(r".* \(earlier [0-9a-f]{8}(?:-\d+)?\)", re.DOTALL)


class Row(NamedTuple):
    id: int
    original: Original


def select(connection: Connection, condition: str, *values: Any) -> list[Row]:
    query = f"SELECT id, {rows.SELECTED} FROM originals WHERE {condition}"
    found = connection.execute(query, values).fetchall()
    return [Row(row[0], rows.to_original(row[1:])) for row in found]


def holder(connection: Connection, key: str) -> Row | None:
    return next(iter(select(connection, BY_ANY_NAME, encode(key), encode(key))), None)


def with_digest(
    connection: Connection, digest: str, collection: str | None, limit: int | None = None
) -> list[Row]:
    """Earliest first."""
    # As an expression, the name cannot tempt a planner away from the index of digests.
    narrowed = "AND substr(name, 1) >= ? AND substr(name, 1) < ?" if collection else ""
    values = bytes.fromhex(digest), *(key_range(collection) if collection else ())
    return select(connection, f"digest = ? {narrowed} ORDER BY id LIMIT ?", *values, limit or 2**62)


def earlier_name(name: str, mark: str, attempt: int = 1) -> str:
    """For content that has lost `name`. Its `mark`, in hex, is the same in every catalogue."""
    return f"{name} (earlier {mark[:8]}{f'-{attempt}' * (attempt > 1)})"


def is_earlier(name: str) -> bool:
    return _EARLIER.fullmatch(name) is not None


def attach(connection: Connection, row: Row, place: Place) -> None:
    """Record a further place, or bring it up to date."""
    detach(connection, place.key)
    values = row.id, *rows.from_place(place)
    connection.execute(
        f"INSERT INTO places (original, {PLACE}) VALUES ({rows.marks(values)})", values
    )


def detach(connection: Connection, key: str) -> None:
    connection.execute("DELETE FROM places WHERE name = ?", (encode(key),))


def move(connection: Connection, row: Row, place: Place) -> None:
    """Give an original another name and first place."""
    detach(connection, place.key)
    values = rows.from_place(place)
    connection.execute(
        f"UPDATE originals SET ({PLACE}) = ({rows.marks(values)}) WHERE id = ?", (*values, row.id)
    )


def promote(connection: Connection, row: Row) -> str | None:
    """Move an original to one of its further places, and give that name. None if it has none."""
    query = f"SELECT {PLACE} FROM places WHERE original = ? ORDER BY name LIMIT 1"
    for found in connection.execute(query, (row.id,)).fetchall():
        move(connection, row, place := rows.to_place(found))
        return place.name
    return None


def vacate(connection: Connection, row: Row, new: Place, mark: str) -> str:
    """Free the name that `new` is to have, and give the one that its original goes by now."""
    old = row.original
    if old.name != new.name:
        detach(connection, new.key)
        return old.name
    if name := promote(connection, row):
        return name
    names = (earlier_name(old.name, mark, attempt) for attempt in count(1))
    name = next(name for name in names if not holder(connection, key_of(old.collection, name)))
    overwritten = old.is_located or old.path == new.path
    bare = Place(name=name, collection=old.collection)
    move(connection, row, bare if overwritten else replace(old, name=name))
    return name
