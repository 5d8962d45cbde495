"""The widths for one set of training rows: equal, given, or learnt once for each kernel."""

from dataclasses import replace
from importlib import import_module

import numpy as np

from svrbench.api.kernel import Kernel, is_of_distance, terms_of
from svrbench.arrays import Array, Index, Rows
from svrbench.errors import InputError
from svrbench.training.widths.kernel import Widths


class WidthSource:
    """Gives the widths that `setting` asks for. Use it for one set of training rows only.

    Parameters
    ----------
    setting
        "learned", or a width for each column.
    columns
        For each feature, the number of its column.
    rough
        As in `learn_widths`.
    """

    def __init__(self, setting: str | tuple[float, ...], columns: Index, rough: bool) -> None:
        self._setting, self._columns, self._rough = setting, columns, rough
        self._learnt: dict[str, Widths] = {}

    def widths(self, kernel: Kernel, x: Rows, y: Array, weights: Array | None) -> Widths:
        """The widths of `kernel` on the training rows.

        They are learnt with its real parameters at their defaults. Otherwise they would undo any
        change of `gamma`, and would have to be learnt again for each.
        """
        if not is_of_distance(kernel):
            raise InputError(
                f"The kernel {kernel.name!r} is no function of a distance, so it takes no widths. "
                "Choose one that is, such as rbf or matern."
            )
        if not isinstance(self._setting, str):
            terms = len(terms_of(kernel))
            given = np.array(self._setting)[self._columns]
            return Widths(np.tile(given, (terms, 1)), np.ones(terms))
        from svrbench.training.widths.learn import learn_widths  # it loads SciPy's optimisers

        real = {name: p.default for name, p in kernel.parameters().items() if float in p.kinds}
        usual = replace(kernel, **real)
        if (key := repr(usual)) not in self._learnt:
            columns = np.unique(self._columns, return_inverse=True)[1]
            resolved = usual.resolve(x, weights)
            self._learnt[key] = learn_widths(resolved, x, y, weights, columns, rough=self._rough)
        return self._learnt[key]


class WidthLearning:
    """Stands for the learning of widths among the plugins that a worker warms up."""

    requires = ()

    def warm_up(self) -> None:
        """Import and compile all that learning runs."""
        from svrbench.training.widths.likelihood import warm_up

        import_module("svrbench.training.widths.learn")
        warm_up()


def width_source(
    setting: str | tuple[float, ...], columns: Index, *, rough: bool = False
) -> WidthSource | None:
    """The source of these widths, or None if they are equal."""
    return None if setting == "equal" else WidthSource(setting, columns, rough)


def check_count(setting: str | tuple[float, ...], columns: int, subject: str) -> None:
    """Refuse given widths that are not one for each of the `columns` of `subject`."""
    if not isinstance(setting, str) and len(setting) != columns:
        raise InputError(
            f"widths has {len(setting):,} values, and {subject} has {columns:,} feature columns. "
            "Give one width for each, in their order."
        )
