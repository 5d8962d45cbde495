"""Write a file so that it is either whole or absent, and never over an input."""

import os
import re
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock

from svrbench.errors import InputError

_PREFIX = ".svrbench-"
_DRAFT_FOLDER = re.compile(rf"{re.escape(_PREFIX)}(?P<name>.+)-[a-z0-9_]{{8}}", re.DOTALL)
_LOCK = ".svrbench.lock"  # held for as long as the folder's writer lives
_CLAIM = ".svrbench.claim"  # made once the lock is held
_CLAIM_SECONDS = 3_600


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a temporary path, which replaces `path` if the block ends without an error.

    The path is in a hidden draft folder. Those that killed writes left beside it are removed first.
    """
    remove_drafts(path)
    # Not `mkdtemp`: on Windows, a file that is moved out of its folder stays its owner's alone.
    folder = path.with_name(f"{_PREFIX}{path.name}-{uuid4().hex[:8]}")
    folder.mkdir()
    try:
        with FileLock(folder / _LOCK):
            (folder / _CLAIM).touch()
            yield folder / path.name
            (folder / path.name).replace(path)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def writing(out: str | Path) -> Iterator[Path]:
    """`atomic`, for a file that the user named."""
    try:
        with atomic(Path(out).expanduser().resolve()) as draft:
            yield draft
    except OSError as error:
        # Windows does not let a file be replaced while a program such as Excel has it open.
        is_denied = isinstance(error, PermissionError)
        remedy = "Close any program that has it open" if is_denied else "Make room"
        raise InputError(
            f"Cannot write {out}: {error.strerror or error}. {remedy}, or name another file."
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
    """Remove the draft folders that killed writes left beside `path`, and none that is in use."""
    for folder in path.parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # it is locked, or another user's, or has just been removed
            if _is_draft(folder, path) and _is_claimed(folder):
                with FileLock(folder / _LOCK, blocking=False):
                    pass  # its writer is gone, and no other will ever use this folder
                shutil.rmtree(folder)


def _is_draft(folder: Path, path: Path) -> bool:
    """Whether `atomic` made this folder, as opposed to a user who chose a similar name."""
    match = _DRAFT_FOLDER.fullmatch(folder.name)
    if match is None or folder.is_symlink():
        return False
    return match["name"] == path.name or (folder / _LOCK).exists()


def _is_claimed(folder: Path) -> bool:
    """Whether the folder's writer is past the instant between making it and taking its lock."""
    is_old = time.time() - folder.stat().st_mtime > _CLAIM_SECONDS
    return is_old or any(entry.name != _LOCK for entry in folder.iterdir())
