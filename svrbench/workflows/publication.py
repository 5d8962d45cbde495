"""What `report` and `explain` return: findings, a page and a table, any of which can be written."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from svrbench.files import check_destination, writing
from svrbench.reporting.document import Document
from svrbench.reporting.formats import FORMATS
from svrbench.writing import WRITERS, write_table


class Publication(ABC):
    """A document, and the table behind it."""

    findings: list[str]

    @cached_property
    @abstractmethod
    def table(self) -> pd.DataFrame:
        """Its figures."""

    @cached_property
    @abstractmethod
    def _document(self) -> Document: ...

    @cached_property
    def html(self) -> str:
        """The page."""
        return FORMATS[".html"](self._document)

    def write(self, out: str | Path) -> None:
        """Write the page or the table, in the format that the file's name gives."""
        check_publication(out)
        suffix = Path(out).suffix.lower()
        if suffix in WRITERS:
            write_table(self.table, out)
            return
        text = self.html if suffix == ".html" else FORMATS[suffix](self._document)
        with writing(out) as draft:
            draft.write_text(text, encoding="utf-8")

    def __repr__(self) -> str:
        return "\n".join(self.findings)

    def _repr_html_(self) -> str:
        """In a frame, so that its styles leave the notebook's alone."""
        return f'<iframe sandbox srcdoc="{escape(self.html)}" width="100%" height="800"></iframe>'


def check_publication(out: str | Path, inputs: Iterable[Any] = ()) -> None:
    """Refuse now a file that a publication could not, or must not, be written to."""
    check_destination(out, inputs, [*FORMATS, *WRITERS])
