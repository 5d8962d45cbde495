"""Lists of values as a command line writes them: `equal,(1,2),(3,4)` holds three."""

import ast
import re
from contextlib import suppress

_CLOSING = {"(": ")", "[": "]"}
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_OUTER_MARK, _INNER_MARK = re.compile(r"[(\[,]"), re.compile(rf"{_QUOTED}|[()\[\],]")


def split_values(text: str, *, in_tuple: bool = False) -> list[str]:
    """Split `text` at its commas, but not inside a value that starts with a bracket.

    In a tuple, a comma between quotes does not split either. Blank values are kept.
    """
    values: list[str] = []
    start = position = depth = 0
    while mark := (_INNER_MARK if in_tuple or depth else _OUTER_MARK).search(text, position):
        position = mark.end()
        if mark[0] in _CLOSING and (depth or not text[start : mark.start()].strip()):
            depth += 1
        elif mark[0] in _CLOSING.values() and depth:
            depth -= 1
        elif mark[0] == "," and not depth:
            values.append(text[start : mark.start()].strip())
            start = position
    return [*values, text[start:].strip()]


def tuple_items(text: str) -> list[str] | None:
    """The items of "(1, 2)", or of "[1, 2]" as JSON writes it. Any other text gives None."""
    text = text.strip()
    if text[:1] not in _CLOSING or not text.endswith(_CLOSING[text[0]]):
        return None
    *items, last = split_values(text[1:-1], in_tuple=True)
    items += [last] if last else []  # it is blank in "()" and in "(1,)"
    return items if all(items) else None


def unquoted(item: str) -> str:
    """The text that an item in quotes stands for. Any other item is returned as it is."""
    with suppress(SyntaxError, ValueError):
        return str(ast.literal_eval(item)) if re.fullmatch(_QUOTED, item) else item
    return item


def literal(item: str) -> object:
    """An item of no declared type: what Python would read it as, or else the text itself."""
    if (items := tuple_items(item)) is not None:
        return tuple(map(literal, items))
    with suppress(SyntaxError, ValueError, TypeError):
        return ast.literal_eval(item)
    return item
