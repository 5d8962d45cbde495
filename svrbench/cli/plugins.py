"""`svrbench plugins`."""

import inspect
import json
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from svrbench.registry.loader import Entry


@click.group()
def plugins() -> None:
    """See the models, kernels, backends and data sets."""


@plugins.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with the valid ranges too.")
def list_plugins(as_json: bool) -> None:
    """Show each plugin with its parameters, its package and whether it can run."""
    from svrbench.cli.terminal import print_faults, print_table, say, short
    from svrbench.registry import KINDS, installed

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
    say("\n* Part of a bare `svrbench sweep`.")
    for item in described:
        if not item["available"]:
            say(f"{item['name']}: {item['reason']}")


def _described(entry: "Entry") -> dict[str, Any]:
    plugin = entry.plugin
    reason = plugin.unavailable()
    return {
        "kind": plugin.kind,
        "name": plugin.name,
        "aliases": plugin.aliases,
        "summary": (inspect.getdoc(plugin) or "").partition("\n")[0],
        "package": entry.package,
        "available": reason is None,
        "reason": reason,
        "in_default_sweep": plugin.in_default_sweep,
        "parameters": [
            {"name": p.name, "default": p.default, "valid": p.valid, "search": p.search}
            for p in plugin.parameters().values()
        ],
    }
