"""Random columns in every notation that svrbench reads, with the values that they stand for."""

import csv
import gzip
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd

GAPS = ["", "NA", "n/a", "?", "null", "-", "#N/A"]
WORDS = [
    "north",
    "New York",
    "café",
    'the "Inn"',
    "a, b; c",
    "Average",
    "Total",
    "None",
    "-x",
    "x|y",
]
DATES = {
    "%Y-%m-%d": None,
    "%Y/%m/%d": None,
    "%Y-%m-%d %H:%M": None,
    "%Y-%m-%dT%H:%M:%SZ": None,
    "%d %b %Y": None,
    "%d-%b-%y": None,
    "%B %d, %Y": None,
    "%d/%m/%Y": "day-first",
    "%d.%m.%Y": "day-first",
    "%d.%m.%y": "day-first",
    "%d-%m-%y %H:%M": "day-first",
    "%m/%d/%Y": "month-first",
    "%m/%d/%y %I:%M %p": "month-first",
    "%y/%m/%d": "year-first",
}


@dataclass
class Written:
    """A column's cells, their values, and the schema's keys that would settle any doubt."""

    cells: list
    values: list
    keys: dict

    def take(self, rows):
        return Written([self.cells[i] for i in rows], [self.values[i] for i in rows], self.keys)


def numbers(rng, rows, gaps=True):
    mark, places = rng.choice([".", ","]), rng.choice([0, 1, 2, 3, 3, 4])
    group = rng.choice(["", "", "," if mark == "." else ".", " ", "\u00a0", "'"])
    minus = rng.choice(["-{}", "-{}", "−{}", "({})", "{}-"])
    unit = rng.choice(["{}"] * 6 + ["{} kg", "{}m²", "${}", "{} €", "USD {}", "{}%", "{} °C", "K"])
    values = (rng.normal(rng.choice([0, 3]), 1, rows) * 10.0 ** rng.integers(-1, 7)).round(places)
    is_trimmed = rng.random() < 0.5

    def write(value):
        text = f"{abs(value):,.{places}f}"
        text = text.rstrip("0").rstrip(".") if places and is_trimmed else text
        text = text.translate(str.maketrans({",": group, ".": mark}))
        return minus.format(text) if value < 0 else text

    cells = [unit.format(write(value)) for value in values]
    if unit == "K":
        cells = [write(value) + "KMB"[row % 3] for row, value in enumerate(values)]
        values = values * [1000.0 ** (row % 3 + 1) for row in range(rows)]
    column = Written(cells, list(values / 100 if "%" in unit else values), {"decimal": str(mark)})
    # One point and three decimals is a decimal number by convention, but for signs of doubt.
    if group == "." and not places and not (np.abs(values) < 1000).any():
        return numbers(rng, rows, gaps)
    if unit == "K" and not places:  # 1K, 2M and 3B may well be seats
        return numbers(rng, rows, gaps)
    return with_gaps(rng, column) if gaps and group != "." and unit != "K" else column


def dates(rng, rows):
    form = str(rng.choice(list(DATES)))
    start = pd.Timestamp("1995-01-01") + pd.Timedelta(days=int(rng.integers(0, 12_000)))
    minutes = rng.integers(0, 1440 * rng.choice([8, 400, 4000]), rows)
    cells = [(start + pd.Timedelta(minutes=int(m))).strftime(form) for m in minutes]
    values = list(pd.to_datetime(cells, format=form))
    return with_gaps(rng, Written(cells, values, {"dates": DATES[form]} if DATES[form] else {}))


def words(rng, rows):
    first, second, third = rng.choice(WORDS, 3, replace=False).tolist()
    values = [[first, second, first, third][row % 4] for row in range(rows)]
    return Written(list(values), values, {})


def with_gaps(rng, column):
    for row in rng.choice(len(column.cells), rng.choice([0, 0, 1, 2]), replace=False):
        column.cells[row], column.values[row] = str(rng.choice(GAPS)), None
    return column


def random_table(rng):
    rows = int(rng.choice([6, 12, 40]))
    makers = rng.choice([numbers, numbers, dates, words], rng.integers(1, 5))
    columns = {f"col {'abcd'[at]}": make(rng, rows) for at, make in enumerate(makers)}
    return columns | {"y": numbers(rng, rows, gaps=False)}


def random_style(rng):
    return {
        "separator": str(rng.choice([",", ";", "\t", "|", " ", "sheet"])),
        "encoding": str(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])),
        "end": str(rng.choice(["\n", "\r\n"])),
        "title": rng.random() < 0.3,
        "quote_all": rng.random() < 0.2,
        "gzip": rng.random() < 0.1,
    }


def save(table, style, name="t.dat"):
    rows = [list(table), *zip(*(column.cells for column in table.values()), strict=True)]
    rows = [["Measurements"], [], *rows] if style["title"] else rows
    if style["separator"] == "sheet":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(name)
        return Path(name)
    text = io.StringIO()
    quoting = (
        csv.QUOTE_ALL if style["quote_all"] or style["separator"] == " " else csv.QUOTE_MINIMAL
    )
    options = {"delimiter": style["separator"], "lineterminator": style["end"], "quoting": quoting}
    csv.writer(text, **options).writerows(rows)
    encoding = "utf-8" if "−" in text.getvalue() else style["encoding"]
    content = text.getvalue().encode(encoding)
    Path(name).write_bytes(gzip.compress(content) if style["gzip"] else content)
    return Path(name)


def settled(table):
    """The schema that leaves nothing in doubt."""
    return {"columns": {name: column.keys for name, column in table.items()}}
