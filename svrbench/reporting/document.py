"""A report's content, as plain text and numbers. Each format escapes it in its own way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

MOST_ROWS = 30
"""A table is cut at this many."""


class Bold(str):
    """The text of a cell that stands out."""

    __slots__ = ()


@dataclass(frozen=True)
class Table:
    """Cells under a `header`. The columns in `text` are aligned left, and the others right."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text: Sequence[int] = (0,)


@dataclass(frozen=True)
class Chart:
    """`draw(axes)` makes the picture, `height` inches tall. `name` is a word for its file."""

    name: str
    caption: str
    draw: Callable[[Any], None]
    height: float = 3.4


@dataclass(frozen=True)
class Section:
    """A heading, and what stands under it.

    `terms` are words with their meanings. `subject` stands for a long title in the names of files.
    """

    title: str
    sentences: Sequence[str] = ()
    tables: Sequence[Table] = ()
    charts: Sequence[Chart] = ()
    commands: Sequence[str] = ()
    terms: Mapping[str, str] = field(default_factory=dict)
    subject: str = ""


@dataclass(frozen=True)
class Document:
    """A whole report."""

    title: str
    subtitle: str
    findings: Sequence[str]
    sections: Sequence[Section] = field(default_factory=tuple)


def compact_table(caption: str, header: list[str], rows: list[list[str]], text: list[str]) -> Table:
    """A table of the columns that are not empty. Short rows are padded."""
    rows = [row + [""] * (len(header) - len(row)) for row in rows]
    kept = [i for i in range(len(header)) if any(row[i] for row in rows)]
    left = [place for place, i in enumerate(kept) if header[i] in text]
    return Table(caption, [header[i] for i in kept], [[row[i] for i in kept] for row in rows], left)


def number(value: float | None, digits: int = 4) -> str:
    """A number to a few significant digits, or nothing for one that is undefined."""
    if value is None or value != value:
        return ""
    if 10 ** (digits - 1) <= abs(value) < 1e7:
        text = f"{value:,.0f}"
    else:
        text = f"{value:#.{digits}g}"
    return "−" + text[1:] if text.startswith("-") else text


def interval_text(low: float, high: float) -> str:
    """As in "2.31 to 2.70"."""
    return f"{number(low, 3)} to {number(high, 3)}"


def p_text(p: float, equals: str = "") -> str:
    """As in "0.032" or "< 0.001"."""
    return "< 0.001" if p < 0.001 else f"{equals}{p:.3f}"
