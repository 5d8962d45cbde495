"""Name each table and chart after what it shows, for its file and its label in LaTeX.

A paper refers to these names. With places for names, a new data set would put another chart in it.
"""

import re
from collections.abc import Iterable
from itertools import count

from svrbench.reporting.document import Chart, Document, Section, Table

_LONGEST = 50  # characters, so that a name is within a file system's 255 bytes


def named_tables(document: Document) -> dict[str, tuple[Section, Table]]:
    """Return each table with its section, under a name such as "diabetes-table"."""
    found = [(section, table) for section in document.sections for table in section.tables]
    return dict(zip(_distinct((section, "table") for section, _ in found), found, strict=True))


def named_charts(document: Document) -> dict[str, Chart]:
    """Return each chart under a name such as "diabetes-leaderboard"."""
    found = [(section, chart) for section in document.sections for chart in section.charts]
    names = _distinct((section, chart.name) for section, chart in found)
    return {name: chart for name, (_, chart) in zip(names, found, strict=True)}


def _distinct(parts: Iterable[tuple[Section, str]]) -> list[str]:
    """Join each section's subject to a word, and number any name that an earlier one has."""
    names: dict[str, None] = {}
    for section, word in parts:
        text = f"{(section.subject or section.title)[:_LONGEST]} {word}"
        name = "-".join(re.findall(r"[^\W_]+", text.lower().replace("²", "2")))
        numbered = (name + f"-{number}" * (number > 1) for number in count(1))
        names[next(each for each in numbered if each not in names)] = None
    return list(names)
