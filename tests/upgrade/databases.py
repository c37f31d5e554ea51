"""Each deployment's database can be saved to a file, and restored from one."""

import gzip
import sqlite3
import subprocess
from contextlib import closing, contextmanager

from tests.support.services import Postgres, postgres_program


class SQLite:
    file_name = "sqlite.db.gz"
    is_for_a_team = False

    def __init__(self, folder):
        self.path = folder / "home" / "db.sqlite3"
        self.env = {"SKILLEVAL_HOME": str(self.path.parent)}

    def save(self, file):
        compact = self.path.with_name("compact.sqlite3")
        with closing(sqlite3.connect(self.path)) as connection:
            connection.execute("VACUUM INTO ?", [str(compact)])
        file.write_bytes(gzip.compress(compact.read_bytes(), mtime=0))

    def restore(self, file):
        self.path.parent.mkdir()
        self.path.write_bytes(gzip.decompress(file.read_bytes()))

    def as_text(self):
        with closing(sqlite3.connect(self.path)) as connection:
            return "\n".join(connection.iterdump())


class PostgreSQL:
    file_name = "postgresql.dump"
    is_for_a_team = True

    def __init__(self, url):
        self.url = url
        self.env = {"SKILLEVAL_DATABASE_URL": url, "SKILLEVAL_SECRET_KEY": "dummy-secret-" * 3}

    def save(self, file):
        self._run("pg_dump", "-Fc", "--file", file)

    def restore(self, file):
        self._run("pg_restore", "--single-transaction", file)

    def as_text(self):
        return self._run("pg_dump")

    def _run(self, name, *arguments):
        command = [postgres_program(name), "--dbname", self.url, *arguments]
        return subprocess.check_output(command, encoding="utf-8")


DATABASES = {"sqlite": SQLite, "postgresql": PostgreSQL}


@contextmanager
def empty_database(name, folder):
    if name == "sqlite":
        yield SQLite(folder)
        return
    with Postgres() as server:
        yield PostgreSQL(server.new_database())
