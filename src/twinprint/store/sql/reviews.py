"""The review page's verdicts, which lie among the server's other records."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress

from twinprint.errors import CatalogueError
from twinprint.store.records import REVIEWED, Review
from twinprint.store.sql.database import Connection

FORMAT = 1
"""Of the server's state, which an import creates if no server has.

Every later release must read what this one writes.
"""
INDEXES = (
    "CREATE INDEX IF NOT EXISTS records_in_order ON records (collection, serial)",
    "CREATE INDEX IF NOT EXISTS records_by_status ON records (collection, status, serial)",
)

_JUDGED = """
    SELECT serial, key, json FROM records WHERE collection = ? AND serial > ?
    AND (status IS NULL OR status = 'decided' OR json LIKE ?) ORDER BY serial LIMIT 200
"""


def require_format(version: int) -> None:
    if version > FORMAT:
        raise CatalogueError(f"The server's state has format {version}; upgrade twinprint.")


def read(connection: Connection) -> Iterator[Review]:
    """A record that is damaged holds no verdict. It is `check` that reports it."""
    for collection in REVIEWED:
        after = 0
        while page := connection.execute(_JUDGED, (collection, after, '%"verdict": "%')).fetchall():
            after = page[-1][0]
            for _, key, text in page:
                with suppress(ValueError, TypeError):
                    yield Review(collection, key, json.loads(text))


def write(connection: Connection, reviews: Iterable[Review]) -> None:
    """What has been recorded here stands."""
    connection.executemany(
        """INSERT INTO records (collection, key, status, json) VALUES (?, ?, ?, ?)
           ON CONFLICT DO NOTHING""",
        ((r.collection, r.key, r.record.get("status"), json.dumps(r.record)) for r in reviews),
    )
