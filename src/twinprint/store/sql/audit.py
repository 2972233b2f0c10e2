"""Reading the whole database for faults."""

from typing import Any

from twinprint.store.base import damage_report
from twinprint.store.keys import split_key
from twinprint.store.records import Fingerprint
from twinprint.store.sql import collections, events, rows
from twinprint.store.sql.database import Connection, Database, every_row

_INCONSISTENCIES = {
    "a fingerprint or original that others refer to is missing": """
        SELECT 1 FROM links
        WHERE NOT EXISTS (SELECT 1 FROM originals WHERE id = original)
        OR fingerprint IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM fingerprints WHERE id = fingerprint)""",
    "a path belongs to no original, or to two": """
        SELECT 1 FROM places
        WHERE NOT EXISTS (SELECT 1 FROM originals WHERE id = original)
        OR EXISTS (SELECT 1 FROM originals WHERE name = places.name)""",
    "an original has no fingerprint": """
        SELECT id FROM originals EXCEPT SELECT original FROM links""",
    "a fingerprint belongs to no original": """
        SELECT id, method, version FROM fingerprints
        EXCEPT SELECT fingerprint, method, version FROM links""",
    "the methods' totals are wrong": """
        SELECT method FROM (
            SELECT method, version, originals AS total FROM methods
            UNION ALL SELECT method, version, -count(*) FROM links GROUP BY 1, 2
        ) AS totals GROUP BY method, version HAVING sum(total) != 0""",
}


def problems(database: Database[Any]) -> list[str]:
    with database.snapshot() as connection:
        faults = database.faults(connection) or [
            fault
            for fault, query in _INCONSISTENCIES.items()
            if connection.execute(f"{query} LIMIT 1").fetchone()
        ]
        if faults:
            return [f"The database is damaged: {' '.join(fault.split())}." for fault in faults]
        for row in every_row(connection, "originals", "id", rows.SELECTED, page=1000):
            rows.to_original(row)
        for row in every_row(connection, "places", "name", rows.PLACE, page=1000):
            rows.to_place(row)
        for row in every_row(connection, "events", "serial", events.COLUMNS, page=100):
            events.to_event(row)
        collections.stored(connection)
        return _damaged_fingerprints(connection)


def _damaged_fingerprints(connection: Connection) -> list[str]:
    found = []
    everything = every_row(connection, "fingerprints", "serial", f"id, {rows.FINGERPRINT}", page=16)
    owners = "SELECT name FROM originals JOIN links ON original = id WHERE fingerprint = ?"
    for stored_id, method, version, data in everything:
        if Fingerprint(method, version, data).id != stored_id:
            keys = connection.execute(owners, (stored_id,))
            found += [damage_report(split_key(rows.decode(key))[1], method) for (key,) in keys]
    return found
