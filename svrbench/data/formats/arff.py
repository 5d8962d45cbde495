"""Weka's ARFF files, whose header declares each column's type."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from svrbench.data.cells import Cells
from svrbench.data.raw import RawTable, check_size
from svrbench.errors import InputError
from svrbench.wording import counted

# Commas and white space both separate, and % starts a comment.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}]|[^\s,{}%]+""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_DATE = re.compile(r"'([^']*)'|([a-zA-Z])\2*")
_DIRECTIVES = {"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "H": "%H"}
_DIRECTIVES |= {"h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "Z": "%z", "X": "%z"}
_DIRECTIVES |= {"z": "%Z", "EEEE": "%A", "E": "%a", "D": "%j"}


def read(title: str, text: str) -> RawTable:
    """The table in an ARFF file, dense or sparse. The weights of its rows are not used."""
    attributes: list[list[str]] = []
    rows: dict[int, list[str]] | None = None
    for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1):
        tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
        if tokens and rows is not None:
            has_weight = len(tokens) > 3 and tokens[-3::2] == ["{", "}"]
            rows[number] = tokens[:-3] if has_weight else tokens
        elif tokens and tokens[0].lower() == "@attribute" and len(tokens) > 2:
            attributes.append(tokens[1:])
        elif tokens and tokens[0].lower() == "@data":
            rows = {}
    if not rows or not attributes:
        raise InputError(f"{title} has no @attribute, or no rows below @data.")
    check_size(title, len(rows), len(attributes))

    # In a sparse row, what is left out is 0, or a nominal attribute's first value.
    zeros = [rest[0] if kind == "{" and rest else "0" for _, kind, *rest in attributes]
    for number, row in rows.items():
        if row[0] == "{":
            given = dict(zip(row[1:-1:2], row[2:-1:2], strict=False))
            rows[number] = [given.pop(str(at), zero) for at, zero in enumerate(zeros)]
            if given or len(row) % 2 or row[-1] != "}":
                raise InputError(
                    f"Row {number} of {title} must hold pairs of an index below {len(zeros)} and "
                    "a value. Correct it, and put quotes around any value with a space."
                )
        elif len(row) != len(attributes):
            raise InputError(
                f"Row {number} of {title} has {counted(len(row), 'value')}, and there are "
                f"{len(attributes)} attributes. Correct it, and put quotes around any with a space."
            )
    columns = zip(attributes, zip(*rows.values(), strict=True), strict=True)
    cells = [Cells(pa.chunked_array([_typed(title, *column)])) for column in columns]
    return RawTable(title, [_unquoted(name) for name, *_ in attributes], cells, np.array([*rows]))


def _typed(title: str, declared: list[str], tokens: Any) -> Any:
    name, kind, *rest = declared
    texts = pa.array([None if token == "?" else _unquoted(token) for token in tokens], pa.string())
    try:
        if kind.lower() in ("numeric", "real", "integer"):
            return texts.cast(pa.float64())
        if kind.lower() == "date":
            form = _JAVA_DATE.sub(_directive, _unquoted(" ".join(rest))) or "ISO8601"
            return pa.array(pd.to_datetime(texts.to_pandas(), format=form, utc=True))
    except (ValueError, KeyError) as error:
        reason = str(error).partition("\n")[0].partition(". You might")[0]
        raise InputError(
            f"The attribute {name} of {title} is not {kind} as declared ({reason}). Correct it, or "
            "write ? for a missing value."
        ) from error
    return texts.dictionary_encode() if kind == "{" else texts


def _directive(match: re.Match[str]) -> str:
    """The `strptime` directive for one part of a Java date format."""
    if match[1] is not None:
        return match[1]
    return _DIRECTIVES.get(match[0]) or _DIRECTIVES[match[2]]


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])
