"""Read a file of any supported format. Its content says which, whatever it is called."""

import gzip
import zlib
from pathlib import Path

from charset_normalizer import from_bytes

from svrbench.data.formats import declared, delimited, workbook
from svrbench.data.options import Reading
from svrbench.data.raw import Raw
from svrbench.errors import InputError, SvrbenchError, describe

MOST_BYTES = 2 * 2**30


def read_file(path: Path, options: Reading) -> Raw:
    """The table in the file at `path`."""
    title, content = path.name, _content(path)
    try:
        if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return workbook.read(title, content, options)
        if content.startswith(b"PAR1"):
            return declared.read_parquet(title, content)
        text = _text(title, content, options.encoding)
        del content
        if declared.is_arff(text):
            return declared.read_arff(title, text)
        if declared.is_libsvm(text):
            return declared.read_libsvm(title, text)
        return delimited.read(title, text, options)
    except SvrbenchError:
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        reason = describe(error)[:200]
        raise InputError(f"Cannot read {title} as a table ({reason}). Save it again.") from error


def _content(path: Path) -> bytes:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name one file in it.")
    try:
        with path.open("rb") as file:
            source = gzip.open(file) if file.peek(2).startswith(b"\x1f\x8b") else file  # noqa: SIM115
            too_large = path.stat().st_size > MOST_BYTES
            content = b"" if too_large else source.read(MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from error
    if too_large or len(content) > MOST_BYTES:
        raise InputError(f"{path} holds more than {MOST_BYTES // 2**30} GB. Use a part of it.")
    return content


def _text(title: str, content: bytes, encoding: str | None) -> str:
    if encoding:
        try:
            return content.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise InputError(f"Cannot read {title}: {error}. Give another --encoding.") from error
    best = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if best is None or "\0" in str(best)[:100]:
        raise InputError(
            f"{title} is not a text table, a workbook or a Parquet file. If it is text, give its "
            "--encoding."
        )
    return str(best).removeprefix("\ufeff")
