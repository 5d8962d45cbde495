"""The one way by which text reaches a user: errors, warnings, notes and the command's output.

On that way, secrets are hidden, characters that a terminal would obey are escaped, and for a
Python caller flags become keywords.
"""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from svrbench.keywords import with_keywords
from svrbench.secrets import without_secrets
from svrbench.shell import QUOTED, unquoted

_CONTROL = "\x00-\x1f\x7f-\x9f\u2028\u2029"
_BIDIRECTIONAL = "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
_SURROGATE = "\ud800-\udfff"  # how Python keeps the bytes of a file name that is not UTF-8
_UNPRINTABLE = re.compile(f"[{_CONTROL}{_BIDIRECTIONAL}{_SURROGATE}]")

_FLAG_VALUE = re.compile(rf"(--[a-z-]+) ({QUOTED})")

_is_command_line = False  # a global, since the command's threads write messages too


@contextmanager
def on_command_line() -> Iterator[None]:
    """Leave flags as they are in all messages, until the block ends."""
    global _is_command_line
    before, _is_command_line = _is_command_line, True
    try:
        yield
    finally:
        _is_command_line = before


def escaped(text: str) -> str:
    r"""Return `text` with each control or bidirectional character spelt out, as in `\x1b`."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def printable(text: str) -> str:
    """Return `text` as one line that is safe to print: escaped, and without secrets."""
    return escaped(_FLAG_VALUE.sub(_requoted, without_secrets(text)))


def for_reader(message: str) -> str:
    """Return a printable message, whose advice suits the command line or Python as needed."""
    if _is_command_line:
        return printable(message)
    return escaped(with_keywords(without_secrets(message)))


def lines_of(message: str) -> list[str]:
    """Split a message at its line breaks, but for those inside a flag's value."""
    return [found[0] for found in re.finditer(f"(?:{_FLAG_VALUE.pattern}|.)+", message)]


def warn(message: str, category: type[Warning] = UserWarning, *, stacklevel: int = 1) -> None:
    """Warn a Python caller. The arguments are those of `warnings.warn`."""
    warnings.warn(for_reader(message), category, stacklevel=stacklevel + 1)


def note(message: str) -> None:
    """Print a line for a Python caller, on standard error."""
    print(for_reader(message), file=sys.stderr)


def _requoted(found: re.Match[str]) -> str:
    """Write a flag's value as `$'…'` if it will be escaped, so that bash reads it back."""
    flag, quoted = found.groups()
    if not (quoted.startswith("'") and _UNPRINTABLE.search(quoted)):
        return found[0]
    value = re.sub(r"[\\']", r"\\\g<0>", unquoted(quoted))
    return f"{flag} $'{value}'"
