"""Rewrite the flags in a message as the keywords that a Python caller would give.

Source code words its advice once, for the command line. `add --drop a,b` then reaches Python as
`add drop='a,b'`, and `use --max-rows` as `use max_rows=`.

Text in quotes or backticks is never rewritten, so put users' own text in quotes, and whole shell
commands in backticks. A value of free text is recognised if it is in quotes or ends its clause.
"""

import csv
import re

from svrbench.shell import QUOTED, unquoted

_NUMBER = r"\d+(?:\.\d+)?(?:e-?\d+)?(?![\w-])"
_PLACEHOLDER = r"[A-Z]+(?:\.[a-z]+)?(?=[.,;:)]*(?:\s|$))"
_END_OF_CLAUSE = r"(?=[.,;:)]+(?:\s|$)|$)"
_TEXT = rf"{QUOTED}|(?!(?:instead|too|again|alone)\b)[^\s']*[^\s'.,;:)]{_END_OF_CLAUSE}"

_SWITCHES: tuple[str, ...] = ("force", "sparse", "warm-start", "no-warm-start", "dry-run", "trace")
_SWITCHES += ("calendar", "no-calendar", "latest")
_LISTS = ("features", "drop", "categorical", "na-values", "model", "kernel", "backend")
_VALUES = {
    **dict.fromkeys(("max-rows", "seed", "repeats", "test-size", "folds", "tol"), _NUMBER),
    **dict.fromkeys(
        ("timeout", "jobs", "trials", "inner-folds", "interval", "time-budget"), _NUMBER
    ),
    "timing-repeats": _NUMBER,
    **dict.fromkeys(("data", "test-data", "target", "time", "group", "sheet", *_LISTS), _TEXT),
    **dict.fromkeys(("encoding", "plugin", "scheduler", "out", "save", "figures"), _TEXT),
    **dict.fromkeys(("tracking-uri", "experiment", "tables", "schema"), _TEXT),
    **dict.fromkeys(("score", "weights", "fold-column", "predictions"), _TEXT),
    **dict.fromkeys(("horizon", "lags", "gap", "known"), _TEXT),
    "param": r"[\w.-]+=\S*[^\s.,;)]",
    "header": rf"{_NUMBER}|none\b",
    "separator": rf"{QUOTED}|(?:tab|space)\b",
    "decimal": QUOTED,
    "dates": r"(?:day|month|year)-first\b",
    "scale": r"(?:both|x|none)\b",
    "split": r"(?:random|time|group)\b",
    "target-transform": r"(?:none|sqrt|log|auto)\b",
    "search": r"(?:bayes|random)\b",
    "figure-format": r"(?:svg|pdf)\b",
}
"""For each flag that takes a value, the pattern of one."""
_RENAMED = {"interval": "level", **{f: f"{f}s" for f in ("model", "kernel", "backend", "param")}}

_FLAG = re.compile(rf"(?<![^\s(])--({'|'.join([*_SWITCHES, *_VALUES])})(?![\w=/-]|\.\w)")
_QUOTATION = r"""`[^`]*`|(?<!\w)'(?:[^'\\]|\\.)*'|(?<!\w)"(?:[^"\\]|\\.)*\""""
_QUOTATION_OR_FLAG = re.compile(f"{_QUOTATION}|{_FLAG.pattern}")


def with_keywords(message: str) -> str:
    """Return `message` with each of svrbench's flags, and its value, written as a keyword."""
    parts, position = [], 0
    while found := _QUOTATION_OR_FLAG.search(message, position):
        parts.append(message[position : found.start()])
        text, position = _keyword(found) if found[1] else (found[0], found.end())
        parts.append(text)
    return "".join(parts) + message[position:]


def protected(name: str) -> str:
    """Return a user's name for something, in quotes if it would be mistaken for a flag."""
    return name if with_keywords(name) == name else repr(name)


def _keyword(found: re.Match[str]) -> tuple[str, int]:
    """Return the keyword for a flag that was found, and where the flag's value ends."""
    flag = found[1]
    name = _RENAMED.get(flag) or flag.removeprefix("no-").replace("-", "_")
    if flag in _SWITCHES:
        return f"{name}={not flag.startswith('no-')}", found.end()
    value = f"{_PLACEHOLDER}|{_VALUES[flag]}"
    values = re.compile(f" ({value})(?: or (?!--)({value}))?").match(found.string, found.end())
    if values is None:
        return f"{name}=", found.end()
    literals = (_literal(flag, text) for text in values.groups() if text)
    return f"{name}={' or '.join(literals)}", values.end()


def _literal(flag: str, text: str) -> str:
    """Return the Python source for a flag's value."""
    if _NUMBER in _VALUES[flag] and text != "none":
        return text
    text = unquoted(text) if re.fullmatch(QUOTED, text) else text
    if flag == "param":
        name, _, values = text.partition("=")
        return repr({name: values})
    if flag in _LISTS and '"' in text:  # a name with a comma, which Python takes only in a list
        return repr(next(csv.reader([text])))
    return repr(text)
