"""Refuse a flag that is given two different values, of which click would keep only the last."""

import copy

import click

from svrbench.errors import InputError, listed


def refuse_repeats(command: click.Command, arguments: list[str], parent: click.Context) -> None:
    """Check the `arguments` of `command`, and those of the subcommand that they name, if any.

    They are parsed as if every option could be repeated, which shows all the values of each. Any
    other fault in them is left for the real parse to report.
    """
    context = click.Context(command, parent, resilient_parsing=True)
    options = [option for option in command.get_params(context) if isinstance(option, click.Option)]
    collector = click.Command(None, params=[*map(_repeatable, options)], add_help_option=False)
    given, rest, _ = collector.make_parser(context).parse_args(list(arguments))
    for option in options:
        values = list(dict.fromkeys(given.get(str(option.name), ())))
        if len(values) > 1 and not (option.multiple or option.count):
            raise _contradiction([o for o in options if o.name == option.name], values)
    if isinstance(command, click.Group) and rest and (sub := command.get_command(context, rest[0])):
        refuse_repeats(sub, rest[1:], context)


def _repeatable(option: click.Option) -> click.Option:
    twin = copy.copy(option)
    twin.multiple = True
    return twin


def _contradiction(options: list[click.Option], values: list[object]) -> InputError:
    """Build the error for the `options` that set one parameter to all these `values`."""
    flags = [flag for option in options for flag in (*option.opts, *option.secondary_opts)]
    if options[0].is_flag:
        return InputError(f"{' and '.join(flags)} contradict each other. Give only one.")
    return InputError(
        f"{flags[0]} takes one value, and was given {listed(map(repr, values))}. Give it once."
    )
