"""The progress bar of a sweep or a tuning."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

Advance = Callable[[str], None]
"""Counts one fit, and shows a text."""


@contextmanager
def progress_bar(fits: int, shown: bool) -> Iterator[Advance]:
    """Give a function to call after each fit. The bar is drawn only on a terminal or notebook."""
    console = Console(stderr=True)
    columns = BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(
        *columns,
        TextColumn("{task.description}", markup=False),
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not (shown and (console.is_terminal or console.is_jupyter)),
    ) as progress:
        bar = progress.add_task("starting the workers", total=fits)
        yield lambda text: progress.update(bar, advance=1, description=text)
