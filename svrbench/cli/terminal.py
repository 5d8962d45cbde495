"""Plain text and tables that fit the terminal. Users' text is never markup or a control code."""

from collections.abc import Collection, Sequence
from typing import Literal

from rich.console import Console
from rich.table import Table

from svrbench.messages import printable
from svrbench.registry import installed


def say(text: str = "", *, error: bool = False, wrap: bool = True) -> None:
    """Print one paragraph, after a blank line if `text` starts with a line break.

    Any other line break is escaped. Leave a command unwrapped, so that it can be copied.
    """
    blank_line = "\n" * text.startswith("\n")
    _console(error).print(blank_line + printable(text.removeprefix("\n")), soft_wrap=not wrap)


def print_table(
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    *,
    wrapped: Collection[str],
    right: Collection[str] = (),
) -> None:
    """Print the columns that are not empty. Only `wrapped` ones give way to a narrow terminal."""
    kept = [i for i in range(len(header)) if any(row[i] for row in rows)]
    table = Table(box=None, pad_edge=False, collapse_padding=len(kept) > 8)
    for name in (header[i] for i in kept):
        side: Literal["left", "right"] = "right" if name in right else "left"
        table.add_column(
            printable(name), justify=side, no_wrap=name not in wrapped, overflow="fold"
        )
    for row in rows:
        table.add_row(*(printable(row[i]) for i in kept))
    _console(False).print(table)


def print_faults() -> None:
    """Name each plugin that did not load."""
    for fault in installed().faults:
        say(f"Warning: {fault}", error=True)


def _console(error: bool) -> Console:
    return Console(stderr=error, markup=False, emoji=False, highlight=False)
