"""Make the files of this folder. Run it with a Python that has svrbench at commit f7a287f:

    python tests/released/make.py PATH_OF_THAT_CHECKOUT

That checkout's example package must be installed too.

The files stand for what users of that release have stored, so they are never made again with
newer code. All the data is generated here.
"""

import contextlib
import json
import re
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from new_rows import NEW_ROWS

import svrbench

HERE = Path(__file__).resolve().parent
NO_OWNER = {"uid": 0, "gid": 0, "uname": "", "gname": ""}
ROWS = 24
rng = np.random.default_rng(0)
a, b, c = rng.uniform(0, 10, ROWS).round(2), rng.integers(5, 100, ROWS), rng.normal(size=ROWS)
share, noise = rng.uniform(size=ROWS), rng.normal(0, 0.1, ROWS)
PLAIN = pd.DataFrame({"a": a, "b": b, "c": c.round(2), "y": (a + b / 10 + c**2 + noise).round(3)})
FAILING_BACKEND = """
import svrbench

class Broken(svrbench.Backend):
    name = "broken"

    def solve(self, problem, *, tol, start=None):
        raise ZeroDivisionError("on purpose")
"""


def command(line, status=0):
    done = subprocess.run([sys.executable, "-m", "svrbench", *line.split()], check=False)
    assert done.returncode == status, line


def written(table, name="train.csv", **options):
    table.to_csv(name, index=False, **options)
    return name


def with_column(name, cells, effect):
    """A table whose target depends on the column `name` through `effect`, and on `a`."""
    return pd.DataFrame({name: cells, "a": a, "y": (10 * effect + a + noise).round(3)})


def with_categories(*labels):
    codes = np.arange(ROWS) % len(labels)
    return with_column("kind", [labels[code] for code in codes], codes)


def houses():
    zone = np.resize(["north", "south", "east", None], ROWS)
    sold = pd.Timestamp("2024-01-01") + pd.to_timedelta(3 * b, "D")
    price = 30 * a + 50 * (zone == "east") + b / 2 + noise
    size = np.where(np.arange(ROWS) % 7, (30 + 15 * a).round(1), np.nan)
    return pd.DataFrame({"size": size, "zone": zone, "sold": sold, "y": price.round(1)})


def training_sets():
    """Yield each model's name, its data, and its options for `svrbench.fit`."""
    for name, options in {
        "plain": {},
        "unscaled": {"scale": "none", "kernel": "linear", "model": "l2"},
        "sigmoid": {"kernel": "sigmoid"},
        "poly": {"kernel": "poly", "model": "ls", "params": {"degree": 2, "coef0": 1}},
        "laplacian-quantile": {"kernel": "laplacian", "model": "quantile", "scale": "x"},
        "exponential-glmm": {"kernel": "exponential", "model": "glmm", "params": {"C": 10}},
        "baseline": {"model": "sklearn"},
    }.items():
        yield name, written(PLAIN), options
    yield "houses", houses(), {}
    yield "decimal-commas", written(PLAIN, sep=";", decimal=","), {}
    for name, marks, separator in (
        ("commas", ",.", ","),
        ("points", ".,", ";"),
        ("spaces", " ,", ";"),
    ):
        cells = [f"{20_000 * s:,.2f}".translate(str.maketrans(",.", marks)) for s in share]
        table = with_column("amount", cells, share)
        yield f"thousands-{name}", written(table, sep=separator, decimal=marks[1]), {}
    cells = [f"{20 * v:.2f}" if v > 0 else f"({-20 * v:.2f})" for v in c]
    yield "accounting", written(with_column("balance", cells, c)), {}
    units = {
        "weight": [f"{5 * v:.1f} kg" for v in a],
        "cost": [f"${4 * v:.2f}" for v in b],
        "fee": [f"{6 + 2 * v:.2f} €" for v in c],
        "share": [f"{v:.1%}" for v in share],
        "y": PLAIN.y + 10 * share.round(2),
    }
    yield "units", written(pd.DataFrame(units)), {}
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta((365 * share).round(), "D")
    for name, form in ("day-first", "%d/%m/%Y"), ("month-first", "%m/%d/%Y"):
        yield name, written(with_column("day", days.strftime(form), share)), {}
    moments = pd.Timestamp("2024-01-01") + pd.to_timedelta((6e5 * share).round(), "s")
    yield "iso-times", written(with_column("moment", moments, share)), {}
    for name, labels in {
        "with-gaps": ("red", "green", "blue", None),
        "without-gaps": ("red", "green", "blue"),
        "with-none": ("Brick", "None", "Stone"),
        "with-none-and-gaps": ("Brick", "None", "Stone", None),
        "in-odd-case": ("North", "NORTH", "south", "South ", "Süd-Ost", "Straße"),
        "of-letters": ("a", "A", "b", "Mg"),
    }.items():
        yield f"categories-{name}", written(with_categories(*labels)), {}
    as_categories = {"categorical": "kind"}
    yield "categories-of-numbers", written(with_categories("1", "2", "10", "2.5")), as_categories
    yield "categories-of-codes", written(with_categories("007", "010", "120")), as_categories
    yield "booleans-from-a-file", written(with_categories(True, False)), {}
    yield "booleans-from-a-frame", with_categories(True, False), {}
    yield "booleans-as-categories", with_categories(True, False), as_categories
    marked = with_categories("red", "blue", "unknown").assign(a=np.where(b % 5, a, -999))
    yield "na-values", written(marked[["a", "kind", "y"]]), {"na_values": "-999,unknown"}
    yield "headerless", written(PLAIN, header=False), {"target": "4"}
    target_first = written(PLAIN[["y", "a", "b", "c"]], header=False, sep=" ")
    yield "headerless-target-first", target_first, {"target": "1"}
    lines = (f"{r.y} 1:{r.a} {f'2:{r.b} ' * (r.b % 4 > 0)}3:{r.c}\n" for r in PLAIN.itertuples())
    Path("train.svm").write_text("".join(lines))
    yield "libsvm", "train.svm", {"target": None}
    yield "arrays", (PLAIN[["a", "b", "c"]].to_numpy(), PLAIN.y.to_numpy()), {"target": None}
    wider = PLAIN.assign(id=range(ROWS), constant="x")[["id", "a", "constant", "b", "c", "y"]]
    yield "dropped-columns", written(wider), {"drop": "c"}


def predicted(model, rows):
    if isinstance(rows, str):
        Path("new.csv").write_text(rows, "utf-8")
        rows = "new.csv"
    try:
        return model.predict(rows).tolist()
    except svrbench.InputError:
        return None


def make_models():
    folder = HERE / "models"
    folder.mkdir(exist_ok=True)
    for name, data, options in training_sets():
        model = svrbench.fit(data=data, progress=False, **{"target": "y"} | options)
        model.save(folder / f"{name}.svr")
    shutil.copy("tuned.svr", folder)
    lines = []
    for name, inputs in NEW_ROWS.items():
        model = svrbench.load(folder / f"{name}.svr")
        answers = {key: predicted(model, rows) for key, rows in inputs.items()}
        record = {"features": model.features, "about": model.about, "predictions": answers}
        lines.append(f"{json.dumps(name)}: {json.dumps(record)}")
    (HERE / "predictions.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def make_materns(checkout):
    """Save a model with each `matern` that users had before there was a built-in one."""
    folder = HERE / "materns"
    folder.mkdir(exist_ok=True)
    extras = checkout / "examples/svrbench-extras/svrbench_extras"
    shutil.copy(extras / "matern.py", folder / "package.txt")
    page = (checkout / "docs/plugins.md").read_text("utf-8")
    source = re.search(r"```python\n(.*?)\n\ntable =", page, re.S)[1]
    (folder / "file.txt").write_text(source, "utf-8")
    exec(source, names := {"__name__": "__main__"})  # a class is recorded as a file's kernel is
    table = PLAIN.copy()
    for origin, kernel in ("package", "matern"), ("file", names["Matern"]):
        model = svrbench.fit(data=PLAIN, target="y", kernel=kernel, progress=False)
        model.save(folder / f"{origin}.svr")
        table[origin] = model.predict(PLAIN)
    written(table, folder / "predictions.csv")


def make_store():
    """Archive mlruns/, with each database as SQL in which {FOLDER} stands for this folder."""
    Path("broken.py").write_text(FAILING_BACKEND)
    data = f"--data {written(houses(), 'houses.csv')} --target y --jobs 1"
    grid = "--model l1,quantile --kernel rbf,linear --backend native,libsvm"
    command(f"sweep {data} {grid} --repeats 3")
    grid = "--model l1,glmm --param epsilon=1.1 --kernel rbf"  # glmm is skipped at this epsilon
    command(f"sweep {data} {grid} --backend broken --plugin broken.py", status=1)
    search = "--model l1 --kernel rbf --trials 3 --inner-folds 2 --repeats 3"
    command(f"tune {data} {search} --save tuned.svr")
    report = svrbench.report("report.md")
    report.table.to_json("table.json", orient="table", index=False, double_precision=15)
    Path("findings.json").write_text(json.dumps(report.findings))
    for name in "mlflow", "journal":
        with contextlib.closing(sqlite3.connect(f"mlruns/{name}.db")) as db:
            pragmas = [
                f"PRAGMA {pragma} = {db.execute(f'PRAGMA {pragma}').fetchone()[0]};"
                for pragma in ("journal_mode", "user_version")
            ]
            dump = "\n".join([*pragmas, *db.iterdump()])
        Path(f"{name}.sql").write_text(dump.replace(str(Path.cwd()), "{FOLDER}"), "utf-8")
    names = "mlflow.sql journal.sql mlruns/artifacts houses.csv report.md table.json findings.json"
    with tarfile.open(HERE / "store.tar.xz", "w:xz") as archive:
        for name in names.split():
            archive.add(name, filter=lambda item: item.replace(**NO_OWNER, deep=False))


def make_specs():
    """Write the tables that the specs read, and the results table that each spec gives."""
    folder = HERE / "specs"
    written(houses().assign(street=np.arange(ROWS) // 3), folder / "houses.csv")
    written(houses()[::3].assign(street=9, size=(50 + b[::3])), folder / "later.csv")
    odd = PLAIN.assign(größe=b % 3, day=[f"0{1 + n % 9}/0{1 + n // 9}/2024" for n in range(ROWS)])
    text = odd.assign(b=np.where(b % 5, b, -999)).to_csv(sep="|", decimal=",", index=False)
    (folder / "odd.txt").write_text(f"A title\n{text}", "cp1252")
    with pd.ExcelWriter(folder / "book.xlsx") as book:
        PLAIN[:12].to_excel(book, sheet_name="first", index=False)
        PLAIN.to_excel(book, sheet_name="second", index=False)
    for spec in sorted(folder.glob("*.toml")):
        if spec.stem == "fit":
            svrbench.fit(spec, progress=False).save(spec.with_suffix(".svr"))
        else:
            table = getattr(svrbench, spec.stem.partition("-")[0])(spec, progress=False)
            plan = table.loc[:, :"status"].join(table[["n_train", "n_test", "n_features", "mse"]])
            written(plan, spec.with_suffix(".results.csv"))


def copy_examples(checkout):
    parts = ["# The Python and spec examples in the docs of f7a287f\n"]
    for page in sorted(checkout.glob("docs/*.md")):
        blocks = re.findall(r"```(?:python\n|toml\nversion).*?```", page.read_text("utf-8"), re.S)
        parts += [f"## {page.stem}-{n}\n\n{block}\n" for n, block in enumerate(blocks, start=1)]
    (HERE / "examples.md").write_text("\n".join(parts), "utf-8")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    copy_examples(checkout := Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        make_store()
        make_models()
        make_materns(checkout)
        make_specs()
