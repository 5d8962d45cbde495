"""Decide a source's format, its encoding and separator or its sheet, and so its layout."""

import codecs
import re
from dataclasses import replace
from typing import Any

from charset_normalizer import from_bytes

from svrbench.data.formats import delimited
from svrbench.data.schema import Layout, Names
from svrbench.data.sniff.header import HEAD_ROWS, Head, sniff_header
from svrbench.data.source import TableSource
from svrbench.errors import InputError

_SIGNATURES = {b"PK\x03\x04": "workbook", b"\xd0\xcf\x11\xe0": "workbook", b"PAR1": "parquet"}
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": delimited.SPACES}
_START_BYTES = 2**20
_SEPARATORS = "\t;|, "  # a comma or a space is also found inside cells, so those come last


def sniff_layout(source: TableSource, given: Layout, clues: Head, training: Layout) -> Layout:
    """The `given` layout, with the rest filled in. `clues` is a `Head` that has no rows yet."""
    if source.frame is not None:
        return Layout("frame")
    signed: Any = _SIGNATURES.get(source.content[:4])
    if signed == "parquet":
        return Layout("parquet")
    if signed == "workbook":
        sheet = _sheet(source, given.sheet, clues)
        head = replace(clues, rows=source.workbook.head(sheet, _rows_needed(given)))
        layout = Layout("workbook", sheet=sheet, skip_rows=given.skip_rows)
        return sniff_header(source.title, head, given, layout)

    encoding = _encoding(source, given.encoding, training.encoding)
    text = source.utf8(encoding)
    if (kind := given.format or _text_format(text[:_START_BYTES])) in ("arff", "libsvm"):
        return Layout(kind, encoding)
    declared = re.match(rb'"?sep=(.)"?[\r\n]', text)  # Excel's own hint
    stated = given.separator or (declared and declared[1].decode())
    if stated and len((stated := _NAMED_SEPARATORS.get(stated, stated)).encode()) != 1:
        raise InputError(f"--separator must be one character, 'tab' or 'space', not {stated!r}.")

    quoted, heads = training.quoted if given.quoted is None else given.quoted, {}
    for separator in stated or _SEPARATORS + (training.separator or ""):
        rows, offsets = delimited.head(text, separator, quoted is not False, _rows_needed(given))
        comments = {row for row, offset in enumerate(offsets) if text.startswith(b"#", offset)}
        rows = [[], *rows[1:]] if declared else rows
        heads[separator] = replace(clues, rows=rows, separator=separator, comments=comments)
    separator = max(heads, key=lambda separator: _evenness(heads[separator]))
    layout = Layout("text", encoding, separator, quoted, skip_rows=given.skip_rows)
    layout = sniff_header(source.title, heads[separator], given, layout)
    return _with_row_names(source, heads[separator], layout, given.row_names or training.row_names)


def _rows_needed(given: Layout) -> int:
    return HEAD_ROWS + max(given.first_row or 0, given.header if type(given.header) is int else 0)


def _encoding(source: TableSource, given: str | None, trained: str | None) -> str:
    """The first of UTF-8, UTF-16 and a code page that the bytes are valid in."""
    if given:
        try:
            b"a".decode(given, "ignore")
        except (LookupError, ValueError) as error:
            raise InputError(f"Unknown --encoding {given!r}. Give one such as cp1250.") from error
        return codecs.lookup(given).name
    order = ["utf_8", "utf_16", *filter(None, [trained]), "cp1252"]
    valid = from_bytes(source.content, cp_isolation=order, threshold=float("inf"))
    names = {codecs.lookup(name).name for match in valid for name in match.could_be_from_charset}
    found = next((name for each in order if (name := codecs.lookup(each).name) in names), None)
    if found is None or source.utf8(found)[:100].count(b"\0") > 1:
        raise InputError(
            f"{source.title} is not a text table, a workbook or a Parquet file. If it is text, "
            "give its --encoding."
        )
    return found


def _text_format(start: bytes) -> Any:
    if re.match(rb"(?i)(?:\s++|%.*+)*+@relation\b", start):
        return "arff"
    whole = start if len(start) < _START_BYTES else start.rpartition(b" ")[0]
    lines = [line.partition(b"#")[0].split() for line in whole.splitlines()[:50]]
    pairs = [pair for line in lines for pair in line[1:]]
    if not pairs or not all(re.fullmatch(rb"(?:\d+|qid):[-+.\deE]+", pair) for pair in pairs):
        return "text"
    # Times of day look like INDEX:VALUE too. But indices start at 0 or 1, and are not padded.
    is_clock = all(re.fullmatch(rb"[0-2]?\d:[0-5]\d", pair) for pair in pairs)
    is_padded = any(re.search(rb"\b0\d", pair) for pair in pairs)
    starts_low = any(pair.startswith((b"0:", b"1:")) for pair in pairs)
    return "text" if is_clock and (is_padded or not starts_low) else "libsvm"


def _evenness(head: Head) -> tuple[bool, ...]:
    """How well a separator does: it should give known names, and even rows with values in them."""
    full = [row for row in head.body if len(row) == head.width]
    is_even = len(full) >= 0.8 * len(head.body)
    named = (row for row in head.rows if head.has_known_names(row))
    is_named = any(len(row) >= head.width - (len(row) > 1) for row in named)
    if head.width < 2:
        return (is_named,)
    only_values = is_even and not any(map(head.words, full))
    has_values = bool(head.value_columns)
    return (
        (
            is_named and is_even,
            only_values,
            only_values and head.separator != ",",
            has_values and is_even,
            has_values,
            is_even,
        )
        if is_even or has_values
        else ()
    )


def _sheet(source: TableSource, wanted: str | None, clues: Head) -> str:
    """The sheet that was named or numbered, or else the first visible one that has the table."""
    book = source.workbook
    if wanted:
        names = Names(book.names)
        if not names.find(wanted) and wanted.isdecimal() and 0 < int(wanted) <= len(book.names):
            return book.names[int(wanted) - 1]
        return book.names[names.position(wanted, source.title, "sheet")]
    merits = {}
    for name in book.visible or book.names:
        head = replace(clues, rows=book.head(name, HEAD_ROWS))
        is_named = not head.known or any(map(head.has_known_names, head.rows))
        merits[name] = len(head.rows) > 3 and bool(head.value_columns), is_named, bool(head.rows)
        if all(merits[name]):
            break
    return max(merits, key=merits.__getitem__)


def _with_row_names(
    source: TableSource, head: Head, layout: Layout, is_expected: bool | None
) -> Layout:
    """R quotes its names, and gives the column of row names no cell in the header."""
    if not isinstance(layout.header, int) or not layout.first_row:
        return layout
    header, rows = head.rows[layout.header - 1], head.rows[layout.first_row - 1 :]
    labels = [row[0] for row in rows if row]
    has_margin = not any(row[-1].strip() for row in rows if row)
    if len(header) != delimited.usual_width(rows) - 1 or has_margin:
        return layout
    text = source.utf8(str(layout.encoding))
    offsets = delimited.head(text, str(layout.separator), True, layout.first_row)[1]
    starts = (offsets[row - 1] for row in (layout.header, layout.first_row) if row < len(offsets))
    is_from_r = all(text.startswith(b'"', at) for at in starts) and len({*labels}) == len(labels)
    return replace(layout, row_names=True) if is_expected or is_from_r else layout
