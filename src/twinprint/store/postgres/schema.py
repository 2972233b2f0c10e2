"""The database's layout. Every later release must open what this one writes.

A table that `store.sqlite.schema` also has means what it does there.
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

_COLLECTIONS = """
CREATE TABLE collections (
    name bytea PRIMARY KEY,
    enabled boolean NOT NULL,
    threshold double precision,
    allow text
);

CREATE TABLE events (
    serial bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id text NOT NULL UNIQUE,
    time double precision NOT NULL,
    json text NOT NULL
);
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE 'the record is append-only'; END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events EXECUTE FUNCTION refuse();
"""

# Foreign keys and triggers for each row would double the time that a large list takes. These run
# once for a statement, and their arrays hold any plan to the indexes.
_TRIGGERS = """
CREATE FUNCTION linked() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO tallies SELECT method, version, count(*), 0 FROM added GROUP BY 1, 2;
    RETURN NULL;
END $$;
CREATE TRIGGER linked AFTER INSERT ON links REFERENCING NEW TABLE AS added
EXECUTE FUNCTION linked();

CREATE FUNCTION unlinked() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    WITH erased AS (
        DELETE FROM fingerprints WHERE id = ANY (ARRAY(SELECT fingerprint FROM gone))
        AND (SELECT 1 FROM links WHERE fingerprint = id LIMIT 1) IS NULL RETURNING method, version
    )
    INSERT INTO tallies SELECT method, version, -count(*), 0 FROM gone GROUP BY 1, 2
    UNION ALL SELECT method, version, 0, count(*) FROM erased GROUP BY 1, 2;
    RETURN NULL;
END $$;
CREATE TRIGGER unlinked AFTER DELETE ON links REFERENCING OLD TABLE AS gone
EXECUTE FUNCTION unlinked();

CREATE FUNCTION forgotten() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    DELETE FROM links WHERE original = ANY (ARRAY(SELECT id FROM gone));
    RETURN NULL;
END $$;
CREATE TRIGGER forgotten AFTER DELETE ON originals REFERENCING OLD TABLE AS gone
EXECUTE FUNCTION forgotten();
"""

UPGRADE = f"""{_PLACES}{_COLLECTIONS}
ALTER TABLE links DROP CONSTRAINT links_original_fkey, DROP CONSTRAINT links_fingerprint_fkey;
DROP FUNCTION linked, unlinked CASCADE;
{_TRIGGERS}
-- Whoever comes first, what is new must have the owner and the rights of the rest.
DO $$
DECLARE model pg_class; given record; part text;
BEGIN
    SELECT * INTO model FROM pg_class WHERE oid = 'originals'::regclass;
    FOR given IN SELECT * FROM aclexplode(model.relacl) LOOP
        EXECUTE format('GRANT %s ON places, collections, events TO %s', given.privilege_type,
            CASE given.grantee WHEN 0 THEN 'PUBLIC' ELSE given.grantee::regrole::text END);
    END LOOP;
    FOREACH part IN ARRAY ARRAY['TABLE places', 'TABLE collections', 'TABLE events',
        'FUNCTION refuse', 'FUNCTION linked', 'FUNCTION unlinked', 'FUNCTION forgotten'] LOOP
        EXECUTE format('ALTER %s OWNER TO %s', part, model.relowner::regrole);
    END LOOP;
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
{_PLACES}{_COLLECTIONS}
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
    original bigint NOT NULL,
    method text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    fingerprint bigint,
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

{_TRIGGERS}"""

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
UNION ALL SELECT tgname FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid
WHERE relnamespace = to_regnamespace(current_schema()) AND tgenabled != 'D'
"""
"""The names of the tables, indexes and triggers that are in place."""
