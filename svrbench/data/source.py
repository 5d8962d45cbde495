"""A source of one table: a file, or an object from Python."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from svrbench.data.formats import arff, delimited, typed
from svrbench.data.formats.workbook import Workbook
from svrbench.data.raw import RawTable
from svrbench.data.schema import Layout
from svrbench.errors import InputError, SvrbenchError, describe
from svrbench.keywords import protected
from svrbench.unpacking import check_unpacked, gunzip, read_pipe


class TableSource:
    """Gives its cells under any layout, and keeps them, so that a table is split only once.

    Messages call it `title`. It is a file's unpacked `content`, or else a `frame` from Python.
    """

    def __init__(self, title: str, content: bytes = b"", frame: RawTable | None = None) -> None:
        self.title, self.content, self.frame = title, content, frame
        self._texts: dict[str, bytes] = {}
        self._tables: dict[Layout, RawTable] = {}

    @classmethod
    def of(cls, title: str, data: Any) -> Self:
        """A path, a DataFrame, or a tuple (X, y). A file goes by its own name, not by `title`."""
        if isinstance(data, str | Path):
            return cls(protected(Path(data).name), _content(Path(data).expanduser()))
        if isinstance(data, pd.DataFrame):
            return cls(title, frame=typed.of_frame(title, data))
        if isinstance(data, tuple) and len(data) == 2:
            return cls(title, frame=typed.of_pair(title, *data))
        raise InputError(
            "data must be a name, a path, a DataFrame, a tuple (X, y) or a list of these, "
            f"not {type(data).__name__}."
        )

    @cached_property
    def workbook(self) -> Workbook:
        """The file as a workbook."""
        return Workbook(self.title, self.content)

    def utf8(self, encoding: str) -> bytes:
        """The file's text in UTF-8. A byte that `encoding` lacks is spelt out, as in \\xe9."""
        if encoding == "utf-8" and self.content.isascii():
            return self.content
        if encoding not in self._texts:
            try:
                text = self.content.decode(encoding, "backslashreplace")
            except LookupError as error:
                raise InputError(f"Unknown --encoding {encoding!r}. Try cp1250.") from error
            self._texts[encoding] = text.removeprefix("\ufeff").encode()
        return self._texts[encoding]

    def cells(self, layout: Layout) -> RawTable:
        """The table that `layout` marks out."""
        if layout not in self._tables:
            with self.explained():
                self._tables[layout] = self._load(layout)
        return self._tables[layout]

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the errors that each format's library has for a damaged file into one of ours."""
        try:
            yield
        except SvrbenchError:
            raise
        except MemoryError as error:
            raise InputError(f"{self.title} does not fit in memory. Use a part of it.") from error
        except Exception as error:
            message = f"Cannot read {self.title} as a table ({describe(error)[:200]})."
            raise InputError(f"{message} Save it again.") from error

    def _load(self, layout: Layout) -> RawTable:
        if self.frame is not None:
            return self.frame
        if layout.skip_rows is not None:
            return self.cells(replace(layout, skip_rows=None)).without(set(layout.skip_rows))
        if layout.format == "workbook":
            return self.workbook.read(layout)
        if layout.format == "parquet":
            return typed.read_parquet(self.title, self.content)
        text = self.utf8(str(layout.encoding))
        if layout.format == "arff":
            return arff.read(self.title, text.decode())
        if layout.format == "libsvm":
            return typed.read_libsvm(self.title, text)
        return delimited.read(self.title, text, layout)


def _content(path: Path) -> bytes:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name one file in it.")
    try:
        check_unpacked(str(path), path.stat().st_size)
        with path.open("rb") as file:
            content = file.read() if path.is_file() else read_pipe(str(path), file)
        return gunzip(str(path), content) if content.startswith(b"\x1f\x8b") else content
    except (OSError, EOFError, zlib.error, MemoryError) as error:
        reason = getattr(error, "strerror", None) or str(error) or "it does not fit in memory"
        raise InputError(f"Cannot read {path}: {reason}.") from error
