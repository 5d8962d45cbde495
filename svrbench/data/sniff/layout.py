"""Decide a source's format, its encoding and separator or its sheet, and so its layout."""

import re
from dataclasses import replace
from typing import Literal

from charset_normalizer import from_bytes

from svrbench.data.formats import delimited
from svrbench.data.schema import Layout, Names
from svrbench.data.sniff.header import Head, sniff_header
from svrbench.data.source import TableSource
from svrbench.errors import InputError

_HEAD_ROWS, _HEAD_BYTES = 200, 2**20
_SEPARATORS = "\t;|, "  # a comma or a space is also found inside cells, so those come last
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": delimited.SPACES}


def sniff_layout(source: TableSource, given: Layout, clues: Head, training: Layout) -> Layout:
    """The `given` layout, with the rest filled in. `clues` is a `Head` that has no rows yet."""
    if source.frame is not None or source.content.startswith(b"PAR1"):
        return Layout("parquet" if source.frame is None else "frame")
    count = _HEAD_ROWS + (given.first_row or 0) + (given.header if type(given.header) is int else 0)
    if source.content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        sheet = _sheet(source, given.sheet, clues)
        head = replace(clues, rows=source.workbook.head(sheet, count))
        layout = Layout("workbook", sheet=sheet, skip_rows=given.skip_rows)
        return sniff_header(source.title, head, given, layout)

    encoding = given.encoding or _encoding(source.content, training.encoding)
    text = source.utf8(encoding) if encoding else b""
    if not encoding or text[:100].count(b"\0") > 1:
        raise InputError(
            f"{source.title} is not a text table, a workbook or a Parquet file. If it is text, "
            "give its --encoding."
        )
    if (kind := given.format or _text_format(text[:_HEAD_BYTES])) in ("arff", "libsvm"):
        return Layout(kind, encoding)
    declared = re.match(rb'"?sep=(.)"?[\r\n]', text)  # Excel's own hint
    stated = given.separator or (declared and declared[1].decode())
    if stated and len((stated := _NAMED_SEPARATORS.get(stated, stated)).encode()) != 1:
        raise InputError(f"--separator must be one character, 'tab' or 'space', not {stated!r}.")

    quoted, heads = training.quoted if given.quoted is None else given.quoted, []
    for separator in stated or _SEPARATORS + (training.separator or ""):
        rows, offsets = delimited.head(text, separator, quoted is not False, count)
        rows = [[], *rows[1:]] if declared else rows
        starts = [text[at : at + 1] for at in offsets]
        heads.append(replace(clues, rows=rows, separator=separator, starts=starts))
    head = max(heads, key=_evenness)
    row_names = given.row_names or training.row_names
    layout = Layout("text", encoding, head.separator, quoted, skip_rows=given.skip_rows)
    return sniff_header(source.title, head, replace(given, row_names=row_names), layout)


def _encoding(content: bytes, trained: str | None) -> str | None:
    """The encoding that the bytes are valid in: UTF-8 or UTF-16 before a code page."""
    page = "cp1252" if trained is None or trained.lower().startswith("utf") else trained
    valid = from_bytes(content, cp_isolation=["utf_8", "utf_16", page], threshold=float("inf"))
    names = (match.encoding.replace("utf_", "utf-") for match in valid)
    return max(names, key=lambda name: name.startswith("utf"), default=None)


def _text_format(start: bytes) -> Literal["arff", "libsvm", "text"]:
    if re.match(rb"(?i)(?:\s++|%.*+)*+@relation\b", start):
        return "arff"
    lines = (start if len(start) < _HEAD_BYTES else start.rpartition(b" ")[0]).splitlines()[:50]
    pairs = b" ".join(pair for line in lines for pair in line.partition(b"#")[0].split()[1:]) + b" "
    # Times of day look like INDEX:VALUE too. But indices start at 0 or 1, and are not padded.
    is_unlike = re.search(rb"\b0\d", pairs) or not re.search(rb"\b[01]:", pairs)
    is_clock = is_unlike and re.fullmatch(rb"([0-2]?\d:[0-5]\d )++", pairs)
    is_libsvm = re.fullmatch(rb"((\d+|qid):[-+.\deE]+ )++", pairs) and not is_clock
    return "libsvm" if is_libsvm else "text"


def _evenness(head: Head) -> tuple[bool, ...]:
    """How well a separator does, as signs from the strongest down.

    It should give known names, rows of nothing but values, rows with some values, and even rows.
    """
    full = [row for row in head.body if len(row) == head.width]
    is_even = len(full) >= 0.8 * len(head.body)
    named = (row for row in head.rows if head.has_known_names(row))
    is_named = is_even and any(len(row) >= head.width - (len(row) > 1) for row in named)
    has_values = head.width > 1 and bool(head.value_columns)
    if head.width < 2 or not (is_even or has_values):
        return (is_named,)
    is_clean = is_even and not any(map(head.words, full))
    # A comma may be a decimal mark, unless it also splits a row of names.
    has_names = any(len(row) == head.width and not head.values(row) for row in head.rows)
    is_clear = is_clean and (head.separator != "," or has_names)
    return is_named, is_clean, is_clear, has_values and is_even, has_values, is_even


def _sheet(source: TableSource, wanted: str | None, clues: Head) -> str:
    """The sheet that was named or numbered, or else the first visible one that has the table."""
    book, merits = source.workbook, {}
    if wanted:
        names, numbered = Names(book.names), {str(n): name for n, name in enumerate(book.names, 1)}
        if wanted in numbered and not names.find(wanted):
            return numbered[wanted]
        return book.names[names.position(wanted, source.title, "sheet")]
    for name in book.visible or book.names:
        head = replace(clues, rows=book.head(name, _HEAD_ROWS))
        is_named = not head.known or any(map(head.has_known_names, head.rows))
        merits[name] = len(head.rows) > 3 and bool(head.value_columns), is_named, bool(head.rows)
        if all(merits[name]):
            break
    return max(merits, key=merits.__getitem__)
