"""The database's layout. Every later release must open what this one writes."""

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"TwPr")

ADDED_TABLES = (
    """-- Where else an original's bytes are.
    CREATE TABLE places (
        name BLOB PRIMARY KEY,
        original INTEGER NOT NULL REFERENCES originals (id) ON DELETE CASCADE,
        path BLOB,
        file_size INTEGER,
        modified_ns INTEGER,
        changed_ns INTEGER,
        inode INTEGER
    ) WITHOUT ROWID""",
    "CREATE INDEX places_by_original ON places (original, name)",
    """-- Which one an original is in is part of its key, in the column `name`.
    CREATE TABLE collections (
        name BLOB PRIMARY KEY,
        enabled INTEGER NOT NULL,
        threshold REAL,
        allow TEXT
    ) WITHOUT ROWID""",
    """-- The JSON lists the actor, the action, the collection and the details.
    CREATE TABLE events (
        serial INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        time REAL NOT NULL,
        json TEXT NOT NULL
    )""",
    *(
        f"""CREATE TRIGGER no_{change.lower()} BEFORE {change} ON events BEGIN
            SELECT raise(ABORT, 'the record is append-only');
        END"""
        for change in ("UPDATE", "DELETE")
    ),
)
"""Format 1 lacks these, and differs in nothing else."""

# Names, paths and labels are BLOBs of UTF-8 in which lone surrogates are allowed, because that is
# how Python holds the bytes of a file name that are not UTF-8. See also `store.keys`.
SCHEMA = f"""
-- A fingerprint of 6 kB wastes up to 2 kB in pages of the default size, and 0.4 kB in these.
PRAGMA page_size = 1024;
PRAGMA auto_vacuum = FULL;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};

CREATE TABLE originals (
    id INTEGER PRIMARY KEY,
    name BLOB NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    added REAL NOT NULL,
    path BLOB,
    file_size INTEGER,
    modified_ns INTEGER,
    changed_ns INTEGER,
    inode INTEGER,
    digest BLOB,
    width INTEGER,
    height INTEGER,
    duration REAL,
    label BLOB,
    warnings TEXT NOT NULL,
    partial INTEGER NOT NULL
);
CREATE INDEX originals_by_digest ON originals (digest, inode) WHERE digest IS NOT NULL;
{";".join(ADDED_TABLES)};

CREATE TABLE fingerprints (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    id INTEGER NOT NULL UNIQUE,
    method TEXT NOT NULL,
    version INTEGER NOT NULL,
    data BLOB NOT NULL
);
CREATE INDEX fingerprints_by_method ON fingerprints (method, serial, id);

-- Which original has which fingerprint. NULL: it has too little detail for the method.
CREATE TABLE links (
    original INTEGER NOT NULL REFERENCES originals (id) ON DELETE CASCADE,
    method TEXT NOT NULL,
    version INTEGER NOT NULL,
    fingerprint INTEGER REFERENCES fingerprints (id),
    PRIMARY KEY (original, method)
) WITHOUT ROWID;
CREATE INDEX links_by_fingerprint ON links (fingerprint);

-- Running totals, which the triggers keep.
CREATE TABLE methods (
    method TEXT NOT NULL,
    version INTEGER NOT NULL,
    originals INTEGER NOT NULL,
    removals INTEGER NOT NULL,
    PRIMARY KEY (method, version)
) WITHOUT ROWID;

CREATE TABLE not_copies (
    first BLOB NOT NULL,
    second BLOB NOT NULL,
    added REAL NOT NULL,
    PRIMARY KEY (first, second)
) WITHOUT ROWID;
CREATE INDEX not_copies_by_second ON not_copies (second);

CREATE TRIGGER linked AFTER INSERT ON links BEGIN
    INSERT INTO methods VALUES (new.method, new.version, 1, 0)
    ON CONFLICT (method, version) DO UPDATE SET originals = originals + 1;
END;

CREATE TRIGGER unlinked AFTER DELETE ON links BEGIN
    UPDATE methods SET originals = originals - 1
    WHERE method = old.method AND version = old.version;
    DELETE FROM fingerprints WHERE id = old.fingerprint
    AND NOT EXISTS (SELECT 1 FROM links WHERE fingerprint = old.fingerprint);
END;

CREATE TRIGGER erased AFTER DELETE ON fingerprints BEGIN
    UPDATE methods SET removals = removals + 1 WHERE method = old.method AND version = old.version;
END;
"""
