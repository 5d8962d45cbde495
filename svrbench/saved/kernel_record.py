"""How a saved model names its kernel, and how that kernel is found again."""

import json
from collections.abc import Sequence
from typing import Any, cast

from svrbench.api.combined import CombinedKernel, combined
from svrbench.api.kernel import Kernel
from svrbench.api.precomputed import Precomputed
from svrbench.errors import InputError
from svrbench.registry import installed
from svrbench.registry.loader import CORE, checked, full_name, same_package


def kernel_record(kernel: Kernel) -> dict[str, Any]:
    """The kernel as plain values. One that they would not bring back is refused."""
    if isinstance(kernel, Precomputed):
        raise InputError(
            "A model with a precomputed kernel cannot be kept, since its matrix has no values for "
            "new rows. Compare it with sweep, or with tune and no --save; to predict, use "
            "svrbench.SVR(kernel='precomputed')."
        )
    if isinstance(kernel, CombinedKernel):
        parts = map(kernel_record, kernel.parts)
        terms = [[next(parts) for _ in term] for term in kernel.formula]
        return {"name": kernel.name, "terms": terms, "weights": kernel.weights}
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
    if "terms" in record:
        terms = [[kernel_from_record(part, plugins) for part in term] for term in record["terms"]]
        formula = tuple(tuple(map(type, term)) for term in terms)
        return combined(formula).of([part for term in terms for part in term], record["weights"])
    name, package = record["name"], record["package"]
    cls = _built_in(name) if package == CORE else _users_own(name, package, plugins)
    if reason := cls.unavailable():
        raise InputError(reason)
    if strange := record["params"].keys() - cls.parameters().keys():
        raise InputError(
            f"The model's kernel {name!r} has the parameter {min(strange)!r}, and the one here "
            "does not. Install the version of it that the model was fitted with."
        )
    return _built(cls, record["params"])


def _built_in(name: str) -> type[Kernel]:
    if not installed().knows("kernel", full_name(name)):
        raise InputError(
            f"The model needs the built-in kernel {name!r}, which this svrbench lacks. Upgrade "
            f"svrbench. {' '.join(installed().faults)}".strip()
        )
    return installed().built_in("kernel", name)


def _users_own(name: str, package: str | None, plugins: Sequence[type[Kernel]]) -> type[Kernel]:
    """Find a kernel that `package` brought or, if that is None, a file or a class.

    A class or a file that the user gives may stand for any package, and a kernel that had no
    package may have one by now. A built-in kernel of the same name is never the one.
    """
    registry = installed()
    if given := [plugin for plugin in plugins if plugin.name == name]:
        checked("kernel", given[0])
        return given[0]
    entry = registry.entry("kernel", name)
    if entry and not entry.is_built_in:
        owner = registry.package_of(entry.plugin)
        if package is None or owner is None or same_package(owner, package):
            return cast(type[Kernel], entry.plugin)
    origin = f"the package {package}" if package else "a file or a class"
    namesake = f" The {name!r} of {entry.package} is another kernel." if entry else ""
    remedy = f"Install the package {package}, in a version that has it; give" if package else "Give"
    raise InputError(
        f"The model needs the kernel {name!r} from {origin}, which is not here.{namesake} {remedy} "
        f"its file to --plugin, or pass its class to svrbench.load as plugins=[…]. "
        f"{' '.join(registry.faults)}".strip()
    )


def _built(cls: type[Kernel], params: dict[str, Any]) -> Kernel:
    return cls(**with_tuples(params))


def with_tuples(value: Any) -> Any:
    """JSON's lists as the tuples that they were."""
    if isinstance(value, dict):
        return {name: with_tuples(item) for name, item in value.items()}
    return tuple(map(with_tuples, value)) if isinstance(value, list) else value
