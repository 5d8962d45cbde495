"""Read a file of any supported format. Its content says which, whatever it is called."""

import gzip
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from svrbench.data.formats import declared, delimited, workbook
from svrbench.data.options import Reading
from svrbench.data.raw import Raw
from svrbench.errors import InputError, SvrbenchError, describe

MOST_BYTES = 2 * 2**30
_HEAD_BYTES = 2_000_000
_ENCODINGS = ("utf-8", "cp1252", "utf-16le", "utf-16be")  # the last two are known by their mark


def read_file(path: Path, options: Reading, *, verbatim: bool = False) -> Raw:
    """The table in the file at `path`. With `verbatim`, all that could be data stays as written."""
    title, content = path.name, _content(path)
    try:
        if content[:4].to_pybytes() in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            return workbook.read(title, content.to_pybytes(), options, verbatim)
        if content[:4].to_pybytes() == b"PAR1":
            return declared.read_parquet(title, content, verbatim)
        content = _as_utf8(title, content, options.encoding)
        start = content[:_HEAD_BYTES].to_pybytes().decode(errors="ignore")
        if declared.is_arff(start):
            return declared.read_arff(title, content.to_pybytes().decode())
        if declared.is_libsvm(start):
            return declared.read_libsvm(title, content.to_pybytes())
        return delimited.read(title, content, start, options, verbatim)
    except SvrbenchError:
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        reason = describe(error)[:200]
        raise InputError(f"Cannot read {title} as a table ({reason}). Save it again.") from error


def _content(path: Path) -> Any:
    """The file's bytes, unpacked, as an Arrow buffer: its slices are not copies."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name one file in it.")
    try:
        with path.open("rb") as file:
            if file.peek(2).startswith(b"\x1f\x8b"):
                content = pa.py_buffer(gzip.GzipFile(fileobj=file).read(MOST_BYTES + 1))
            elif path.is_file():
                content = pa.memory_map(str(path)).read_buffer()
            else:  # a pipe
                content = pa.py_buffer(file.read(MOST_BYTES + 1))
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}.") from error
    if len(content) > MOST_BYTES:
        raise InputError(f"{path} holds more than {MOST_BYTES // 2**30} GB. Use a part of it.")
    return content


def _as_utf8(title: str, content: Any, encoding: str | None) -> Any:
    codes = np.frombuffer(content, np.int8)
    if not encoding and codes.min(initial=1) > 0:  # ASCII: nothing to convert, and so no copy
        return content
    if encoding:
        try:
            text = content.to_pybytes().decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise InputError(f"Cannot read {title}: {error}. Give another --encoding.") from error
    else:
        from bs4 import UnicodeDammit

        decoded = UnicodeDammit(content.to_pybytes(), user_encodings=_ENCODINGS[:2])
        text = decoded.unicode_markup or ""
        if decoded.original_encoding not in _ENCODINGS or text[:100].count("\0") > 1:
            raise InputError(
                f"{title} is not a text table, a workbook or a Parquet file. If it is text, give "
                "its --encoding."
            )
    return pa.py_buffer(text.removeprefix("\ufeff").encode())
