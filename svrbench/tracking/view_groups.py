"""Group the runs whose scores can be compared. Each group has a view in MLflow's UI."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from svrbench.tracking.listing import DATA_TAGS, SPLIT_TAGS, Listing, setting
from svrbench.wording import short


@dataclass(frozen=True)
class ComparableRuns:
    """Runs whose scores can be compared: those with the same data, splits and score."""

    runs: Sequence[Listing]

    @property
    def tags(self) -> Mapping[str, str]:
        """The tags of the first run."""
        return self.runs[0].tags

    @property
    def score(self) -> str:
        """The name of the metric that ranks them."""
        return self.tags.get("score", "r2")

    @property
    def is_ascending(self) -> bool:
        """Whether a lower score is better."""
        return self.tags.get("higher_is_better") == "false"

    @property
    def best(self) -> Listing | None:
        """The run with the best score, if any has one."""
        scored = [run for run in self.runs if self.score in run.metrics]
        pick = min if self.is_ascending else max
        return pick(scored, key=lambda run: run.metrics[self.score], default=None)

    @property
    def headline(self) -> str:
        """As in "l1-rbf: highest R² on diabetes, 0.52". MLflow may cut off its end."""
        if self.best is None:
            return "No run has a score"
        where = f"{self.tags.get('score_title')} on {self.best.params.get('dataset')}"
        extreme = "lowest" if self.is_ascending else "highest"
        return f"{self.best.method}: {extreme} {where}, {short(self.best.metrics[self.score])}"

    @property
    def key(self) -> str:
        """A short hash of their data, splits and score."""
        return hashlib.sha256(repr(_identity(self.runs[0])).encode()).hexdigest()[:8]


def _identity(run: Listing) -> tuple[str | None, ...]:
    return tuple(run.tags.get(name) for name in ("data_hash", "score_title", *SPLIT_TAGS))


def comparable_runs(runs: Iterable[Listing]) -> list[ComparableRuns]:
    """Group the runs. The latest data and splits come first, and of their scores the commonest."""
    groups: dict[tuple[str | None, ...], list[Listing]] = {}
    latest: dict[tuple[str | None, ...], int] = {}

    def splits(run: Listing) -> tuple[str | None, ...]:
        return tuple(run.tags.get(name) for name in ("data_hash", *SPLIT_TAGS))

    for run in sorted(runs, key=lambda run: (run.started, run.tags["key"])):
        groups.setdefault(_identity(run), []).append(run)
        latest[splits(run)] = run.started
    ordered = sorted(groups.values(), key=lambda own: (-latest[splits(own[0])], -len(own)))
    return [ComparableRuns(own) for own in ordered]


def view_names(comparisons: Sequence[ComparableRuns]) -> list[str]:
    """Name each by its data set and score, and by as few settings as tell it from its namesakes."""
    firsts = [each.runs[0] for each in comparisons]
    labels = [f"{run.params.get('dataset')}, {run.tags.get('score_title')}" for run in firsts]
    own = (name for run in firsts for name in run.parsed("owners").get("dataset", ()))
    for name in dict.fromkeys([*own, *DATA_TAGS, *SPLIT_TAGS]):
        words = [setting(name, run.settings.get(name)) for run in firsts]
        seen: dict[str, set[str]] = {}
        for label, word in zip(labels, words, strict=True):
            seen.setdefault(label, set()).add(word)
        pairs = zip(labels, words, strict=True)
        labels = [f"{label}, {word}" if len(seen[label]) > 1 else label for label, word in pairs]
    return labels


def search_filter(comparison: ComparableRuns, comparisons: Sequence[ComparableRuns]) -> str:
    """Return the search that finds a comparison's runs, less any that would spoil its charts."""
    tags, best = comparison.tags, comparison.best
    alike = [each for each in comparisons if each.tags.get("data_hash") == tags.get("data_hash")]
    names = [
        name
        for name in ("score_title", *SPLIT_TAGS)
        if any(other.tags.get(name) != tags.get(name) for other in alike)
    ]
    clauses = [_has_tag(name, tags.get(name)) for name in ["data_hash", *names] if alike]
    # One diverged baseline, at an R² of -30, would flatten all other points into a line.
    if best and best.metrics.get("r2", 0) > 0:
        clauses.append("metrics.r2 > -1")
    return " and ".join(clauses)


def _has_tag(name: str, value: str | None) -> str:
    tag = f"tags.`svrbench.{name}`"
    if value is None:
        return f"{tag} IS NULL"
    if "'" in value:  # MLflow's searches have no escapes, but in a pattern "_" is any character
        return f"{tag} LIKE '{value.replace(chr(39), '_')}'"
    return f"{tag} = '{value}'"
