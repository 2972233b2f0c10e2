"""Putting entries into the tables, inside the caller's transaction."""

from dataclasses import replace as updated
from typing import Any

from twinprint.errors import CatalogueError, UsageError
from twinprint.store.records import Change, Fingerprint, NotCopy, Registration
from twinprint.store.sql import rows
from twinprint.store.sql.database import Connection, Database
from twinprint.store.sql.rows import COLUMNS, FINGERPRINT, encode


def register(
    database: Database[Any], connection: Connection, registration: Registration, *, replace: bool
) -> Change:
    new, fingerprints = registration.original, registration.fingerprints
    row = connection.execute(
        f"SELECT id, {COLUMNS} FROM originals WHERE name = ?", (encode(new.name),)
    ).fetchone()
    if row is None:
        values = rows.from_original(new)
        connection.execute(f"INSERT INTO originals ({COLUMNS}) VALUES ({_marks(values)})", values)
        for fingerprint in fingerprints:
            _link(database, connection, new.name, fingerprint)
        return "added"

    original_id, old = row[0], rows.to_original(row[1:])
    query = "SELECT method, version, fingerprint FROM links WHERE original = ?"
    held = set(connection.execute(query, (original_id,)))
    offered = {(f.method, f.version, f.id) for f in fingerprints}
    if new.digest and old.digest:
        same_content = new.digest == old.digest
    else:  # A hash list gives no digest, but an equal fingerprint is as good.
        shared = any(fingerprint_id for _, _, fingerprint_id in held & offered)
        same_content = shared or (held == offered and new.digest == old.digest)

    if same_content:
        facts = old if old.digest and not new.digest else new
        warnings = tuple(dict.fromkeys(old.warnings + new.warnings))
        partial = old.partial or new.partial
        new = updated(facts, added=old.added, label=new.label, warnings=warnings, partial=partial)
    elif not replace:
        raise UsageError(
            f"The catalogue already has a different original called {new.name}; "
            "remove it first, or import with --replace."
        )
    if new.label is None:
        new = updated(new, label=old.label)
    values = rows.from_original(new)
    connection.execute(
        f"UPDATE originals SET ({COLUMNS}) = ({_marks(values)}) WHERE id = ?",
        (*values, original_id),
    )
    renewed = {fingerprint.method for fingerprint in fingerprints}
    connection.executemany(
        "DELETE FROM links WHERE original = ? AND method = ?",
        [(original_id, m) for m, _, _ in held - offered if m in renewed or not same_content],
    )
    for fingerprint in fingerprints:
        _link(database, connection, new.name, fingerprint)
    unchanged = same_content and offered <= held and new.label == old.label
    return "unchanged" if unchanged else "updated"


def _link(
    database: Database[Any], connection: Connection, name: str, fingerprint: Fingerprint
) -> None:
    method, version, data = fingerprint.method, fingerprint.version, fingerprint.data
    if data is not None:
        query = f"SELECT {FINGERPRINT} FROM fingerprints WHERE id = ?"
        row = connection.execute(query, (fingerprint.id,)).fetchone()
        if row != (method, version, data):
            if row and Fingerprint(*row).id == fingerprint.id:
                raise CatalogueError("Two different fingerprints have one id.")
            # Where there is a row it is damaged, and this mends it.
            connection.execute(database.PUT_FINGERPRINT, (fingerprint.id, method, version, data))
    connection.execute(
        """INSERT INTO links VALUES ((SELECT id FROM originals WHERE name = ?), ?, ?, ?)
           ON CONFLICT DO NOTHING""",
        (encode(name), method, version, fingerprint.id),
    )


def add_not_copy(connection: Connection, pair: NotCopy) -> None:
    connection.execute(
        "INSERT INTO not_copies VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        (*map(bytes.fromhex, pair.digests), pair.added),
    )


def _marks(values: tuple[Any, ...]) -> str:
    return ", ".join("?" * len(values))
