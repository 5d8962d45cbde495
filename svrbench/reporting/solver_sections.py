"""Lay out the comparisons of backends: their convergence, and a ranking at each tolerance."""

from collections.abc import Iterator, Sequence

from svrbench.reporting import findings, labels
from svrbench.reporting.charts import convergence as convergence_charts
from svrbench.reporting.charts import solvers as solver_charts
from svrbench.reporting.convergence import studies
from svrbench.reporting.document import (
    MOST_ROWS,
    Section,
    Table,
)
from svrbench.reporting.solver_table import backend_table
from svrbench.reporting.solvers import BackendComparison
from svrbench.wording import counted


def solver_sections(comparisons: Sequence[BackendComparison]) -> Iterator[Section]:
    """Those of each set of terms together, with the tightest tolerance first."""
    found = studies(comparisons)
    order = sorted({backend for study in found for backend in study.backends})
    for study in found:
        if charts := list(convergence_charts.of(study, order)):
            title = f"Convergence: {study.terms.text()}" if len(found) > 1 else "Convergence"
            yield Section(title, charts=charts)
        for comparison in study.comparisons:
            yield _ranking(comparison, order, several=len(comparisons) > 1)


def _ranking(comparison: BackendComparison, order: Sequence[str], *, several: bool) -> Section:
    tables, sentences = [backend_table(comparison)], [findings.speed(comparison)]
    if apart := list(_disagreements(comparison)):
        sentences.append(f"Backends disagree on {counted(len(apart), 'problem')}.")
        caption = (
            "Answers that differ in the objective by over twice the tolerance, in R² by over "
            "0.001, or in the count of support vectors. Repeated rows can explain the last."
        )
        columns = ["Problem", "Metric", "Lowest", "Highest"]
        tables.append(Table(caption, columns, apart[:MOST_ROWS], text=range(4)))
    elif comparison.answers:
        sentences.append(
            f"On the {counted(len(comparison.answers), 'problem')} with several answers, the "
            "backends agree on every objective, R² and count of support vectors."
        )
    title = f"Backends: {comparison.conditions}" if several else "Backends"
    return Section(title, sentences, tables, list(solver_charts.of(comparison, order)))


def _disagreements(comparison: BackendComparison) -> Iterator[list[str]]:
    found = list(comparison.disagreements())
    firsts = [next(iter(answers.values())) for answers, _ in found]
    names = labels.entry_labels([attempt.run for attempt in firsts])
    for (answers, metric), first, name in zip(found, firsts, names, strict=True):
        values = {backend: a.result.metrics.get(metric, 0.0) for backend, a in answers.items()}
        ends = min(values, key=values.__getitem__), max(values, key=values.__getitem__)
        yield [
            f"{name} on {first.run.dataset.name}, split {first.split}",
            metric,
            *(f"{values[end]:.8g} ({end}, {answers[end].result.status})" for end in ends),
        ]
