"""Formats that declare their own columns: Parquet, ARFF and LIBSVM."""

import io
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from svrbench.data.raw import Raw, check_size


def read_parquet(title: str, content: Any, verbatim: bool) -> Raw:
    """A Parquet file. Unless `verbatim`, without any row labels that pandas has stored in it."""
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(pa.BufferReader(content))
    names = [n for n in file.schema_arrow.names if verbatim or not n.startswith("__index_level_")]
    check_size(title, file.metadata.num_rows, len(names))
    table = file.read(names)
    return Raw(title, [name.strip() for name in names], table.columns, np.arange(len(table)) + 1)


def is_arff(text: str) -> bool:
    """Whether `text` starts as an ARFF file does."""
    return bool(re.match(r"(?i)(?:\s++|%.*+)*+@relation\b", text))


def read_arff(title: str, text: str) -> Raw:
    """An ARFF file. Its nominal attributes are categories, even where they look like numbers."""
    import arff

    # The library knows no date attribute. As text, one is read like any other column of dates.
    as_text = re.sub(
        r"""(?im)^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*$""", r"\1string", text
    )
    parsed = arff.loads(as_text)
    frame = pd.DataFrame(parsed["data"], columns=[name for name, _ in parsed["attributes"]])
    nominal = [name for name, kind in parsed["attributes"] if isinstance(kind, list)]
    return Raw.of_frame(title, frame.astype(dict.fromkeys(nominal, "category")))


def is_libsvm(text: str) -> bool:
    """Whether `text` starts with a label and INDEX:VALUE pairs, which are not times of day."""
    lines = [line.partition("#")[0].split() for line in text.split("\n", 50)[:50]]
    pairs = [pair for line in lines for pair in line[1:]][:-1]  # the last may be cut short
    is_pairs = bool(pairs) and all(re.fullmatch(r"(?:\d+|qid):[-+.\deE]+", pair) for pair in pairs)
    return is_pairs and not all(re.fullmatch(r"\d\d?:\d\d", pair) for pair in pairs)


def read_libsvm(title: str, content: bytes) -> Raw:
    """A LIBSVM file. Each feature is called by its index, and the target is `label`."""
    from sklearn.datasets import load_svmlight_file

    x, y = load_svmlight_file(io.BytesIO(content), zero_based=True)
    used = np.unique(x.indices)
    check_size(title, len(y), len(used))
    frame = pd.DataFrame(x[:, used].toarray(), columns=used).assign(label=y)
    return replace(Raw.of_frame(title, frame), target="label", is_sparse=True)
