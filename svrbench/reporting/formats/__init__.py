"""A document as the text of a file."""

from collections.abc import Callable

from svrbench.reporting.document import Document
from svrbench.reporting.formats import html, latex, markdown

FORMATS: dict[str, Callable[[Document], str]] = {
    ".html": html.page,
    ".md": markdown.page,
    ".tex": latex.page,
}
