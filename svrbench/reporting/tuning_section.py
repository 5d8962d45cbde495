"""What the searches of one comparison chose: their parameters, inner scores and widths."""

from collections.abc import Iterator

from svrbench.evaluation.ranking import winning_search
from svrbench.evaluation.results import Result
from svrbench.evaluation.run import Run
from svrbench.reporting.accuracy import Comparison
from svrbench.reporting.document import MOST_ROWS, Section, Table, compact_table, number
from svrbench.wording import settings


def tuning_section(comparison: Comparison) -> Iterator[Section]:
    """The section, if any of the entries is a search."""
    searches = [index for index, run in enumerate(comparison.runs) if run.search][:MOST_ROWS]
    if not searches:
        return
    text = (
        "A search scores each trial by cross-validation within the training rows. That inner score "
        "chooses the winner, and so flatters it. The test score is from rows that it never saw."
    )
    tables = [_winners(comparison, searches), *_widths(comparison, searches)]
    title = f"What tuning chose for {comparison.heading}"
    yield Section(title, [text], tables, subject=f"tuning {comparison.name}")


def winning_settings(run: Run) -> str:
    """The values that its search chose, as in "C=10 gamma=0.1"."""
    chosen = _winner(run).chosen
    return settings(chosen, chosen)


def _winner(run: Run) -> Result:
    """Of its searches, one on each split, the one that `--save` takes; or else the first."""
    return winning_search(run) or run.results[0]


def _winners(comparison: Comparison, searches: list[int]) -> Table:
    rows = []
    for index in searches:
        run = comparison.runs[index]
        inner, error = run.mean("inner_score"), run.mean("inner_se")
        rows.append(
            [
                comparison.labels[index] + " (baseline)" * (run.kernel.name == "none"),
                winning_settings(run),
                number(inner) + f" ± {number(error, 2)}" * bool(number(error)),
                number(comparison.means[index]),
                _winner(run).message,
            ]
        )
    score, text = comparison.score, ["Entry", "Winning parameters", "Remarks"]
    header = [*text[:2], f"Inner {score}", f"Test {score}", text[2]]
    caption = "± gives the inner score's standard error."
    if comparison.n_splits > 1:
        caption += (
            f" Each of the {comparison.n_splits:,} splits has its own search. The scores are means "
            "over them, and the parameters are those that saving would take."
        )
    return compact_table(caption, header, rows, text)


def _widths(comparison: Comparison, searches: list[int]) -> Iterator[Table]:
    """Those of the leading search that learnt any, with the narrowest column first."""
    for index in searches:
        run = comparison.runs[index]
        if (stored := comparison.evidence.widths(run)) is None:
            continue
        split = next(i for i, result in enumerate(run.results) if result is _winner(run))
        own = stored[stored["split"] == split]
        if own.empty:
            continue
        widths = own.pivot_table("width", "column", "term", sort=False)
        widths = widths.loc[widths.min(axis=1).sort_values().index]
        rows = [[str(name), *(number(w, 3) for w in row)] for name, row in widths.iterrows()]
        terms = [f"Width in term {term}" for term in widths] if widths.shape[1] > 1 else ["Width"]
        caption = (
            f"The widths that {comparison.labels[index]} learnt. "
            "Each column is divided by its width, so the kernel is most sensitive to the "
            "narrowest. The command svrbench explain measures what each is worth."
            + " Each term of the kernel's sum has its own." * (len(terms) > 1)
            + f" The narrowest {MOST_ROWS} are shown." * (len(rows) > MOST_ROWS)
        )
        yield Table(caption, ["Column", *terms], rows[:MOST_ROWS])
        return
