"""The tables in LaTeX, to be `\\input` into a document that uses booktabs and graphicx."""

from collections.abc import Sequence

from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

from svrbench.reporting.document import Bold, Document, Table
from svrbench.reporting.short_names import named_tables

_OWN = {
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",  # these two would be read as options of the line break before them
    "*": "{*}",
    "-": "{-}",  # or two would become a dash
    # The text symbols for these two are bitmaps in LaTeX's default font, which journals refuse.
    "²": r"\textsuperscript{2}",
    "†": r"\ensuremath{^\dagger}",
    **{chr(code): chr(code) for code in range(0x400, 0x500)},  # Cyrillic is the font's to provide
}
_ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[
        UnicodeToLatexConversionRule(RULE_DICT, {ord(mark): tex for mark, tex in _OWN.items()}),
        "defaults",
    ],
    unknown_char_warning=False,
)
_LONG_CELL = 40  # a column with longer text than this wraps


def page(document: Document) -> str:
    """One float for each table."""
    return "\n".join(floats(document).values())


def floats(document: Document) -> dict[str, str]:
    """Return each table as a float, by its name. Its label is "tab:" and that name."""
    named = named_tables(document).items()
    return {name: _table(name, section.title, table) for name, (section, table) in named}


def _table(name: str, title: str, table: Table) -> str:
    wide = [i for i in table.text if any(len(row[i]) > _LONG_CELL for row in table.rows)]
    wrapped = f"p{{{0.5 / max(len(wide), 1):.2f}\\linewidth}}"
    columns = "".join(
        wrapped if i in wide else "l" if i in table.text else "r" for i in range(len(table.header))
    )
    lines = [
        r"% This table needs \usepackage{booktabs,graphicx}.",
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}\setlength{\belowcaptionskip}{4pt}",
        rf"\caption{{{_text(title)}. {_text(table.caption)}}}",
        rf"\label{{tab:{name}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        _row(table.header),
        r"\midrule",
        *map(_row, table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _row(cells: Sequence[str]) -> str:
    return (
        " & ".join(rf"\textbf{{{_text(c)}}}" if isinstance(c, Bold) else _text(c) for c in cells)
        + r" \\"
    )


def _text(text: str) -> str:
    tex: str = _ENCODER.unicode_to_latex(" ".join(text.split()))
    return tex.replace("{-}{-}", "-{}-").replace("{-}", "-")
