"""Where the store and the journal are."""

import os
import re
from pathlib import Path
from urllib.parse import quote

DEFAULT_EXPERIMENT = "svrbench"


def local_folder() -> Path:
    """`mlruns/` under the current folder."""
    return Path("mlruns").absolute()


def default_database() -> Path:
    """The SQLite file of the default store."""
    return local_folder() / "mlflow.db"


def sqlite_uri(path: Path) -> str:
    """The tracking URI of a SQLite file."""
    return f"sqlite:///{quote(path.as_posix(), safe='/:')}"


def chosen_uri(tracking_uri: str | None) -> str | None:
    """The store that the user chose, by argument or environment. None means the default."""
    return tracking_uri or os.environ.get("MLFLOW_TRACKING_URI") or None


def without_password(text: str) -> str:
    """`text` with the credentials of any URI in it hidden."""
    return re.sub(r"(?<=://)[^/\s]*@", "***@", text)
