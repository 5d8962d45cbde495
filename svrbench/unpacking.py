"""One limit on all that svrbench reads or unpacks, checked before the memory for it is taken."""

import gzip
import io
from typing import IO
from zipfile import ZipFile

from svrbench.errors import InputError

MOST_BYTES = 2 * 2**30
_CHUNK = 2**22
_KEPT_WHILE_COUNTING = 2**28


def check_unpacked(title: str, size: int, most: int | None = None) -> None:
    """Refuse something that comes to `size` bytes, if that is above `most` or the usual limit."""
    if size > (most := MOST_BYTES if most is None else most):
        raise InputError(
            f"{title} holds more than {most / 2**30:.2g} GB once unpacked, which is the limit. "
            "Use a part of it."
        )


def check_zip(title: str, archive: ZipFile, most: int | None = None) -> None:
    """Refuse a zip file whose members come to too much."""
    check_unpacked(title, sum(member.file_size for member in archive.infolist()), most)


def gunzip(title: str, packed: bytes) -> bytes:
    """The content of a gzip file. It does not state its size, so a large one is counted first."""
    return _drain(title, gzip.GzipFile(fileobj=io.BytesIO(packed)), _KEPT_WHILE_COUNTING) or (
        gzip.decompress(packed)
    )


def read_pipe(title: str, pipe: IO[bytes]) -> bytes:
    """All that comes from a stream that can be read only once."""
    return _drain(title, pipe, MOST_BYTES)


def _drain(title: str, stream: IO[bytes] | gzip.GzipFile, most_kept: int) -> bytes:
    """Read a stream to its end, and return its content; or nothing, if that is over `most_kept`."""
    kept, size = io.BytesIO(), 0
    while chunk := stream.read(_CHUNK):
        check_unpacked(title, size := size + len(chunk))
        if size <= most_kept:
            kept.write(chunk)
    return kept.getvalue() if size <= most_kept else b""
