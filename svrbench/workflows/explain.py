"""`svrbench.explain`: a saved model's errors on labelled rows, and what each column is worth."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from svrbench.api.parameters import read_fields
from svrbench.api.scores import score_of
from svrbench.errors import InputError
from svrbench.messages import for_reader, warn
from svrbench.planning.options import ExplainOptions
from svrbench.registry.plugin_files import add_plugin_files
from svrbench.reporting.document import Document
from svrbench.saved import archive
from svrbench.saved.model import warnings_of
from svrbench.saved.regressor import FittedModel
from svrbench.workflows.explainer import Explainer
from svrbench.workflows.labelled_rows import LabelledRows
from svrbench.workflows.publication import Publication, check_publication


class Explanation(Publication):
    """A model's errors and its columns' importance, from `explain`. A notebook displays it.

    Attributes
    ----------
    findings
        The model's errors and the columns that matter most, a sentence each.
    """

    def __init__(self, title: str, explainers: Sequence[Explainer], *, progress: bool) -> None:
        self._title, self._explainers = title, explainers
        self.parts = [explainer.explanation(progress=progress) for explainer in explainers]
        self.findings = [for_reader(finding) for part in self.parts for finding in part.findings]

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each `column`'s `importance` and its `spread`, most important first, for each target."""
        rows = [(p.target, i.column, i.mean, i.spread) for p in self.parts for i in p.importances]
        table = pd.DataFrame(rows, columns=["target", "column", "importance", "spread"])
        return table if len(self.parts) > 1 else table.drop(columns="target")

    @cached_property
    def _document(self) -> Document:
        from svrbench.reporting.explanation_page import document  # it loads Matplotlib

        pairs = zip(self._explainers, self.parts, strict=True)
        return document(self._title, self.parts, [e.effects(part.importances) for e, part in pairs])


def explain(
    model: "str | Path | FittedModel",
    data: Any,
    *,
    out: str | Path | None = None,
    score: Any = None,
    weights: str | None = None,
    repeats: int | None = None,
    max_rows: int | None = None,
    seed: int | None = None,
    plugin: Any = (),
    progress: bool = True,
    **options: Any,
) -> Explanation:
    """Measure a model's error on labelled rows, and each column's permutation importance.

    Parameters
    ----------
    model
        A saved model's file, or what `svrbench.fit` or `svrbench.load` returned.
    data
        A DataFrame or a file with the model's columns and its target. If it is the training table,
        a copy of the model is fitted on four fifths of it, and measured on the rest.
    out
        A file for the page (.html, .md, .tex) or the table of importances (.csv, .json, .parquet).
    score
        A name or a function, as in `sweep`. Importance is the loss in it (R²).
    weights
        A column that says how many times each row counts.
    repeats, max_rows, seed
        Each column is shuffled this many times (5), in a sample of at most this many rows (2,000).
    plugin
        A Python file that defines the model's kernel, or a list of such files.
    **options
        Those of `svrbench.read_table`.
    """
    given = {
        "score": score,
        "weights": weights,
        "repeats": repeats,
        "max_rows": max_rows,
        "seed": seed,
    }
    settings = ExplainOptions(**{name: value for name, value in given.items() if value is not None})
    read_fields(settings)
    chosen = score_of(settings.score)
    if out is not None:
        check_publication(out, [model, data, options.get("schema")])
    add_plugin_files(plugin)
    if not isinstance(model, str | Path | FittedModel):
        raise InputError("explain takes a model's file, or a model from svrbench.fit or .load.")
    if isinstance(data, tuple):
        raise InputError(
            "explain takes one table. Add y to it, as a column with the target's name."
        )
    saved = model.current if isinstance(model, FittedModel) else archive.read(model)
    rows = saved.read(data, options, labelled=True)
    for warning in warnings_of(rows):
        warn(warning, stacklevel=2)
    known = (
        LabelledRows.of(*pair, settings.weights) for pair in zip(saved.models, rows, strict=True)
    )
    fair = (own.made_fair(settings.seed, progress=progress) for own in known)
    explainers = [Explainer(own, chosen, settings) for own in fair]
    name = "A model" if isinstance(model, FittedModel) else Path(model).name
    explanation = Explanation(f"{name} on {rows[0].parsed.title}", explainers, progress=progress)
    if out is not None:
        explanation.write(out)
    return explanation
