"""Kernels that are named by a formula, such as `rbf+linear` or `rbf*linear+tanimoto`."""

from collections.abc import Callable

from svrbench.api.combined import combined
from svrbench.api.kernel import Kernel
from svrbench.api.precomputed import Precomputed
from svrbench.errors import InputError


def is_formula(name: str) -> bool:
    """Whether this name of a kernel is a sum or a product of names."""
    return "+" in name or "*" in name


def kernel_of_formula(formula: str, find: Callable[[str], type[Kernel]]) -> type[Kernel]:
    """The kernel that `formula` stands for, in which `*` binds first. `find` gives each part."""
    names = [[name.strip() for name in term.split("*")] for term in formula.split("+")]
    if not all(map(all, names)) or any(bracket in formula for bracket in "()"):
        raise InputError(
            f"Cannot read the kernel {formula!r}. Write a kernel's name on each side of every + "
            "and *, with no brackets, as in rbf*linear+laplacian."
        )
    if numbers := [name for term in names for name in term if name.replace(".", "").isdecimal()]:
        raise InputError(
            f"The kernel {formula!r} has the number {numbers[0]} in it. Leave it out, and set the "
            "parameter weight, which multiplies the second term of a sum."
        )
    classes = tuple(tuple(find(name.partition(":")[0]) for name in term) for term in names)
    if any(Precomputed in term for term in classes):
        raise InputError(
            "A precomputed kernel cannot be part of a sum or a product, since it is no function of "
            "the features. Combine the matrices yourself, and give the file of the result."
        )
    return combined(classes)
