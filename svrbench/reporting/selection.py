"""Choose the runs that a report is about."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, Self

from svrbench.errors import InputError, unknown
from svrbench.evaluation.run import Run
from svrbench.registry.loader import installed
from svrbench.reporting.labels import data_labels


@dataclass(frozen=True)
class Selection:
    """The names to keep, of each kind. Where there are none, all are kept."""

    models: Sequence[str] = ()
    kernels: Sequence[str] = ()
    data: Sequence[str] = ()
    latest: bool = False

    @classmethod
    def given(
        cls, models: Any = None, kernels: Any = None, data: Any = None, latest: bool = False
    ) -> Self:
        """The selection that a user means by lists, or by names with commas between them."""

        def names(value: Any, *, split: bool = True) -> list[str]:
            if isinstance(value, str) and split:
                value = value.split(",")
            each = value if isinstance(value, list | tuple | set) else [value] * (value is not None)
            return [
                str(one if isinstance(one, PurePath) else getattr(one, "name", one)).strip()
                for one in each
            ]

        return cls(names(models), names(kernels), names(data, split=False), bool(latest))

    def __str__(self) -> str:
        """As in "the latest command; models l1, l2", or "" if it keeps everything."""
        named = {"models": self.models, "kernels": self.kernels, "data": self.data}
        parts = [f"{kind} {', '.join(names)}" for kind, names in named.items() if names]
        return "; ".join(["the latest command"] * self.latest + parts)

    def of(self, runs: Sequence[Run]) -> list[Run]:
        """Those of the `runs` that have the names. A name that none has is an error."""
        tables = zip(runs, data_labels(runs), strict=True)
        tests = [
            _matches("model", self.models, [[run.model.name] for run in runs], _aliases("model")),
            _matches(
                "kernel", self.kernels, [[run.kernel.name] for run in runs], _aliases("kernel")
            ),
            _matches(
                "data set",
                self.data,
                [[run.dataset.name, label] for run, label in tables],
                lambda name: [PurePath(name).stem],
            ),
        ]
        if not (kept := [run for run, *passed in zip(runs, *tests, strict=True) if all(passed)]):
            raise InputError(f"No run matches all of these: {self}. Leave out a filter.")
        return kept


def _aliases(kind: str) -> Callable[[str], list[str]]:
    return lambda name: [entry.plugin.name] if (entry := installed().entry(kind, name)) else []


def _matches(
    kind: str,
    wanted: Sequence[str],
    names: Sequence[Sequence[str]],
    other_spellings: Callable[[str], Iterable[str]],
) -> list[bool]:
    """For each run, whether one of its `names` is wanted, in any case."""
    known = {name: name.casefold() for own in names for name in own}
    found = set()
    for name in wanted:
        spellings = (each.casefold() for each in (name, *other_spellings(name)))
        if (match := next((each for each in spellings if each in known.values()), None)) is None:
            raise unknown(kind, name, known)
        found.add(match)
    return [not wanted or any(known[name] in found for name in own) for own in names]
