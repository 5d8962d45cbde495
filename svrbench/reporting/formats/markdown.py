"""The findings and tables in GitHub's Markdown."""

import re
from collections.abc import Iterable
from textwrap import indent

from svrbench.reporting.document import Bold, Document, Table


def page(document: Document) -> str:
    """The report without its charts."""
    blocks = [f"# {_text(document.title)}", _text(document.subtitle)]
    blocks.append("\n".join(f"- {_text(finding)}" for finding in document.findings))
    for section in document.sections:
        blocks += [f"## {_text(section.title)}", _text(" ".join(section.sentences))]
        blocks += [indent(command, "    ", lambda _: True) for command in section.commands]
        blocks.append("\n".join(f"- {_text(w)}: {_text(m)}" for w, m in section.terms.items()))
        blocks += [_table(table) for table in section.tables]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rule = line(":--" if i in table.text else "--:" for i in range(len(table.header)))
    header, *rows = (line(map(_cell, row)) for row in (table.header, *table.rows))
    return "\n".join([header, rule, *rows, "", _text(table.caption)])


def _cell(text: str) -> str:
    return f"**{_text(text)}**" if isinstance(text, Bold) else _text(text)


def _text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&#~$]|^[-+]|(?<=^\d)[.)](?= ))", r"\\\1", " ".join(text.split()))
