"""The errors that svrbench raises on purpose. Each says what went wrong and what to do next."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

_MOST_LISTED = 20


class SvrbenchError(Exception):
    """The root of svrbench's errors."""


class InputError(SvrbenchError, ValueError):
    """A wrong call or unusable data."""


class NotApplicableError(InputError):
    """The plugins cannot be used together on this data. A sweep skips the case."""


class FitError(SvrbenchError, RuntimeError):
    """A plugin gave no usable answer."""


class TrackingError(SvrbenchError):
    """The journal or the MLflow store cannot be used."""


class ConformanceError(SvrbenchError, AssertionError):
    """A plugin breaks its contract."""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """Build the error for a name that is not among `known`, with the nearest as a suggestion."""
    names = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), names, n=1)
    hint = f" Did you mean {names[nearest[0]]!r}?" if nearest else ""
    choices = f" Choose from: {listed(names.values())}." if names else " There are none."
    return InputError(f"Unknown {what} {name!r}.{hint}{choices}")


def listed(names: Iterable[str]) -> str:
    """Join names for a message, cutting a long list short."""
    names = list(names)
    rest = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def itemised(lists: Mapping[str, Sequence[str]]) -> list[str]:
    """A note of the form "what: a, b" for each list that is not empty."""
    return [f"{what}: {listed(names)}" for what, names in lists.items() if names]


def describe(error: BaseException) -> str:
    """Put any exception in one line. Foreign ones keep their type, which is often the clue."""
    text = " ".join(str(error).split())
    return text if isinstance(error, SvrbenchError) else f"{type(error).__name__}: {text}"
