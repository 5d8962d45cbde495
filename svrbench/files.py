"""Write a file so that it is either whole or absent, and never over an input."""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from svrbench.errors import InputError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a temporary path, which replaces `path` if the block ends without an error."""
    with TemporaryDirectory(prefix=_draft_prefix(path), dir=path.parent) as folder:
        draft = Path(folder, path.name)
        yield draft
        draft.replace(path)


@contextmanager
def writing(out: str | Path) -> Iterator[Path]:
    """`atomic`, for a file that the user named."""
    try:
        with atomic(Path(out).expanduser().resolve()) as draft:
            yield draft
    except OSError as error:
        raise InputError(
            f"Cannot write {out}: {error.strerror or error}. Make room, or name another file."
        ) from error


def check_destination(
    out: str | Path, inputs: Iterable[Any] = (), suffixes: Collection[str] = ()
) -> None:
    """Refuse now a file that could not, or must not, be written at the end."""
    path = Path(out).expanduser()
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot tell the format of {path}. End it in {', '.join(suffixes)}.")
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}. Name a file in a folder that you can write to.")
    for other in (Path(each).expanduser() for each in inputs if isinstance(each, str | Path)):
        is_same = path.exists() and other.exists() and path.samefile(other)
        if is_same or path.resolve() == other.resolve():
            raise InputError(f"The output would overwrite {other}. Name another file.")


def remove_drafts(path: Path) -> None:
    """Clear away what a killed `atomic(path)` left behind. No other may be under way."""
    for draft in path.parent.glob(f"{_draft_prefix(path)}*"):
        shutil.rmtree(draft, ignore_errors=True)


def _draft_prefix(path: Path) -> str:
    return f".svrbench-{path.name}-"
