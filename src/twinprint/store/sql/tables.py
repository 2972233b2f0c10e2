"""Blinded tables and their secrets, which no export holds.

Their SQL tables are made with the first of them, so a catalogue's format does not depend on them.
"""

import json
from dataclasses import asdict

from twinprint.store.records import Publication
from twinprint.store.sql import events
from twinprint.store.sql.database import Connection, UnreadableRow

NAME = "publications"

_SCHEMA = (
    f"CREATE TABLE {NAME} (id text PRIMARY KEY, json text NOT NULL, secret blob NOT NULL)",
    """CREATE TABLE publication_parts (
        id text NOT NULL, part integer NOT NULL, data blob NOT NULL, PRIMARY KEY (id, part)
    )""",
)
_PART = 1 << 20


def create(connection: Connection) -> None:
    for statement in _SCHEMA:
        connection.execute(statement)


def put(connection: Connection, publication: Publication, secret: bytes, data: bytes) -> None:
    id_, facts = publication.identifier, json.dumps(asdict(publication))
    connection.execute(f"INSERT INTO {NAME} VALUES (?, ?, ?)", (id_, facts, secret))
    parts = ((id_, n, data[at : at + _PART]) for n, at in enumerate(range(0, len(data), _PART)))
    connection.executemany("INSERT INTO publication_parts VALUES (?, ?, ?)", parts)
    events.record(connection, "publish", None, table=id_, collections=publication.collections)


def drop(connection: Connection, identifier: str) -> None:
    connection.execute("DELETE FROM publication_parts WHERE id = ?", (identifier,))
    if connection.execute(f"DELETE FROM {NAME} WHERE id = ?", (identifier,)).rowcount:
        events.record(connection, "retire", None, table=identifier)


def secret(connection: Connection, identifier: str) -> bytes | None:
    row = connection.execute(f"SELECT secret FROM {NAME} WHERE id = ?", (identifier,)).fetchone()
    return row and row[0]


def part(connection: Connection, identifier: str, n: int) -> bytes | None:
    query = "SELECT data FROM publication_parts WHERE id = ? AND part = ?"
    row = connection.execute(query, (identifier, n)).fetchone()
    return row and row[0]


def every(connection: Connection) -> list[Publication]:
    try:
        rows = connection.execute(f"SELECT json FROM {NAME}").fetchall()
        return sorted((Publication(**json.loads(text)) for (text,) in rows), key=lambda p: -p.made)
    except (ValueError, TypeError) as error:
        raise UnreadableRow("the description of a table is unreadable") from error
