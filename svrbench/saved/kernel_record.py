"""How a saved model names its kernel, and how that kernel is found again."""

import json
from collections.abc import Sequence
from typing import Any

from svrbench.api.kernel import Kernel
from svrbench.errors import InputError
from svrbench.registry import installed


def kernel_record(kernel: Kernel) -> dict[str, Any]:
    """The kernel as plain values. One that they would not bring back is refused."""
    try:
        params = json.loads(json.dumps(kernel.values()))
        is_faithful = _built(type(kernel), params) == kernel
    except (TypeError, ValueError):
        is_faithful = False
    if not is_faithful:
        raise InputError(
            f"The kernel {kernel.name!r} cannot be saved. Its parameters must be all that it "
            "holds, and be numbers, text, None or tuples of these."
        )
    return {"name": kernel.name, "package": installed().package_of(type(kernel)), "params": params}


def kernel_from_record(record: dict[str, Any], plugins: Sequence[type[Kernel]]) -> Kernel:
    """Build the kernel that `record` describes, from `plugins` or an installed package."""
    name, package = record["name"], record["package"]
    given = [plugin for plugin in plugins if plugin.name == name]
    if not given and not installed().knows("kernel", name):
        remedy = f"Install the package {package}" if package else "Give its file to --plugin"
        raise InputError(
            f"The model needs the kernel {name!r}, which is not here. {remedy}, or pass its "
            f"class to svrbench.load as plugins=[…]. {' '.join(installed().faults)}".strip()
        )
    cls = installed().find("kernel", given[0] if given else name)
    if reason := cls.unavailable():
        raise InputError(reason)
    if strange := record["params"].keys() - cls.parameters().keys():
        raise InputError(
            f"The model's kernel {name!r} has the parameter {min(strange)!r}, and the one here "
            "does not. Install the version of it that the model was fitted with."
        )
    return _built(cls, record["params"])


def _built(cls: type[Kernel], params: dict[str, Any]) -> Kernel:
    return cls(**with_tuples(params))


def with_tuples(value: Any) -> Any:
    """JSON's lists as the tuples that they were."""
    if isinstance(value, dict):
        return {name: with_tuples(item) for name, item in value.items()}
    return tuple(map(with_tuples, value)) if isinstance(value, list) else value
