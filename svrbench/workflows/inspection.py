"""Show a file as a sweep would read it: as a DataFrame, or as its schema."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from svrbench.data import notes
from svrbench.data.formats.typed import INDEX
from svrbench.data.options import ReadOptions, shaped
from svrbench.data.read import read
from svrbench.data.schema_file import schema_toml
from svrbench.data.sniff import sniff
from svrbench.data.source import TableSource
from svrbench.errors import InputError
from svrbench.messages import warn
from svrbench.planning.frames import series_of


def read_table(path: str | Path, **options: Any) -> pd.DataFrame:
    """Read a file as a sweep would, into columns of numbers, timestamps, categories and text.

    It warns of any row that it leaves out below the header, such as units or a total.

    Parameters
    ----------
    path
        Delimited text, a workbook, Parquet, ARFF or LIBSVM, each perhaps gzipped.
    **options
        `schema`, `sheet`, `header`, `separator`, `encoding`, `decimal`, `dates`, `categorical` and
        `na_values`, as in a sweep.
    """
    source = TableSource.of("", Path(path))
    schema = sniff(source, ReadOptions.of(options))
    # With no target, no row is left out for the lack of one.
    columns = tuple(replace(c, role="ignore") if c.role == "target" else c for c in schema.columns)
    shown = [
        at for at, c in enumerate(columns) if c.name and (c.role != "index" or c.kind != "number")
    ]
    parsed = read(source, replace(schema, columns=columns), shown).checked()
    for note in notes.skipped_rows(schema.layout):
        warn(f"In {source.title}: {note}.", stacklevel=2)
    series = [series_of(parsed, position) for position in parsed.columns]
    index = [each.rename(None) for each in series if str(each.name).startswith(INDEX)]
    if not (named := [each for each in series if not str(each.name).startswith(INDEX)]):
        raise InputError(
            f"No column of data was found in {source.title}. Check that it is a table, or say how "
            "it is laid out with --header and --separator."
        )
    frame = pd.concat(named, axis=1)
    return frame.set_index(index) if index else frame


def schema(path: str | Path, **options: Any) -> str:
    """Return the schema of a file as TOML, to be edited and given back as `schema`.

    Whatever keeps the file from being read is listed at the top, in comments.

    Parameters
    ----------
    **options
        Those of `read_table`, and `target`, `features` and `drop`.
    """
    source = TableSource.of("", Path(path))
    named = shaped("target", options.pop("target", None) or ())
    first, *others = named if isinstance(named, tuple) else (named,)
    given = ReadOptions.of(options | {"target": first}, ("target", "features", "drop", "weights"))
    found = sniff(source, replace(given, drop=(*given.drop, *others)))
    places, problems = (
        {found.names.position(n, source.title) for n in others},
        read(source, found).problems,
    )
    columns = (
        replace(c, role="target") if at in places else c for at, c in enumerate(found.columns)
    )
    return schema_toml(replace(found, columns=tuple(columns)), problems)
