"""Collections and their settings, inside the caller's transaction."""

from dataclasses import replace
from typing import Any

from twinprint.errors import UsageError
from twinprint.records import DEFAULT_COLLECTION
from twinprint.store.keys import key_range
from twinprint.store.records import Collection
from twinprint.store.sql import events
from twinprint.store.sql.database import Connection, UnreadableRow
from twinprint.store.sql.rows import IN_RANGE, decode, encode


def stored(connection: Connection) -> list[Collection]:
    """The default one has a row only once it has been configured."""
    found = connection.execute("SELECT name, enabled, threshold, allow FROM collections").fetchall()
    try:
        held = [Collection(decode(name), bool(enabled), *rest) for name, enabled, *rest in found]
    except (ValueError, TypeError, UsageError) as error:
        raise UnreadableRow("a collection's record is unreadable") from error
    return sorted(held, key=lambda each: key_range(each.name))


def every(connection: Connection) -> list[Collection]:
    held = stored(connection)
    has_default = held and held[0].name == DEFAULT_COLLECTION
    return held if has_default else [Collection(DEFAULT_COLLECTION), *held]


def insert(connection: Connection, new: Collection) -> None:
    """One that is there already keeps its settings."""
    values = encode(new.name), new.enabled, new.threshold, new.allow
    connection.execute("INSERT INTO collections VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", values)


def ensure(connection: Connection, name: str) -> None:
    if name != DEFAULT_COLLECTION:
        insert(connection, Collection(name))


def configure(connection: Connection, name: str, settings: dict[str, Any]) -> Collection:
    old = next((each for each in every(connection) if each.name == name), None)
    new = replace(old or Collection(name), **settings)
    if new != old:
        _delete(connection, name)
        insert(connection, new)
        events.record(connection, "configure", name, **settings)
    return new


def count(connection: Connection, name: str) -> int:
    query = f"SELECT count(*) FROM originals WHERE {IN_RANGE}"
    return connection.execute(query, key_range(name)).fetchone()[0]


def remove(connection: Connection, name: str) -> int:
    statement = f"DELETE FROM originals WHERE {IN_RANGE}"
    removed = connection.execute(statement, key_range(name)).rowcount
    _delete(connection, name)
    events.record(connection, "remove-collection", name, originals=removed)
    return removed


def _delete(connection: Connection, name: str) -> None:
    connection.execute("DELETE FROM collections WHERE name = ?", (encode(name),))
