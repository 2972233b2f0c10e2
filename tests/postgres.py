"""A PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.processes import free_port, lacking, wait_for

PASSWORD = "hunter2-sesame"


class Postgres:
    def __init__(self, folder, programs, buffers):
        self._folder, self._programs, self._buffers = folder, programs, buffers
        # The server refuses to run as root.
        self._options = {"cwd": folder, "user": "nobody" if os.geteuid() == 0 else None}
        if self._options["user"]:
            shutil.chown(folder, "nobody")
        self.port = free_port()
        self.url = f"postgresql://tester:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        settings = "--username=tester --pwfile=password --auth=scram-sha-256 --no-sync --no-locale"
        initdb = [programs / "initdb", *settings.split(), "--encoding=UTF8", "data"]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **self._options)

    def empty(self):
        """Far quicker than a new database, which is hundreds of files."""
        others = "FROM pg_stat_activity WHERE application_name = 'twinprint'"
        execute(self.url, f"SELECT pg_terminate_backend(pid) {others}")
        ours = "SELECT nspname FROM pg_namespace WHERE nspname LIKE 'twinprint%'"
        for (schema,) in execute(self.url, ours):
            execute(self.url, f"DROP SCHEMA {schema} CASCADE")

    def start(self):
        from psycopg.pq import PGconn, Ping

        settings = ["-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F", "-B", self._buffers]
        settings += ["-c", "autovacuum=off"]  # It would change plans at a moment of its own.
        with (self._folder / "log").open("ab") as log:
            command = [self._programs / "postgres", "-D", "data", *settings]
            self._process = subprocess.Popen(command, stderr=log, **self._options)

        def ready():
            assert self._process.poll() is None, (self._folder / "log").read_text()
            return PGconn.ping(self.url.encode()) == Ping.OK

        wait_for(ready)

    @property
    def pid(self):
        return self._process.pid

    def stop(self, *, crash=True):
        self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self._process.wait()

    def restart(self, *, crash=True):
        self.stop(crash=crash)
        self.start()


@contextmanager
def running_postgres(buffers="16MB"):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    if not initdb:
        lacking("PostgreSQL")
    # Not pytest's folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="twinprint-postgres-") as folder:
        server = Postgres(Path(folder), Path(initdb).resolve().parent, buffers)
        server.start()
        try:
            yield server
        finally:
            server.stop()


def execute(url, statement):
    """As an administrator might. Gives the rows, if there are any."""
    import psycopg

    with psycopg.connect(url, autocommit=True, options="-c search_path=twinprint") as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None
