import sqlite3
from contextlib import closing

from sqlalchemy import create_engine, text

from svrbench.tracking.location import full_uri


def test_a_relative_uri_is_made_absolute_and_keeps_its_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(sqlite3.connect("team.db")) as db:
        db.execute("PRAGMA user_version = 7")
    engine = create_engine(full_uri("sqlite:///team.db?timeout=9"))
    assert engine.url.database == str(tmp_path / "team.db")
    with engine.connect() as connection:
        assert connection.scalar(text("PRAGMA user_version")) == 7
        assert connection.scalar(text("PRAGMA busy_timeout")) == 9_000
    engine.dispose()
