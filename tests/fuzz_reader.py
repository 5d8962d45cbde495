"""Fuzz the reader: any bytes must give a table or an `InputError`, promptly and in little memory.

It needs atheris: python tests/fuzz_reader.py -max_total_time=600 -timeout=20 -rss_limit_mb=2000
"""

import sys
import tempfile
import tomllib
import warnings
from contextlib import contextmanager
from pathlib import Path

import atheris
import numpy as np
import pandas  # noqa: F401 (imported first, so that only svrbench is instrumented)

from random_tables import random_style, random_table, save

with atheris.instrument_imports(include=["svrbench.data", "svrbench.training"]):
    from svrbench.data.loading import load
    from svrbench.data.options import ReadOptions
    from svrbench.data.source import TableSource
    from svrbench.errors import InputError
    from svrbench.training.preparation import Scaling
    from svrbench.training.preprocessor import Preprocessor, new_source
    from svrbench.workflows.inspection import read_table, schema

FOLDER = Path(tempfile.mkdtemp())
SEEDS = [
    b"@relation r\n@attribute 'a b' date 'yy-MM'\n@attribute c {p,q}\n@attribute y real\n@data\n"
    b"24-01,p,1\n24-02,q,2,{3} % c\n{0 24-03,2 5}\n",
    b"1 1:0.5 2:7\n2 1:0.1\n3 2:8 # c\n",
    b'# c\n"a" "y"\n"p" 1 2\n"q" 2 3\n"r" 4 1\n',
    b"sep=;\nT\n;a;y\n;m;kg\n0;1,5;-999\n1;2;4\n2;(3);5\nTotal;0,5;9\nAverage;;\n* note\n",
    b"400,402,404\n0.1,0.2,1K\n0.3,0.4,2M\n0.5,0.1,3.5B\n",
]
OPTIONS = [{}, {"split": "time"}, {"decimal": ","}, {"dates": "year-first"}, {"header": 2}]


@contextmanager
def refusable():
    """Allow an `InputError`, unless it only wraps a slip in the reader's own code."""
    try:
        yield
    except InputError as error:
        if isinstance(error.__cause__, IndexError | TypeError | AttributeError | AssertionError):
            raise


def check(content):
    path = FOLDER / "table"
    path.write_bytes(content)
    with refusable():
        printed = tomllib.loads(schema(path))
        with refusable():
            read_table(path, schema=printed)
        target = list(printed["columns"])[-1] if printed["columns"] else "y"
        options = ReadOptions(target=target, **OPTIONS[len(content) % len(OPTIONS)])
        table = load("table", TableSource.of("", path), options)
        preprocessor, _ = Preprocessor.learn(table.schema, table.columns, None, Scaling("both"))
        preprocessor.read(new_source(path), {}).features()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    (corpus := FOLDER / "corpus").mkdir()
    for number, content in enumerate(SEEDS):
        (corpus / f"seed-{number}").write_bytes(content)
    for seed in range(40):
        rng = np.random.default_rng(seed)
        style = random_style(rng) | {"gzip": False}
        if style["separator"] != "sheet":  # a changed byte in a zip file only fails its checksum
            table = {name: column.take(range(5)) for name, column in random_table(rng).items()}
            save(table, style, corpus / f"table-{seed}")
    atheris.Setup([*sys.argv, str(corpus)], check)
    atheris.Fuzz()
