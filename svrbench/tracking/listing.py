"""What MLflow's lists show of a run: its name, and the settings that tell it from the others."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from svrbench.evaluation.run import Run
from svrbench.wording import short

METHOD = "model and kernel"
"""The parameter that names a run's row in the charts. No plugin's parameter has such a name."""

DATA_TAGS = ("target", "n_rows", "n_columns", "data_hash")
SPLIT_TAGS = ("kind", "folds", "test_size", "seed", "gap", "test_span")
SETTING_TAGS = (*DATA_TAGS, *SPLIT_TAGS, "scale", "warm_start", "search", "n_splits", "cpu")
_OTHER_TAGS = ("key", "tol", "params", "owners", "changed", "split.0")
_SCORE_TAGS = ("score", "score_title", "higher_is_better")
_LONGEST_VALUE, _LONGEST_NAME = 40, 240  # MLflow's column for a name holds 250 characters


@dataclass(frozen=True)
class Listing:
    """A stored run of any format, as far as its name and the views depend on it.

    Attributes
    ----------
    tags
        Some of svrbench's tags as they are stored, without their prefix.
    """

    started: int
    params: Mapping[str, str]
    tags: Mapping[str, str]
    metrics: Mapping[str, float]

    @classmethod
    def of(
        cls,
        started: int,
        params: Mapping[str, str],
        tags: Mapping[str, str],
        metrics: Mapping[str, float],
    ) -> "Listing":
        """Keep what is needed of a run's parameters, tags and metrics."""
        names = (*SETTING_TAGS, *_SCORE_TAGS, *_OTHER_TAGS)
        kept = {name: tags[tag] for name in names if (tag := f"svrbench.{name}") in tags}
        return cls(started, params, kept, metrics)

    def parsed(self, tag: str) -> Any:
        """Return a tag's JSON, or an empty mapping if someone has removed or spoilt the tag."""
        try:
            return json.loads(self.tags[tag])
        except (KeyError, ValueError):
            return {}

    @cached_property
    def settings(self) -> dict[str, Any]:
        """All that was asked for, with the most telling first. A search has its ranges."""
        tags = {name: self.tags.get(name) for name in ("tol", *SETTING_TAGS) if name != "search"}
        asked = self.parsed("params")
        others = self.parsed("search") | tags
        return dict(asked) | {f"svrbench.{k}" if k in asked else k: v for k, v in others.items()}

    @property
    def method(self) -> str:
        """Its model and kernel, as in "glmm-rbf" or "glmm-rbf, tuned"."""
        name = f"{self.params.get('model')}-{self.params.get('kernel')}".removesuffix("-none")
        return f"{name}, tuned" if self.parsed("search") else name


def unique_name(run: Run, own: Listing, taken: Mapping[str, Listing]) -> str:
    """Return a name such as "l1-rbf-native C=10 on diabetes" that no run in `taken` has.

    If another run has that name, the new one adds a setting in which they differ.
    """
    changed = [setting(name, own.settings.get(name)) for name in run.changed]
    words = [run.name, *changed, *["tuned"] * bool(run.search), "on", own.params["dataset"]]
    name = " ".join(words)
    while name in taken:
        other = taken[name].settings
        differing = (setting(k, v) for k, v in own.settings.items() if other.get(k) != v)
        word = next((each for each in differing if each not in words), f"#{run.key[:6]}")
        words.append(word)
        name = " ".join(words)
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 9]}… #{run.key[:6]}"


def setting(name: str, value: object) -> str:
    """Write a setting as "C=10", with a long value cut short."""
    text, most = short(value), 6 if name == "data_hash" else _LONGEST_VALUE
    return f"{name}={text if len(text) <= most else text[:most] + '…'}"


def listing_of(stored: Any) -> Listing:
    """Return the listing of a run that MLflow's search found."""
    data = stored.data
    return Listing.of(stored.info.start_time or 0, data.params, data.tags, data.metrics)
