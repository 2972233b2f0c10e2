"""The database's layout. Every later release must open what this one writes.

The first six tables mean what they do in `store.sqlite.schema`.
"""

from twinprint.store.sql import reviews

FORMAT = 2

_PLACES = """
CREATE TABLE places (
    name bytea PRIMARY KEY,
    original bigint NOT NULL REFERENCES originals (id) ON DELETE CASCADE,
    path bytea,
    file_size bigint,
    modified_ns bigint,
    changed_ns bigint,
    inode bigint
);
CREATE INDEX places_by_original ON places (original, name);
"""

UPGRADE = f"""{_PLACES}
-- Whoever comes first, the new table must have the owner and the rights of the others.
DO $$
DECLARE model pg_class; given record;
BEGIN
    SELECT * INTO model FROM pg_class WHERE oid = 'originals'::regclass;
    FOR given IN SELECT * FROM aclexplode(model.relacl) LOOP
        EXECUTE format('GRANT %s ON places TO %s', given.privilege_type,
            CASE given.grantee WHEN 0 THEN 'PUBLIC' ELSE given.grantee::regrole::text END);
    END LOOP;
    EXECUTE format('ALTER TABLE places OWNER TO %s', model.relowner::regrole);
END $$;
UPDATE catalogue SET format = {FORMAT}
"""
"""From format 1."""

SCHEMA = f"""
CREATE DOMAIN blob AS bytea;

CREATE TABLE originals (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name bytea NOT NULL UNIQUE,
    kind text NOT NULL,
    added double precision NOT NULL,
    path bytea,
    file_size bigint,
    modified_ns bigint,
    changed_ns bigint,
    inode bigint,
    digest bytea,
    width bigint,
    height bigint,
    duration double precision,
    label bytea,
    warnings text NOT NULL,
    partial boolean NOT NULL
);
CREATE INDEX originals_by_digest ON originals (digest, inode) WHERE digest IS NOT NULL;
{_PLACES}
-- A serial is drawn under the writers' lock, which is held until the commit. Otherwise a reader
-- could see a later one first, and never ask for the earlier.
CREATE TABLE fingerprints (
    serial bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id bigint NOT NULL UNIQUE,
    method text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    data bytea NOT NULL
);
ALTER TABLE fingerprints ALTER data SET STORAGE EXTERNAL;  -- It is compressed already.
-- With the id as a key, a plan made for a small table might read this whole index to find one.
CREATE INDEX fingerprints_by_method ON fingerprints (method, serial) INCLUDE (id);

CREATE TABLE links (
    original bigint NOT NULL REFERENCES originals (id) ON DELETE CASCADE,
    method text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    fingerprint bigint REFERENCES fingerprints (id),
    PRIMARY KEY (original, method)
);
CREATE INDEX links_by_fingerprint ON links (fingerprint);

CREATE TABLE methods (
    method text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    originals bigint NOT NULL,
    removals bigint NOT NULL,
    PRIMARY KEY (method, version)
);

CREATE TABLE not_copies (
    first bytea NOT NULL,
    second bytea NOT NULL,
    added double precision NOT NULL,
    PRIMARY KEY (first, second)
);
CREATE INDEX not_copies_by_second ON not_copies (second);

CREATE TABLE catalogue (format integer NOT NULL, identity uuid NOT NULL);
INSERT INTO catalogue VALUES ({FORMAT}, gen_random_uuid());

-- One for each recent commit, so that a writer who was cut off can learn whether it went through.
CREATE TABLE receipts (token bigint NOT NULL, made timestamptz NOT NULL DEFAULT now());
-- With no key, a database that publishes its changes would refuse to delete from it.
ALTER TABLE receipts REPLICA IDENTITY FULL;

-- Changes to the totals, which `SETTLE` moves to `methods`. Updating one row again and again
-- within a transaction would take quadratic time.
CREATE UNLOGGED TABLE tallies (LIKE methods);

CREATE FUNCTION linked() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO tallies VALUES (new.method, new.version, 1, 0);
    RETURN NULL;
END $$;
CREATE TRIGGER linked AFTER INSERT ON links FOR EACH ROW EXECUTE FUNCTION linked();

CREATE FUNCTION unlinked() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    DELETE FROM fingerprints WHERE id = old.fingerprint
    AND NOT EXISTS (SELECT 1 FROM links WHERE fingerprint = old.fingerprint);
    INSERT INTO tallies VALUES (old.method, old.version, -1, found::integer);
    RETURN NULL;
END $$;
CREATE TRIGGER unlinked AFTER DELETE ON links FOR EACH ROW EXECUTE FUNCTION unlinked();
"""

SERVER = (
    "CREATE TABLE server (format integer NOT NULL)",
    f"INSERT INTO server VALUES ({reviews.FORMAT})",
    """CREATE TABLE records (
        serial bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        collection text NOT NULL,
        key text NOT NULL,
        status text,
        json text NOT NULL,
        UNIQUE (collection, key)
    )""",
    *reviews.INDEXES,
    # A file lies in parts, from 0. Its edition tells it from others that have had its key.
    """CREATE TABLE files (
        key text NOT NULL,
        part integer NOT NULL,
        edition text NOT NULL,
        data bytea NOT NULL,
        PRIMARY KEY (key, part)
    )""",
    "ALTER TABLE files ALTER data SET STORAGE EXTERNAL",
)
"""The tables of the server's state."""

SETTLE = """
WITH taken AS (DELETE FROM tallies RETURNING *)
INSERT INTO methods SELECT method, version, sum(originals), sum(removals) FROM taken GROUP BY 1, 2
ON CONFLICT (method, version) DO UPDATE SET
    originals = methods.originals + excluded.originals,
    removals = methods.removals + excluded.removals
"""

SIZE = """
SELECT sum(pg_total_relation_size(oid)) FROM pg_class
WHERE relnamespace = to_regnamespace(current_schema()) AND relkind = 'r'
"""

PARTS = """
SELECT relname FROM pg_class WHERE relnamespace = to_regnamespace(current_schema())
UNION ALL SELECT tgname FROM pg_trigger WHERE tgrelid = to_regclass('links') AND tgenabled != 'D'
"""
"""The names of the tables, indexes and triggers that are in place."""
