"""Read a TOML file that a user wrote: a spec or a schema."""

import codecs
import re
import tomllib
from pathlib import Path
from typing import Any

_FILE_NAME = re.compile(r'[=\[,]\s*"([^"\n]*\.[A-Za-z]{2,7})"')  # as a value, in double quotes
_MEANT_ESCAPE = re.compile(r"\\(?:\\|u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8})")
_COMMENT_LINE = re.compile(r"^\s*#.*", re.MULTILINE)


def read_toml(path: Path) -> dict[str, Any]:
    r"""Return the file's content. It is in UTF-8, or in the UTF-16 that PowerShell's `>` writes.

    Raises
    ------
    ValueError
        If it is not TOML, or holds a path such as "C:\temp\new.csv", which TOML would read as
        having a tab and a line break.
    """
    content = path.read_bytes()
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_utf16 else "utf-8-sig")
    for name in _FILE_NAME.findall(_COMMENT_LINE.sub("", text)):
        if "\\" in _MEANT_ESCAPE.sub("", name):
            raise ValueError(
                f"between double quotes, a backslash starts an escape. Write '{name}' in single "
                "quotes"
            )
    return tomllib.loads(text)
