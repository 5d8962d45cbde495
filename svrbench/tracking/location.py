"""Where the store and the journal are, and how a message names the store."""

import os
import re
import sys
from pathlib import Path, PurePath
from urllib.parse import quote, unquote

from svrbench.secrets import HIDDEN, shown_address
from svrbench.shell import Variable, with_environment

_SQLITE_PATH = re.compile(r"sqlite(?:\+\w+)?:///(?!:memory:)(?:file:)?([^?]+)")


def local_folder() -> Path:
    """`mlruns/` under the current folder."""
    return Path("mlruns").absolute()


def default_database() -> Path:
    """The SQLite file of the default store."""
    return local_folder() / "mlflow.db"


def sqlite_uri(path: Path) -> str:
    """The tracking URI of a SQLite file."""
    return f"sqlite:///{quote(path.as_posix(), safe='/:')}"


def file_uri(path: PurePath) -> str:
    r"""Return the `file:` URI of an absolute path, in a form that MLflow and SQLite both take.

    Both refuse `file://server/share`, the usual form of a Windows path `\\server\share`. Nor
    will `file:////server/share` do: Python 3.11's `urlunparse`, which MLflow passes it through,
    turns it into the first. So the path's second backslash is kept as an escape.
    """
    return re.sub("^file://(?!/)", "file:///%5C", path.as_uri())


def chosen_uri(tracking_uri: str | None) -> str | None:
    """The store that the user chose, by argument or environment. None means the default."""
    return tracking_uri or os.environ.get("MLFLOW_TRACKING_URI") or None


def is_database(uri: str) -> bool:
    """Return whether `uri` names an SQL database, as opposed to a server or a folder."""
    return re.match(r"(sqlite|postgresql|mysql|mssql)(\+\w+)?:", uri) is not None


def is_server(uri: str) -> bool:
    """Return whether `uri` names an MLflow server."""
    return uri.startswith(("http://", "https://"))


def sqlite_file(uri: str | None) -> Path | None:
    """Return the absolute path of a store that is a SQLite file, and None for any other."""
    if uri is None:
        return default_database()
    match = _SQLITE_PATH.match(uri)
    return Path(unquote(match[1])).absolute() if match else None


def full_uri(uri: str | None) -> str:
    """Return the URI of the store in a form that names it from any working folder."""
    if uri is None:
        return sqlite_uri(default_database())
    file = sqlite_file(uri)
    if file is None or "uri=true" in uri.lower():  # SQLite reads that form by rules of its own
        return uri
    return sqlite_uri(file) + "".join(uri.partition("?")[1:])


def shell_word(uri: str | None) -> str | Variable:
    """Return the store's URI as one word of a shell command, without its secrets.

    A URI with secrets that came from the environment is taken from there again.
    """
    address = full_uri(uri)
    shown = shown_address(address)
    if shown != address and uri == os.environ.get("MLFLOW_TRACKING_URI"):
        return Variable("MLFLOW_TRACKING_URI")
    return shown


def mlflow_command(uri: str | None, *arguments: str) -> str:
    """Return, in words for a message, a shell command that runs this MLflow on the store.

    It runs this interpreter because the `mlflow` on the PATH may be another version, or absent.
    The argument "URI" stands for the store, which otherwise goes in the environment.
    """
    shown = shell_word(uri)
    note = f", with your credentials in place of {HIDDEN}" if HIDDEN in str(shown) else ""
    python = Path(sys.executable)
    words = [python.name, "-m", "mlflow", *(shown if word == "URI" else word for word in arguments)]
    variables = {} if "URI" in arguments else {"MLFLOW_TRACKING_URI": shown}
    return f"`{with_environment(words, variables, str(python.parent))}`{note}"
