"""`svrbench.combine`: a sum or a product of kernels, some of which may be classes of one's own."""

from collections.abc import Sequence

from svrbench.api.kernel import Kernel
from svrbench.errors import InputError
from svrbench.registry.formulas import is_formula, kernel_of_formula
from svrbench.registry.loader import installed


def combine(formula: str, plugins: Sequence[type[Kernel]] = ()) -> type[Kernel]:
    """Return the kernel class for a formula such as "mine+rbf". It goes wherever a name would.

    Parameters
    ----------
    plugins
        The classes that the formula names, and that no installed package or plugin file brings.
    """
    if not (isinstance(formula, str) and is_formula(formula)):
        raise InputError(
            f"Give a sum or a product of names, such as 'rbf+linear', not {formula!r}."
        )
    registry = installed()
    given = {cls.name.casefold(): cls for cls in (registry.find("kernel", p) for p in plugins)}
    return kernel_of_formula(
        formula, lambda name: given.get(name.casefold()) or registry.find("kernel", name)
    )
