"""The page that explains a saved model, with its charts."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from svrbench.reporting.charts.style import COLOURS, GREY, MANY_POINTS, clipped
from svrbench.reporting.document import Chart, Document, Section
from svrbench.reporting.explanation import Effect, TargetExplanation
from svrbench.wording import counted

_MOST_BARS = 20


def document(
    title: str, parts: Sequence[TargetExplanation], effects: Sequence[Sequence[Effect]]
) -> Document:
    """The page, with the `effects` of each part's main columns."""
    pairs = zip(parts, effects, strict=True)
    sections = [s for part, own in pairs for s in _sections(part, own, is_alone=len(parts) == 1)]
    findings = [finding for part in parts for finding in part.findings]
    subtitle = f"Its errors on labelled rows, and {counted(len(parts[0].importances), 'column')}"
    return Document(title, subtitle, findings, sections)


def _sections(
    part: TargetExplanation, effects: Sequence[Effect], *, is_alone: bool
) -> Iterator[Section]:
    of, bars = "" if is_alone else f": {part.target}", min(len(part.importances), _MOST_BARS)
    means = np.concatenate([part.predicted.mean(keepdims=True), *(each.means for each in effects)])
    ends = means.min(), means.max()
    caption = "The columns that matter most, with the spread over their shuffles."
    yield Section(
        f"Which columns matter{of}",
        [
            "A column's importance is how much worse the model gets when its values are shuffled "
            "among the rows. Columns that carry the same information share it, and so may each "
            "look small."
        ],
        [part.table()],
        [Chart("importance", caption, partial(_bars, part), 0.9 + 0.24 * bars)],
    )
    yield Section(
        f"What the main columns do{of}",
        [
            "Each chart gives the mean prediction if every row had that value, and kept its others "
            "(partial dependence). It describes the model, and not what a change would cause."
        ],
        charts=[
            Chart("effect", f"The effect of {each.name}.", partial(_effect, part, each, ends), 2.8)
            for each in effects
        ],
    )
    scatter = "A curve is something that the model has missed. A funnel is an uneven error."
    yield Section(
        f"Residuals{of}",
        [f"A residual is the actual {part.target} less the predicted one."],
        charts=[
            Chart("residuals", scatter, partial(_residuals, part)),
            Chart("histogram", "How the residuals are spread.", partial(_histogram, part), 2.6),
        ],
    )


def _bars(part: TargetExplanation, axes: Any) -> None:
    shown = part.importances[:_MOST_BARS]
    places = np.arange(len(shown))
    axes.barh(places, [i.mean for i in shown], xerr=[i.spread for i in shown], color=COLOURS[5])
    axes.set_yticks(places, [clipped(each.column) for each in shown])
    axes.set(xlabel=f"loss in {part.score}", ylim=(len(shown) - 0.4, -0.6))


def _effect(part: TargetExplanation, effect: Effect, ends: tuple[float, float], axes: Any) -> None:
    """Every such chart spans the same predictions, from end to end, so that effects compare."""
    prediction = f"mean predicted {clipped(part.target, 24)}"
    if isinstance(effect.values, list):
        order, places = np.argsort(effect.means), np.arange(len(effect.means))
        axes.plot(effect.means[order], places, "o", color=COLOURS[0])
        axes.plot(ends, [0, 0], linestyle="")
        axes.set_yticks(places, [clipped(effect.values[at]) for at in order])
        axes.set(xlabel=prediction, ylim=(-0.5, len(places) - 0.5))
    else:
        axes.plot(effect.values, effect.means, "o-", color=COLOURS[0], markersize=3.5)
        axes.plot(effect.values[[0, 0]], ends, linestyle="")
        axes.set(xlabel=clipped(effect.name), ylabel=prediction)


def _residuals(part: TargetExplanation, axes: Any) -> None:
    look = {"markersize": 3.5, "alpha": 0.5, "rasterized": len(part.actual) > MANY_POINTS}
    axes.axhline(0, color=GREY, linestyle="--")
    axes.plot(part.predicted, part.actual - part.predicted, "o", color=COLOURS[0], **look)
    axes.set(xlabel=f"predicted {clipped(part.target)}", ylabel="residual")


def _histogram(part: TargetExplanation, axes: Any) -> None:
    axes.hist(part.actual - part.predicted, bins="sqrt", color=COLOURS[0])
    axes.set(xlabel="residual", ylabel="rows")
