"""The progress bar of a sweep or a tuning."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock

from tqdm import tqdm

from svrbench.messages import printable

Advance = Callable[[str], None]
"""Counts one fit, and shows a text."""

_FORM = "{bar:12} {n_fmt}/{total_fmt} {elapsed} {desc}"


@contextmanager
def progress_bar(fits: int, shown: bool) -> Iterator[Advance]:
    """Give a function to call after each fit. The bar is drawn only on a terminal or notebook."""
    lock = Lock()  # each lane reports from its own thread
    is_watched = shown and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    with tqdm(
        total=fits,
        desc="starting",
        bar_format=_FORM,
        leave=False,
        disable=not is_watched,
        miniters=1,
    ) as bar:

        def advance(text: str) -> None:
            with lock:
                bar.set_description_str(printable(text), refresh=False)
                bar.update()

        yield advance
