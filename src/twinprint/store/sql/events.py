"""The record of changes, which grows inside the transaction that makes each."""

import json
import secrets
import time
from typing import Any

from twinprint.records import DEFAULT_COLLECTION
from twinprint.store import actors
from twinprint.store.records import Event
from twinprint.store.sql.database import Connection, UnreadableRow

COLUMNS = "id, time, json"


def record(connection: Connection, action: str, collection: str | None, **details: Any) -> None:
    event = Event(secrets.token_hex(16), time.time(), actors.actor(), action, collection, details)
    append(connection, event)


def note(connection: Connection, action: str, collection: str | None, **details: Any) -> None:
    """`record`, for a change to single originals."""
    if actors.named_actor() or collection not in (None, DEFAULT_COLLECTION):
        record(connection, action, collection, **details)


def append(connection: Connection, event: Event) -> None:
    rest = json.dumps([event.actor, event.action, event.collection, event.details])
    statement = f"INSERT INTO events ({COLUMNS}) VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
    connection.execute(statement, (event.id, event.time, rest))


def to_event(row: tuple[Any, ...]) -> Event:
    try:
        return Event(row[0], row[1], *json.loads(row[2]))
    except (ValueError, TypeError) as error:
        raise UnreadableRow("a line of the record is unreadable") from error
