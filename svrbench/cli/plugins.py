"""`svrbench plugins`."""

import inspect
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from svrbench.cli.plugin_option import plugin_option
from svrbench.messages import printable
from svrbench.shell import quoted

if TYPE_CHECKING:
    from svrbench.registry.loader import Entry


@click.group()
def plugins() -> None:
    """List, write and check models, kernels, backends and data sets."""


@plugins.command("list")
@click.option(
    "--json",
    "as_json",
    is_flag=True,
    help="Print JSON, which also has each parameter's valid values and search range.",
)
@plugin_option
def list_plugins(as_json: bool) -> None:
    """List the installed plugins and their parameters."""
    from svrbench.cli.terminal import print_faults, print_table, say
    from svrbench.registry import KINDS, installed
    from svrbench.wording import short

    entries = sorted(installed().entries, key=lambda entry: KINDS.index(entry.plugin.kind))
    described = [_described(entry) for entry in entries]
    print_faults()
    if as_json:
        click.echo(json.dumps(described, indent=2, default=repr))
        return
    rows = [
        [
            item["kind"],
            item["name"] + "*" * item["in_default_sweep"],
            " ".join(f"{p['name']}={short(p['default'])}" for p in item["parameters"]),
            item["package"],
            "yes" if item["available"] else "no",
        ]
        for item in described
    ]
    print_table(
        ["kind", "name", "parameters", "package", "available"], rows, wrapped={"parameters"}
    )
    say("\n* Used by `svrbench sweep` unless you name others.")
    for item in described:
        if not item["available"]:
            say(f"{item['name']}: {item['reason']}")
    for plugin in (entry.plugin for entry in entries):
        if (name := installed().name_of(plugin)) != plugin.name:
            say(f"{name}: another {plugin.kind} has taken the name {plugin.name!r}.")


@plugins.command()
@click.argument("folder", metavar="DIR")
@click.option(
    "--kind",
    type=click.Choice(
        ["kernel", "model", "reweighted-model", "cvxpy-model", "baseline", "backend", "dataset"]
    ),
    default="kernel",
    help="The kind of plugin to write. [default: kernel]",
)
def new(folder: str, kind: str) -> None:
    """Write a package with one working plugin, for you to edit.

    DIR is the new folder to write it in, and gives the plugin its name.
    """
    from svrbench.cli.terminal import say
    from svrbench.scaffold import write_package

    name, module = write_package(Path(folder).expanduser(), kind)
    say(f"Wrote the {kind} {name!r} in {module}. Make it your own, and then:", wrap=False)
    say(f"\n  pip install -e {quoted(str(module.parent.absolute()))}", wrap=False)
    say(f"  svrbench plugins check {name}", wrap=False)


@plugins.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@plugin_option
def check(names: tuple[str, ...]) -> None:
    """Test that plugins work as svrbench requires.

    NAME is a plugin, a package or a Python file. With no name, it checks the plugins of --plugin,
    or else all but the data sets that need a download. The exit status is 1 if any check fails.
    """
    from itertools import groupby
    from unittest import SkipTest

    from svrbench.cli.terminal import print_faults, say
    from svrbench.conformance.kit import checks
    from svrbench.errors import ConformanceError
    from svrbench.registry import installed
    from svrbench.wording import counted

    chosen: list[Any] = [*names] or [*map(str, installed().files)]
    failed = 0 if chosen else len(installed().faults)
    everything = [e.plugin for e in installed().entries if not getattr(e.plugin, "is_remote", 0)]
    found = checks(*chosen or everything)
    print_faults()
    for plugin, own in groupby(found, lambda each: each.plugin):
        passed, remarks, has_worked = 0, [], False
        for each in own:
            try:
                each()
                passed, has_worked = passed + 1, has_worked or each.is_of_kind
            except SkipTest as reason:
                remarks.append(f'  Skipped "{each.name}": {reason}')
            except ConformanceError as error:
                remarks.append(f'  FAILED "{each.name}": {error}')
                failed, has_worked = failed + 1, True
        if chosen and not has_worked:
            remarks.append("  FAILED: it did no work that could be checked. See why above.")
            failed += 1
        say(f"{plugin.kind} {plugin.name}: passed {counted(passed, 'check')}")
        for line in "\n".join(remarks).splitlines():
            say(line)
    if failed:
        say(f"\n{counted(failed, 'fault')} to mend.")
        raise SystemExit(1)


def _described(entry: "Entry") -> dict[str, Any]:
    from svrbench.registry import installed

    plugin = entry.plugin
    reason = plugin.unavailable()
    return {
        "kind": plugin.kind,
        "name": installed().name_of(plugin),
        "aliases": plugin.aliases,
        "summary": (inspect.getdoc(plugin) or "").partition("\n")[0],
        "package": entry.package,
        "available": reason is None,
        "reason": reason and printable(reason),
        "in_default_sweep": plugin.in_default_sweep,
        "parameters": [
            {"name": p.name, "default": p.default, "valid": p.valid, "search": p.search}
            for p in plugin.parameters().values()
        ],
    }
