"""One page that needs no script and no network."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from svrbench.reporting.charts.style import render
from svrbench.reporting.document import Bold, Chart, Document


def page(document: Document) -> str:
    """The whole report, with each chart inline twice: for a wide screen, and for a narrow one."""
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        document=document, svg=_svg, is_bold=lambda cell: isinstance(cell, Bold)
    )


def _svg(chart: Chart, narrow: bool) -> Markup:
    """Matplotlib has escaped the text in it."""
    text = render(chart, "svg", narrow=narrow).decode()
    return Markup(text[text.index("<svg") :])
