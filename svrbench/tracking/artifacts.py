"""Where a database store keeps its artifacts, and following them when their folder is moved."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

from svrbench.tracking.location import file_uri, full_uri, is_database, local_folder, sqlite_file
from svrbench.tracking.runs import USED_TAG

# MLflow's column for a run's artifacts has 200 characters, which only SQLite does not enforce.
_LONGEST_ROOT = 200 - len(f"/{'0' * 32}/artifacts")
_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)
_EXPERIMENTS = """
    SELECT artifact_location, EXISTS (
        SELECT 1 FROM experiment_tags AS t WHERE t.experiment_id = e.experiment_id AND key = ?
    ) FROM experiments AS e WHERE artifact_location LIKE '%mlruns%'
"""


def artifact_root(uri: str | None) -> str | None:
    """Return the URI for a new experiment's artifacts, or None if a server chooses it."""
    if not is_database(full_uri(uri)):
        return None
    file = sqlite_file(uri)
    root = file_uri((_folder_of(file) if file else local_folder()) / "artifacts")
    return root if has_room_for_runs(uri, root) else file_uri(Path.home() / ".svrbench/artifacts")


def has_room_for_runs(uri: str | None, root: str) -> bool:
    """Return whether the store can record the path of a run's artifacts under `root`."""
    has_limit = is_database(full_uri(uri)) and sqlite_file(uri) is None
    return not has_limit or len(root) <= _LONGEST_ROOT


def follow_move(database: Path) -> None:
    """Point svrbench's experiments in a SQLite store at the `mlruns` folder that is with it now.

    MLflow records absolute paths. After a move it would find no artifact, and make the old folder
    again for the next one.
    """
    with closing(sqlite3.connect(database, timeout=60)) as db, db:
        for location, is_used in db.execute(_EXPERIMENTS, [USED_TAG]).fetchall():
            if (new := _present_place(location, database, is_used=is_used)) != location:
                _replace_prefix(db, location, new)


def _folder_of(database: Path) -> Path:
    """Return the `mlruns` folder that a SQLite store is in, or else the one beside it."""
    return database.parent if database.parent.name == "mlruns" else database.parent / "mlruns"


def _present_place(location: str, database: Path, *, is_used: bool) -> str:
    """Return where an experiment's artifacts are now. Other people's experiments never move."""
    from mlflow.utils.file_utils import local_file_uri_to_path

    match = re.fullmatch(r"((?:file:|/).*/mlruns)/(artifacts|\d+)", location)
    if match is None:
        return location
    old, name, here = match[1], match[2], _folder_of(database)
    is_gone = not Path(local_file_uri_to_path(old)).exists()
    if name == "artifacts":  # as `artifact_root` names it. A copy of `mlruns` has its own
        has_moved = location.startswith("file:") and (is_gone or here == database.parent)
    else:  # as MLflow names it, for an experiment that it created
        has_moved = is_used and is_gone and here.is_dir()
    return file_uri(here / name) if has_moved else location


def _replace_prefix(db: sqlite3.Connection, old: str, new: str) -> None:
    """Change the folder `old` to `new` in every path that is in it."""
    for table, column in _PATH_COLUMNS:
        db.execute(
            f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
            f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
            {"old": old, "new": new},
        )
