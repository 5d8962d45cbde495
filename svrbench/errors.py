"""The errors that svrbench raises on purpose. Each says what went wrong and what to do next."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from traceback import walk_tb

from svrbench.keywords import protected
from svrbench.messages import escaped, for_reader, lines_of
from svrbench.secrets import without_secrets


class SvrbenchError(Exception):
    """The base class of svrbench's errors.

    Write the message for the command line. `str(error)` gives it as its reader should see it,
    which in Python is with keywords in place of flags.
    """

    def __str__(self) -> str:
        return "\n".join(map(for_reader, lines_of(super().__str__())))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"


class InputError(SvrbenchError, ValueError):
    """An option is wrong, or the data cannot be used. The message says how to mend it."""


class NotApplicableError(InputError):
    """The plugins cannot be used together on this data. A sweep skips the combination."""


class FitError(SvrbenchError, RuntimeError):
    """A plugin gave no usable answer."""


class TrackingError(SvrbenchError):
    """The journal or the MLflow store cannot be used."""


class ConformanceError(SvrbenchError, AssertionError):
    """A plugin failed one of the checks of `svrbench plugins check`."""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """Build the error for a name that is not among `known`, with the nearest as a suggestion."""
    names = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), names, n=1)
    hint = f" Did you mean {names[nearest[0]]!r}?" if nearest else ""
    choices = f" Choose from: {listed(names.values())}." if names else " There are none."
    return InputError(f"Unknown {what} {name!r}.{hint}{choices}")


def refuse_all(title: str, problems: Sequence[str], most: int = 30) -> None:
    """Raise one error for all the problems of the thing called `title`, if it has any."""
    if len(problems) > 1:
        lines = [problem.removeprefix(f"In {title}, ") for problem in problems[:most]]
        lines += [f"and {len(problems) - most:,} more"] * (len(problems) > most)
        raise InputError("\n- ".join([f"{title} has {len(problems):,} problems:", *lines]))
    if problems:
        raise InputError(problems[0])


def listed(names: Iterable[str], most: int = 20) -> str:
    """Join users' names for a message, so that each stays text, and cut a long list short."""
    names = list(names)
    rest = len(names) - most
    shown = (escaped(protected(name)) for name in names[:most])
    return ", ".join(shown) + (f" and {rest:,} more" if rest > 0 else "")


def itemised(lists: Mapping[str, Sequence[str]], most: int = 20) -> list[str]:
    """A note of the form "what: a, b" for each list that is not empty."""
    return [f"{what}: {listed(names, most)}" for what, names in lists.items() if names]


def as_written(error: BaseException) -> str:
    """Return an error's message with its flags, to be stored for readers of either kind."""
    is_own = isinstance(error, SvrbenchError)
    return without_secrets(Exception.__str__(error) if is_own else str(error))


def describe(error: BaseException) -> str:
    """Put any exception in one line. Foreign ones keep their type, which is often the clue."""
    text = " ".join(as_written(error).split())
    return text if isinstance(error, SvrbenchError) else f"{type(error).__name__}: {text}"


def describe_bug(error: BaseException, modules: Iterable[str]) -> str:
    """Return `describe(error)` with the last line of these plugin modules that it passed through.

    A plugin's author sees no traceback, and so needs the place. svrbench's own errors get none.
    """
    names = set(modules)
    places = [
        # Code that was sent to a worker by value has lost its `co_filename`.
        f" ({Path(frame.f_globals.get('__file__', 'your code')).name}, line {line})"
        for frame, line in walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") in names and not isinstance(error, SvrbenchError)
    ]
    return "".join([describe(error), *places[-1:]])
