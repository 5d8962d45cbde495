"""What is said of a saved model: its errors, and what each column is worth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from svrbench.arrays import Array
from svrbench.errors import listed
from svrbench.reporting.document import Table, number

_MOST_NAMED = 3
_CLEAR, _LEAST_SHARE = 2, 0.02  # a column that matters: in spreads, and of the largest importance


@dataclass(frozen=True)
class Importance:
    """The `mean` and the standard deviation, over shuffles of a column, of the loss in score."""

    column: str
    mean: float
    spread: float


@dataclass(frozen=True, eq=False)
class Effect:
    """The mean prediction at some `values` of one feature: numbers, dates or category labels."""

    name: str
    values: Any
    means: Array


@dataclass(frozen=True, eq=False)
class TargetExplanation:
    """All that is said of one target.

    Attributes
    ----------
    sentences
        On the model's errors, and any caveat.
    score, method
        The title of the score that importance is measured in, and a sentence on how.
    importances
        The most important first.
    actual, predicted
        Of the rows that were shuffled.
    """

    target: str
    sentences: Sequence[str]
    score: str
    method: str
    importances: Sequence[Importance]
    actual: Array
    predicted: Array

    @property
    def findings(self) -> list[str]:
        """Its sentences, and one on the columns that matter most."""
        leading = self.importances[:_MOST_NAMED]
        least = _LEAST_SHARE * leading[0].mean
        clear = [each.column for each in leading if each.mean > max(_CLEAR * each.spread, least, 0)]
        most = f"The prediction of {self.target} depends most on {listed(clear)}."
        return [*self.sentences, most if clear else f"No column clearly helps with {self.target}."]

    def table(self) -> Table:
        """The importances."""
        rows = [(i.column, number(i.mean, 3), f"± {number(i.spread, 2)}") for i in self.importances]
        return Table(self.method, ("column", f"loss in {self.score}", "spread"), rows)
