"""Write the commands that svrbench prints, so that the user can paste them into a shell.

On Windows that is cmd.exe or PowerShell, and a program cannot tell which, so one spelling has to
serve both. Elsewhere it is a POSIX shell.
"""

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

IS_WINDOWS = os.name == "nt"

QUOTED = r"""(?:'[^']*'(?:"'"'[^']*')*|"(?:[^"]|"")*")"""
"""The pattern of a word in quotes, as `quoted` writes it on any platform."""

_PLAIN_ON_WINDOWS = re.compile(r"--[\w-]+|(?!-)[\w./:=+-]+", re.ASCII)
# What PowerShell acts on between double quotes, and what no line of a command can hold.
_NEEDS_BACKTICK = re.compile(r"[`“”„\t\n\r]|\$(?=[\w({?^$:])")
_LETTERS = {"\t": "t", "\n": "n", "\r": "r"}
_CMD_OPERATOR = re.compile(r"[&|<>^]")


@dataclass(frozen=True)
class Variable:
    """A word that the shell takes from the environment, so that its value is never printed."""

    name: str


def quoted(word: str) -> str:
    """Return `word` as one argument of a command, in quotes if it needs them.

    On Windows, a word such as `$total` gets PowerShell's escape, a backtick. cmd.exe passes that
    on, so the word is wrong there; without it, PowerShell would run a column called `$(command)`.
    """
    if not IS_WINDOWS:
        return shlex.quote(word)
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    word = _NEEDS_BACKTICK.sub(lambda found: "`" + _LETTERS.get(found[0], found[0]), word)
    word = re.sub(r'\\+(?="|\Z)', r"\g<0>\g<0>", word)  # before a quote, a backslash is an escape
    return '"' + word.replace('"', '""') + '"'


def unquoted(word: str) -> str:
    """Return the text of a word that `quoted` wrote."""
    if not word.startswith('"'):
        return shlex.split(word)[0] if word.startswith("'") else word
    word = re.sub(r'(\\+)\1(?="|\Z)', r"\1", word[1:-1].replace('""', '"'))
    characters = {letter: character for character, letter in _LETTERS.items()}
    return re.sub("`(.)", lambda found: characters.get(found[1], found[1]), word)


def command_line(words: Iterable[str]) -> str:
    """Return the command that has these words."""
    return " ".join(map(quoted, words))


def with_environment(
    words: Sequence[str | Variable],
    variables: Mapping[str, str | Variable],
    path_before: str | None = None,
    path_after: str | None = None,
) -> str:
    """Return a command that runs with more `variables`, and with folders added to the PATH.

    The user's shell is left as it was. cmd.exe and PowerShell set variables in different ways, but
    both can start a new cmd.exe, whose command stands in quotes. So on Windows, `words` can have no
    quotes of their own, and must hold no space.
    """
    spell = _in_cmd if IS_WINDOWS else _in_sh
    settings = {name: spell(value) for name, value in variables.items()}
    if path_before or path_after:
        folders = filter(None, [path_before, Variable("PATH"), path_after])
        settings = {"PATH": (";" if IS_WINDOWS else ":").join(map(spell, folders)), **settings}
    command = " ".join(map(spell, words))
    if not IS_WINDOWS:
        return " ".join([*(f"{name}={value}" for name, value in settings.items()), command])
    # A space before && would become part of the value. An inherited variable is set already.
    steps = [f"set {name}={value}" for name, value in settings.items() if value != f"%{name}%"]
    return f"cmd /c {quoted('&& '.join([*steps, command]))}"


def _in_sh(word: str | Variable) -> str:
    return f'"${word.name}"' if isinstance(word, Variable) else shlex.quote(word)


def _in_cmd(word: str | Variable) -> str:
    return f"%{word.name}%" if isinstance(word, Variable) else _CMD_OPERATOR.sub(r"^\g<0>", word)
