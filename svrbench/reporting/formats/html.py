"""One page that needs no script and no network."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from svrbench.reporting.charts.style import render
from svrbench.reporting.document import Chart, Document


def page(document: Document) -> str:
    """The whole report, with its charts inline."""
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(document=document, svg=_svg)


def _svg(chart: Chart) -> Markup:
    """Matplotlib has escaped the text in it."""
    text = render(chart, "svg").decode()
    return Markup(text[text.index("<svg") :])
