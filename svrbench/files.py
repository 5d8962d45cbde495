"""Write a file so that it is either whole or absent."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a temporary path, which replaces `path` if the block ends without an error."""
    with TemporaryDirectory(prefix=_draft_prefix(path), dir=path.parent) as folder:
        draft = Path(folder, path.name)
        yield draft
        draft.replace(path)


def remove_drafts(path: Path) -> None:
    """Clear away what a killed `atomic(path)` left behind. No other may be under way."""
    for draft in path.parent.glob(f"{_draft_prefix(path)}*"):
        shutil.rmtree(draft, ignore_errors=True)


def _draft_prefix(path: Path) -> str:
    return f".svrbench-{path.name}-"
