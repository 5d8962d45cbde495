"""Show the options of a command under headings in `--help`."""

from typing import Any

import click

TABLE = "The table"
MODELS = "What to fit"
SEARCH = "The search"
SPLITS = "Training and test rows"
FORECASTS = "Dates and forecasts"
EXECUTION = "Running the fits"
OUTPUT = "Where the results go"
FILE = "How the file is written (detected unless given)"
_OTHER = "Options"
_ORDER = TABLE, MODELS, SEARCH, OUTPUT, SPLITS, FORECASTS, EXECUTION, _OTHER, FILE


class HeadedOption(click.Option):
    """An option that `HeadedCommand` lists under `heading`."""

    def __init__(self, *arguments: Any, heading: str | None = None, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.heading = heading


class HeadedCommand(click.Command):
    """A command with too many options for one list."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                heading = option.heading if isinstance(option, HeadedOption) else None
                sections.setdefault(heading or _OTHER, []).append(record)
        for heading in sorted(sections, key=_ORDER.index):
            with formatter.section(heading):
                formatter.write_dl(sections[heading], col_max=22)
