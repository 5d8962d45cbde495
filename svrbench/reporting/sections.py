"""Lay out the findings, tables and charts of an experiment."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from svrbench.evaluation.results import Status
from svrbench.evaluation.run import Run
from svrbench.reporting import accuracy_tables, findings, verdict_findings
from svrbench.reporting.accuracy import Comparison, comparisons, current
from svrbench.reporting.charts import accuracy as accuracy_charts
from svrbench.reporting.charts import curves
from svrbench.reporting.charts.ranking import critical_difference
from svrbench.reporting.charts.style import Palette
from svrbench.reporting.document import MOST_ROWS, Document, Section, Table
from svrbench.reporting.glossary import TERMS
from svrbench.reporting.ranking import Ranking, across_data_sets
from svrbench.reporting.solver_sections import solver_sections
from svrbench.reporting.solvers import backend_comparisons
from svrbench.reporting.tuning_section import tuning_section
from svrbench.wording import counted

_MOST_CHARTED = 12  # comparisons; any further ones get their table only


def document(
    experiment: str, runs: Sequence[Run], found: Sequence[Comparison] | None = None, only: str = ""
) -> Document:
    """The report on `runs`, which come newest first.

    `found` are their comparisons, if those have been made with the runs' predictions. `only` says
    in words how the runs were selected.
    """
    stored, runs = len(runs), current(runs)
    outdated = stored - len(runs)
    found = comparisons(runs) if found is None else found
    contests, ranking, palette = (
        backend_comparisons(runs),
        across_data_sets(found),
        Palette.of(runs),
    )
    sections = [_ranking(ranking, palette)] if ranking else []
    for place, one in enumerate(found):
        section = _accuracy(one, palette, charted=place < _MOST_CHARTED)
        # The sentences of a single comparison are the findings, which stand just above.
        sections += [replace(section, sentences=()) if len(found) == 1 else section]
        sections += tuning_section(one)
    sections += [
        Section("What the words mean", terms=TERMS),
        *solver_sections(contests),
        *_failures(runs),
        _reproducing(runs),
    ]
    data_sets = len({run.data.data_hash for run in runs})
    return Document(
        f"svrbench report: {experiment}",
        f"{counted(len(runs), 'run')} on {counted(data_sets, 'data set')}"
        + f", leaving out {outdated:,} from a model's or kernel's earlier code" * bool(outdated)
        + f". Only {only}" * bool(only),
        list(findings.opening(runs, found, ranking, contests)),
        list(_with_distinct_titles(sections)),
    )


def _with_distinct_titles(sections: Sequence[Section]) -> Iterator[Section]:
    """The sections, with a number after any title that an earlier one has."""
    seen: Counter[str] = Counter()
    for section in sections:
        seen[section.title] += 1
        count = seen[section.title]
        yield section if count == 1 else replace(section, title=f"{section.title} ({count})")


def _accuracy(comparison: Comparison, palette: Palette, *, charted: bool) -> Section:
    charts = (
        (*accuracy_charts.of(comparison, palette), *curves.within(comparison, palette))
        if charted
        else ()
    )
    return Section(
        f"{comparison.data}: predicting {comparison.runs[0].data.target}, by {comparison.score} on "
        f"{comparison.design}",
        verdict_findings.findings(comparison),
        [accuracy_tables.leaderboard(comparison)],
        charts,
        subject=comparison.name,
    )


def _ranking(ranking: Ranking, palette: Palette) -> Section:
    return Section(
        "Across data sets",
        list(findings.across(ranking)),
        list(accuracy_tables.by_data_set(ranking)),
        [critical_difference(ranking, palette), *curves.across(ranking, palette)],
    )


def _failures(runs: Sequence[Run]) -> Iterator[Section]:
    reasons: dict[tuple[Status, str], list[str]] = {}
    for run in runs:
        for result in run.results:
            if not result.status.is_sound:
                reasons.setdefault((result.status, result.message), []).append(run.name)
    rows = []
    for (status, message), names in sorted(reasons.items(), key=lambda pair: -len(pair[1])):
        first, *others = sorted(set(names))
        which = first + (f" and {len(others):,} more" if others else "")
        rows.append([f"{len(names):,}", str(status), which, message])
    if rows:
        caption = f"The commonest {MOST_ROWS} of {len(rows):,} reasons." * (len(rows) > MOST_ROWS)
        header = ["Fits", "Status", "Combination", "Reason"]
        table = Table(caption or "Each reason once.", header, rows[:MOST_ROWS], text=(1, 2, 3))
        yield Section("What failed or was skipped", tables=[table])


def _reproducing(runs: Sequence[Run]) -> Section:
    commands = dict.fromkeys(run.command for run in reversed(runs))
    versions = Counter(
        (pair[0], str(pair[1]))
        for run in runs
        for pair in [*run.machine.get("versions", {}).items(), ("CPU", run.machine.get("cpu"))]
        if pair[1]
    )
    rows = [[name, version, f"{count:,}"] for (name, version), count in sorted(versions.items())]
    table = Table("What the runs were made with.", ["Part", "Version", "Runs"], rows, text=(0, 1))
    return Section("To reproduce it", tables=[table] if rows else [], commands=list(commands))
