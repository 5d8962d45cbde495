"""Build the plugins of an `SVR` from its keywords."""

from functools import partial
from typing import Any

from svrbench.api.combined import classes_in, parameter_keys
from svrbench.api.plugin import Plugin
from svrbench.errors import InputError, unknown
from svrbench.registry import installed

_SHORTCUTS = {
    "model": ("C", "epsilon", "lam", "nu", "quantile", "expectile"),
    "kernel": ("gamma", "sigma", "degree", "coef0"),
    "backend": ("cache_size", "max_iter"),
}
_UNSET = {"gamma": "scale", "max_iter": -1}  # like None, these leave the plugin its default


def plugin_of(svr: Any, kind: str) -> Any:
    """The model, kernel or backend that an `SVR`'s parameters stand for."""
    given, extra = getattr(svr, kind), getattr(svr, f"{kind}_params") or {}
    is_instance = isinstance(given, Plugin) and given.kind == kind
    cls = type(given) if is_instance else installed().find(kind, given)
    keys_of = partial(parameter_keys, cls, cls.parameters())
    shortcuts = keys_of(_SHORTCUTS[kind])
    values = {
        name: value
        for name, key in shortcuts.items()
        if (value := getattr(svr, key)) is not None and (key, value) not in _UNSET.items()
    }
    has_own_nu = kind == "kernel" and svr.nu is not None and "nu" in cls.parameters()
    if has_own_nu and "nu" not in plugin_of(svr, "model").parameters():
        raise InputError(
            f"nu goes to the model, which has none. For {cls.name}'s, give "
            f"kernel_params={{'nu': {svr.nu}}}."
        )
    if is_instance:
        usual = {n: (getattr(given, n), _UNSET.get(shortcuts[n])) for n in values}
        if clashes := [name for name, value in values.items() if value not in usual[name]]:
            raise InputError(
                f"{clashes[0]} has no effect on {given}, which has its own. Give the {kind} as "
                "a name or a class."
            )
        values = given.values()
    elif kind == "kernel" and installed().find(kind, "poly") in classes_in(cls):
        # This is scikit-learn's default; the plugin's own is 1.
        values = dict.fromkeys(keys_of(["poly.coef0"]), 0.0) | values
    for name in (key for key in extra if not keys_of([str(key)])):
        raise unknown(f"parameter of {cls.name}", name, cls.parameters())
    if reason := cls.unavailable():
        raise InputError(reason)
    return cls(**values | {name: extra[key] for name, key in keys_of(extra).items()})
