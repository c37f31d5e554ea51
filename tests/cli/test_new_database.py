import sqlite3
import subprocess
import sys
from contextlib import closing

from skilleval_web import resources

SHAPE = """
SELECT t.name, c.name, c.type, c."notnull", c.pk FROM sqlite_schema t, pragma_table_info(t.name) c
WHERE t.type = 'table'
UNION SELECT t.name, 'index', group_concat(c.name), i."unique", 0
FROM sqlite_schema t, pragma_index_list(t.name) i, pragma_index_info(i.name) c
GROUP BY t.name, i.name
UNION SELECT 'applied', app, name, 0, 0 FROM django_migrations
"""


def shape_of(home):
    with closing(sqlite3.connect(home / "db.sqlite3")) as database:
        return database.execute(SHAPE).fetchall()


def test_a_new_database_is_what_the_migrations_would_have_made(project, monkeypatch):
    assert project.run("migrate").returncode == 0
    replayed = project.folder / "replayed"
    replayed.mkdir()
    monkeypatch.setenv("SKILLEVAL_HOME", str(replayed))
    monkeypatch.delenv("DJANGO_SETTINGS_MODULE")
    subprocess.run([sys.executable, resources.ROOT / "manage.py", "migrate"], check=True)
    assert shape_of(project.folder / ".skilleval") == shape_of(replayed)
