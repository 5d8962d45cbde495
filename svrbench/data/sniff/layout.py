"""Decide a source's format, its encoding and separator or its sheet, and so its layout."""

import re
from dataclasses import replace
from typing import Literal

from charset_normalizer import from_bytes

from svrbench.data.formats import delimited
from svrbench.data.schema import Layout, Names
from svrbench.data.sniff.header import Clues, Head, Row, sniff_header
from svrbench.data.source import TableSource
from svrbench.errors import InputError

_HEAD_ROWS, _HEAD_BYTES = 200, 2**20
_SEPARATORS = "\t;|, "  # a comma or a space is also found inside cells, so those come last
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": delimited.SPACES}


def sniff_layout(source: TableSource, given: Layout, clues: Clues, training: Layout) -> Layout:
    """The `given` layout, less what does not apply to the format, with the rest filled in."""
    title, content = source.title, source.content
    if source.frame is not None or content.startswith(b"PAR1"):
        return Layout("parquet" if source.frame is None else "frame")
    count = _HEAD_ROWS + (given.first_row or 0) + (given.header if type(given.header) is int else 0)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        sheet, head = _sheet(source, given.sheet, clues, count)
        layout = replace(given, format="workbook", sheet=sheet, encoding=None, separator=None)
        return sniff_header(title, head, layout)

    encoding = given.encoding or _encoding(content, training.encoding)
    if not encoding or (text := source.utf8(encoding))[:100].count(b"\0") > 1:
        raise InputError(
            f"{title} is not a text table, a workbook or a Parquet file. If it is text, give its "
            "--encoding."
        )
    if (kind := given.format or _text_format(text[:_HEAD_BYTES])) in ("arff", "libsvm"):
        return Layout(kind, encoding)
    declared = re.match(rb'"?sep=(.)"?[\r\n]', text)  # Excel's own hint
    stated = given.separator or (declared and declared[1].decode())
    if stated and len((stated := _NAMED_SEPARATORS.get(stated, stated)).encode()) != 1:
        raise InputError(f"--separator must be one character, 'tab' or 'space', not {stated!r}.")

    quoted, heads = training.quoted if given.quoted is None else given.quoted, []
    for separator in stated or _SEPARATORS + (training.separator or ""):
        lines, offsets = delimited.head(text, separator, quoted is not False, count)
        lines = [[], *lines[1:]] if declared else lines
        starts = (text[at : at + 1].decode("latin-1") for at in offsets)
        rows = [Row(number, cells, next(starts), clues) for number, cells in enumerate(lines, 1)]
        heads.append(Head(rows, separator))
    head = max(heads, key=_evenness)
    layout = replace(given, format="text", encoding=encoding, separator=head.separator, sheet=None)
    row_names = given.row_names or training.row_names
    return sniff_header(title, head, replace(layout, quoted=quoted, row_names=row_names))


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
    full = [*filter(head.fits, head.body)]
    is_even, has_values = len(full) >= 0.8 * len(head.body), bool(head.value_columns)
    wide = (row for row in head.rows if len(row.cells) >= head.width - (len(row.cells) > 1))
    is_named = is_even and any(row.has_known_names for row in wide)
    if head.width < 2 or not (is_even or has_values):
        return (is_named,)
    is_clean = is_even and not any(row.words for row in full)
    # A comma may be a decimal mark, unless it also splits a row of names.
    has_names = (head.fits(row) and not row.values for row in head.rows)
    is_clear = is_clean and (head.separator != "," or any(has_names))
    return is_named, is_clean, is_clear, has_values and is_even, has_values, is_even


def _sheet(source: TableSource, wanted: str | None, clues: Clues, count: int) -> tuple[str, Head]:
    """The sheet that was named or numbered, or else the first visible one that has the table."""
    book, merits = source.workbook, {}
    sheets = book.visible or book.names
    if wanted:
        names, numbered = Names(book.names), {str(n): name for n, name in enumerate(book.names, 1)}
        wanted = wanted if names.find(wanted) else numbered.get(wanted, wanted)
        sheets = [book.names[names.position(wanted, source.title, "sheet")]]
    for name in sheets:
        rows = [Row(n, c, "".join(c)[:1], clues) for n, c in enumerate(book.head(name, count), 1)]
        is_named = not clues.names or any(row.has_known_names for row in rows)
        is_table = bool((head := Head(rows)).value_columns) and len(rows) > 3
        merits[name, head] = is_table, is_named, bool(rows)
        if is_table and is_named:
            break
    return max(merits, key=merits.__getitem__)
