"""Reading the whole database for faults."""

from contextlib import closing
from sqlite3 import Connection, connect

from twinprint.store.base import damage_report
from twinprint.store.records import Fingerprint
from twinprint.store.sqlite import rows
from twinprint.store.sqlite.schema import SCHEMA

_INCONSISTENCIES = {
    "a fingerprint or original that others refer to is missing": "PRAGMA foreign_key_check",
    "an original has no fingerprint": """
        SELECT id FROM originals EXCEPT SELECT original FROM links""",
    "a fingerprint belongs to no original": """
        SELECT id, method, version FROM fingerprints
        EXCEPT SELECT fingerprint, method, version FROM links""",
    "the methods' totals are wrong": """
        SELECT method FROM (
            SELECT method, version, originals AS total FROM methods
            UNION ALL SELECT method, version, -count(*) FROM links GROUP BY 1, 2
        ) GROUP BY method, version HAVING sum(total) != 0""",
}


def problems(connection: Connection) -> list[str]:
    faults = [text for (text,) in connection.execute("PRAGMA integrity_check(10)") if text != "ok"]
    if not faults and not _layout(connection) >= _expected_layout():
        faults = ["a table, index or trigger is missing"]
    if not faults:
        faults = [
            fault
            for fault, query in _INCONSISTENCIES.items()
            if connection.execute(query).fetchone()
        ]
    if faults:
        return [f"The database is damaged: {' '.join(fault.split())}." for fault in faults]
    for row in connection.execute(f"SELECT {rows.COLUMNS} FROM originals"):
        rows.to_original(row)
    return _damaged_fingerprints(connection)


def _damaged_fingerprints(connection: Connection) -> list[str]:
    found = []
    everything = "SELECT id, method, version, CAST(data AS BLOB) FROM fingerprints"
    owners = "SELECT name FROM originals JOIN links ON original = id WHERE fingerprint = ?"
    for stored_id, method, version, data in connection.execute(everything):
        if Fingerprint(method, version, data).id != stored_id:
            names = connection.execute(owners, (stored_id,))
            found += [damage_report(rows.decode(name), method) for (name,) in names]
    return found


def _layout(connection: Connection) -> set[tuple[str, str]]:
    return set(connection.execute("SELECT type, name FROM sqlite_master"))


def _expected_layout() -> set[tuple[str, str]]:
    with closing(connect(":memory:")) as connection:
        connection.executescript(SCHEMA)
        return _layout(connection)
