"""Open a report in Chromium, and check what must hold for any page at any width."""

import itertools
from pathlib import Path

import numpy as np

WIDTHS = 390, 1280
_CHARTS = """() => [...document.querySelectorAll("svg")]
  .filter(e => e.checkVisibility()).map(svg => {
    const edges = e => (r => [r.left, r.top, r.right, r.bottom])(e.getBoundingClientRect())
    const size = t => parseFloat(getComputedStyle(t).fontSize) * svg.getScreenCTM().a
    const labels = [...svg.querySelectorAll("text")]
    return [edges(svg), labels.map(t => [t.textContent, edges(t), size(t)])]
})"""
_CUT = """() => [...document.querySelectorAll("html, .scroll, td, th")]
    .filter(e => e.scrollWidth > e.clientWidth + 1 || e.getBoundingClientRect().right > innerWidth)
    .map(e => e.tagName + " " + e.textContent.slice(0, 80))"""


def open_and_inspect(page, path="report.html"):
    """Fail on any error or request, and on text that overlaps, is cut or is tiny, at either width.

    Return the number of charts. The page is left at the wider width.
    """
    address, events = Path(path).absolute().as_uri(), []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", events.append)
    page.on("request", lambda request: events.append(request.url))
    page.goto(address)
    assert [event for event in events if not str(event).startswith("data:")] == [address]
    (count,) = {inspect(page, width) for width in WIDTHS}
    return count


def inspect(page, width):
    """Check the layout at one width, and return the number of charts that it shows."""
    page.set_viewport_size({"width": width, "height": 900})
    if page.locator("#findings").count():  # a page made from Markdown has no styles of ours
        assert page.evaluate(_CUT) == []
    charts = page.evaluate(_CHARTS)
    for frame, labels in charts:
        assert min(size for _, _, size in labels) >= 11
        boxes = [(text, np.add(box, [1, 2, -1, -2])) for text, box, _ in labels if text.strip()]
        for text, box in boxes:
            assert min(*(box[:2] - frame[:2]), *(frame[2:] - box[2:])) >= 0, (width, text)
        for (one, a), (other, b) in itertools.combinations(boxes, 2):
            assert (a[:2] >= b[2:]).any() or (b[:2] >= a[2:]).any(), (width, one, other)
    return len(charts)
