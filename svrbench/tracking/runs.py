"""An MLflow run as a view of one combination's fits. This file defines the run format."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from svrbench.results import Result, Status, common_figures

SCHEMA = 1
KEY_TAG = "svrbench.key"
SPLIT_TAG = "svrbench.split."

_LONGEST_TEXT = 5_000  # MLflow refuses a tag above 8,000 characters and a parameter above 6,000
_WITHOUT_SPREAD = {"tube", "ridge", "box", "n_train", "n_test", "n_features", "mse_of_mean"}


@dataclass(frozen=True)
class Run:
    """One combination and its result on each split.

    Attributes
    ----------
    key
        Identifies the combination. A new run replaces those with its key that it outdates.
    params
        The plugins' names and parameters.
    context
        How the fits were made. Each entry becomes a tag `svrbench.<name>`.
    """

    key: str
    name: str
    params: Mapping[str, Any]
    context: Mapping[str, Any]
    results: Sequence[Result]

    @property
    def status(self) -> Status:
        """The worst status of the fits."""
        return Status.worst(result.status for result in self.results)

    def split_tags(self) -> dict[str, str]:
        """Each split's row of the results table, as JSON."""
        return {
            f"{SPLIT_TAG}{index}": _json(
                {
                    "status": r.status,
                    "message": r.message,
                    "started": r.started,
                    "hardware": r.hardware,
                    **r.figures,
                }
            )
            for index, r in enumerate(self.results)
        }

    def tags(self) -> dict[str, str]:
        """Everything that is needed to rebuild the results table from one search."""
        context = {
            **self.results[0].machine,
            **self.context,
            "params": self.params,
            "sample": self.results[0].sample,
            "n_splits": len(self.results),
            "schema": SCHEMA,
        }
        return {
            **{f"svrbench.{name}": _text(value) for name, value in context.items()},
            **self.split_tags(),
            "status": self.status,
            "message": next(r.message for r in self.results if r.status is self.status),
            KEY_TAG: self.key,
        }

    def text_params(self) -> dict[str, str]:
        """The parameters that have a value, as MLflow stores them."""
        return {name: _text(value) for name, value in self.params.items() if value is not None}

    def metrics(self) -> list[tuple[str, float, int]]:
        """(name, value, step). A figure that any split lacks is left out, and so never ranked."""
        metrics = []
        for name, values in common_figures(self.results).items():
            if not all(map(math.isfinite, values)):  # MLflow would store infinity as 1.8e308
                continue
            metrics.append((name, fmean(values), 0))
            if len(values) > 1 and name not in _WITHOUT_SPREAD:
                metrics.append((f"{name}_std", stdev(values), 0))
                metrics += [(f"{name}_split", value, step) for step, value in enumerate(values)]
        return metrics


def answers(split_tags: Mapping[str, str]) -> int:
    """How many of a run's splits have an answer."""
    return sum(Status(json.loads(text)["status"]).has_answer for text in split_tags.values())


def outdates(new: Mapping[str, str], old: Mapping[str, str]) -> bool:
    """Whether a run with the split tags `old` has nothing that one with `new` lacks."""

    def processors(tags: Mapping[str, str]) -> set[str]:
        return {json.loads(text)["hardware"].partition(",")[0] for text in tags.values()} - {""}

    return answers(new) >= answers(old) and processors(new) >= processors(old)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=repr)


def _text(value: Any) -> str:
    return (value if isinstance(value, str) else _json(value))[:_LONGEST_TEXT]
