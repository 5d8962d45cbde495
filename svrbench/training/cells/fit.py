"""Fit the broad model and the cells, in one go or in parts that other processes can take."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Self

import numpy as np

from svrbench.api.kernel import Kernel
from svrbench.api.training_options import BROAD_CELLS
from svrbench.arrays import Array, Index, Rows
from svrbench.compiling.compiled import in_parallel
from svrbench.evaluation.results import Status, joint_metrics
from svrbench.threads import one_blas_thread
from svrbench.training.cells.tree import Tree, grow
from svrbench.training.expansion import Cells, Expansion
from svrbench.training.train import Trained, TrainingSet
from svrbench.training.widths.kernel import WithWidths

Trainer = Callable[[TrainingSet], Trained]


@dataclass(frozen=True, eq=False)
class CellPlan:
    """All that the cells' fits share, and the training rows of those that are to be fitted."""

    kernel: Kernel
    tree: Tree
    broad: Expansion
    members: Mapping[int, Index]

    def parts(self, size: int) -> list[Self]:
        """The plan in parts of `size` neighbouring cells."""
        cells = list(self.members)
        groups = (cells[start : start + size] for start in range(0, len(cells), size))
        return [replace(self, members={c: self.members[c] for c in group}) for group in groups]


def train_in_cells(data: TrainingSet, size: int | None, trainer: Trainer) -> Trained:
    """The broad model and all cells, on all threads. Up to `size` rows are one exact fit."""
    if size is None or len(data.y) <= size:
        return trainer(data)
    plan, broad = plan_cells(data, size, trainer)
    local = fit_cells(data, plan, trainer)
    assert broad.expansion
    assert local.expansion
    assert local.expansion.cells
    first, rest = broad.expansion, local.expansion
    expansion = Expansion(
        np.append(first.support, rest.support),
        np.append(first.coefficients, rest.coefficients),
        first.intercept,
        replace(local.expansion.cells, starts=local.expansion.cells.starts + len(first.support)),
    )
    return _joint([broad, local], expansion)


def predict_from_some_cells(
    data: TrainingSet, x: Rows, size: int, trainer: Trainer, most: int
) -> tuple[Index, Array]:
    """Fit at most `most` cells. Return the rows of `x` that lie in those, and their predictions.

    The cells are spread evenly over the rows of `x`.
    """
    plan, _ = plan_cells(data, size, trainer)
    reached = sorted(plan.tree.shares(x), key=lambda found: found[0])
    ends = np.cumsum([shares.sum() for _, _, shares in reached])
    places = ends.searchsorted((np.arange(most) + 0.5) / most * ends[-1])
    chosen = reached if len(reached) <= most else [reached[at] for at in np.unique(places)]
    covered = np.zeros(x.shape[0])
    for _, rows, shares in chosen:
        covered[rows] += shares
    members = {cell: plan.members[cell] for cell, _, _ in chosen}
    local, rows = (
        fit_cells(data, replace(plan, members=members), trainer),
        np.flatnonzero(covered > 0.5),
    )
    broad = plan.broad.predict(plan.kernel.pairwise(), x[rows], data.x)
    return rows, broad + data.predict(local, x[rows]) / covered[rows]


def plan_cells(data: TrainingSet, size: int, trainer: Trainer) -> tuple[CellPlan, Trained]:
    """Cut the rows into cells, and fit the broad model."""
    assert data.kernel is not None
    began, n = perf_counter(), len(data.y)
    scales = data.kernel.feature_scales() if isinstance(data.kernel, WithWidths) else 1.0
    with one_blas_thread():
        tree, members = grow(data.x, size, scales)
    seconds = perf_counter() - began + data.learning_time
    sample = np.sort(np.random.default_rng(0).permutation(n)[: min(BROAD_CELLS * size, n // 2)])
    broad = trainer(data.take(sample, data.y[sample]))
    fit = broad.expansion
    assert fit is not None
    within = replace(fit, support=data.rows.searchsorted(fit.support))
    metrics = broad.metrics | {"fit_time": broad.metrics["fit_time"] + seconds}
    plan = CellPlan(data.kernel, tree, within, dict(enumerate(members)))
    return plan, replace(_without_cause(broad), metrics=metrics, regressor=None)


def fit_cells(data: TrainingSet, plan: CellPlan, trainer: Trainer) -> Trained:
    """The plan's cells, as an expansion that is to be added to the broad model's."""
    began, is_used = perf_counter(), np.zeros(len(data.y), bool)
    for rows in plan.members.values():
        is_used[rows] = True
    residuals = data.y.copy()
    x = data.x if is_used.all() else data.x[is_used]
    residuals[is_used] -= plan.broad.predict(plan.kernel.pairwise(), x, data.x)
    seconds = perf_counter() - began
    fits: dict[int, Trained] = {}

    def fit(cell: int) -> None:
        rows = plan.members[cell]
        trained = trainer(data.take(rows, residuals[rows]))
        fits[cell] = replace(_without_cause(trained), warm_start=None, regressor=None)

    with one_blas_thread():
        in_parallel(fit, list(plan.members))
    nothing = Expansion(np.empty(0, np.intp), np.empty(0), 0.0)
    parts = [(c in fits and fits[c].expansion) or nothing for c in range(plan.tree.count)]
    starts = np.cumsum([0, *(len(part.support) for part in parts)])
    expansion = Expansion(
        np.concatenate([part.support for part in parts]),
        np.concatenate([part.coefficients for part in parts]),
        0.0,
        Cells(plan.tree, starts, np.array([part.intercept for part in parts])),
    )
    joint = _joint([fits[cell] for cell in plan.members], expansion)
    return replace(joint, metrics=joint.metrics | {"fit_time": joint.metrics["fit_time"] + seconds})


def _without_cause(trained: Trained) -> Trained:
    """One part that is a constant does not make the model one."""
    return replace(trained, message="") if trained.status.is_sound else trained


def _joint(fits: Sequence[Trained], expansion: Expansion) -> Trained:
    status = Status.worst(fit.status for fit in fits)
    message = next(fit.message for fit in fits if fit.status is status)
    metrics = joint_metrics([fit.metrics for fit in fits])
    return Trained(status, message, metrics, expansion, iterations=sum(f.iterations for f in fits))
