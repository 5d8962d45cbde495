"""Learn widths by maximising the likelihood of blocks of the training rows.

The time has a bound that does not depend on the number of rows.
"""

from collections.abc import Sequence
from time import perf_counter
from typing import cast

import numpy as np
from scipy.optimize import minimize

from svrbench.api.kernel import Kernel, SumKernel, terms_of
from svrbench.arrays import Array, Index, Rows, dense
from svrbench.compiling.compiled import in_parallel
from svrbench.gram.pairwise import Profile
from svrbench.threads import one_blas_thread
from svrbench.training.widths.blocks import neighbour_blocks, random_blocks
from svrbench.training.widths.kernel import Widths, feature_scales
from svrbench.training.widths.likelihood import Block, Likelihood, Loss

_MOST_CELLS = 2_000_000  # of the rows among which blocks are chosen
_ONE_BLOCK, _BLOCK_ROWS, _BLOCKS = 700, 400, 14
_MOST_WORK = 8e7  # pairs of rows times features, in one evaluation
_FIRST_STEPS, _STEPS, _STEPS_ON_MANY = 14, 36, 25
_PRIOR_SCALE, _PRIOR_GROWTH, _PRIOR_DEGREES = 1.5, 0.5, 2  # of log widths about their mean
_LOG_NOISE, _LOG_SIGNAL, _LOG_WIDTH = (-9.0, 1.0), (-9.0, 5.0), (-7.0, 12.0)
_START_NOISE, _START_SIMILARITY = 0.1, 0.5
_LOSS_UNIT = 100.0
_EVIDENT, _FINEST = 3.0, 100  # a z-score; and the most steps that a narrow width tells apart


def learn_widths(
    kernel: Kernel, x: Rows, y: Array, weights: Array | None, columns: Index, *, rough: bool = False
) -> Widths:
    """The widths under which `kernel` best explains `y`.

    Parameters
    ----------
    kernel
        A kernel of a distance, resolved on `x`.
    columns
        For each feature, the number of its column. The features of one column share a width.
    rough
        Take half the steps, which is enough to compare the trials of a search.
    """
    began, rng = perf_counter(), np.random.default_rng(0)
    rows = _distinct_sample(x, y, weights, rng)
    with one_blas_thread():
        process = _Process(kernel, rows, columns, 0.5 if rough else 1.0)
        n, pairs = len(rows.y), _MOST_WORK / rows.x.shape[1]
        if n <= _ONE_BLOCK and n * n <= pairs:
            process.improve([np.arange(n)], _FIRST_STEPS, is_first=True)
            process.improve([np.arange(n)], _STEPS)
        else:
            _improve_on_blocks(process, n, pairs, rng)
    widths, signals, noise = process.parameters(process.point)
    if isinstance(kernel, SumKernel):  # in units of the noise, so that the best C is near 1
        unit = noise * (1.0 if weights is None else weights.mean())
        return Widths(widths, signals / unit / process.term_weights, perf_counter() - began)
    return Widths(widths * process.stretch(), np.ones(1), perf_counter() - began)


def _improve_on_blocks(process: "_Process", n: int, pairs: float, rng: np.random.Generator) -> None:
    """Learn from random blocks, then from neighbours, with about `pairs` pairs of the `n` rows."""
    size = int(np.clip(pairs / min(n, 1_200), 100, _BLOCK_ROWS))
    count = int(np.clip(pairs / size**2, 2, min(_BLOCKS, -(-n // size)) + 1))
    broad = random_blocks(n, size, 8, rng)
    process.improve(broad[: max(2, count // 3)], _FIRST_STEPS, is_first=True)
    process.start_narrow_term(broad)
    local = neighbour_blocks(process.coordinates(), size, count - 1, rng)
    is_covered = sum(map(len, local)) == n
    process.improve(
        local if is_covered else [broad[0], *local], _STEPS_ON_MANY if count > 6 else _STEPS
    )


class _Process:
    """A Gaussian process whose parameters are improved from their start.

    `point` holds the logarithms of the noise, of each term's signal, and of each term's widths
    relative to the start. `effort` multiplies the number of steps.
    """

    def __init__(self, kernel: Kernel, rows: Block, columns: Index, effort: float) -> None:
        terms = terms_of(kernel)
        self._rows, self._columns, self._effort = rows, columns, effort
        self._kernels = [cast(Profile, term.pairwise()) for _, term in terms]
        self._likelihood = Likelihood(self._kernels, min(len(rows.y), _ONE_BLOCK))
        self.term_weights = np.array([weight for weight, _ in terms])
        self._start = self._starting_widths()
        sizes = 1, len(terms), len(terms) * (columns.max() + 1)
        self._bounds = np.repeat([_LOG_NOISE, _LOG_SIGNAL, _LOG_WIDTH], sizes, axis=0)
        self.point = np.log([_START_NOISE, *2 * self.term_weights, *np.ones(sizes[2])])

    def parameters(self, point: Array) -> tuple[Array, Array, float]:
        """The widths, the signals and the noise at a point."""
        noise, signals, widths = np.split(np.exp(point), [1, 1 + len(self._kernels)])
        return widths.reshape(len(signals), -1)[:, self._columns] * self._start, signals, noise[0]

    def coordinates(self) -> Array:
        """The rows, scaled so that those which the process finds alike lie close together."""
        widths, signals, _ = self.parameters(self.point)
        return self._rows.x * feature_scales(widths, signals)

    def stretch(self) -> float:
        """How much farther apart the rows lie under the first term's widths than under none.

        Widths that are multiplied by this leave `gamma` and `C` their usual meaning.
        """
        x, power = self._rows.x, 1 + self._kernels[0].sums_squares
        spreads = x.std(axis=0) / self.parameters(self.point)[0][0]
        return float(np.mean(spreads**power) ** (1 / power) / (x.std() or 1.0)) or 1.0

    def improve(self, indices: Sequence[Index], steps: int, *, is_first: bool = False) -> None:
        """Move `point` by L-BFGS, with about `steps` evaluations of these blocks' loss.

        With few rows for each column, the prior lets only strong evidence set a width apart. The
        first steps have a looser one, or they would not get far enough to find that evidence.
        """
        rows_per_column = len(self._rows.y) / (self._columns.max() + 1)
        scale = min(_PRIOR_SCALE, np.inf if is_first else _PRIOR_GROWTH * np.sqrt(rows_per_column))
        blocks = [self._rows.take(own) for own in indices]
        options = {"maxfun": int(self._effort * steps), "maxcor": 30, "ftol": 2e-5}
        self.point = minimize(
            self._loss,
            self.point,
            (blocks, scale),
            "L-BFGS-B",
            True,
            bounds=self._bounds,
            options=options,
        ).x

    def start_narrow_term(self, indices: Sequence[Index]) -> None:
        """If the errors go with single values of one column, start a sum's last term narrow in it.

        A date or a shop's number can have such an effect. No gradient leads there from wide widths.
        """
        if len(self._kernels) == 1:
            return
        losses = self._losses(self.point, [self._rows.take(own) for own in indices])
        if not all(losses):
            return
        errors = np.concatenate([loss.residuals for loss in losses if loss])
        x = self._rows.x[np.concatenate(indices)]
        in_order = np.clip(errors / (errors.std() or 1.0), -3, 3)[x.argsort(axis=0, kind="stable")]
        products = sum((in_order[lag:] * in_order[:-lag]).sum(axis=0) for lag in (1, 2, 3))
        feature = int(np.argmax(products))
        if np.max(products) > _EVIDENT * np.sqrt(3 * len(errors)):
            steps, terms = min(len(np.unique(x[:, feature])), _FINEST), len(self._kernels)
            log_widths = self.point[1 + terms :].reshape(terms, -1)[-1]
            log_widths[:] = 1.0
            log_widths[self._columns[feature]] = -np.log(steps * x.shape[1] / 12)
            self.point[terms] = self.point[0] - 1  # its signal, a little below the noise

    def _losses(self, point: Array, blocks: Sequence[Block]) -> list[Loss | None]:
        """Each block's loss, found on all threads."""
        parameters, losses = self.parameters(point), {}

        def find(block: Block) -> None:
            losses[block] = self._likelihood.loss(block, *parameters)

        in_parallel(find, blocks)
        return [losses[block] for block in blocks]

    def _loss(self, point: Array, blocks: Sequence[Block], scale: float) -> tuple[float, Array]:
        """The negative log posterior and its gradient, under a Student-t prior of this `scale`."""
        signals = self.parameters(point)[1]
        logs = point[1 + len(signals) :].reshape(len(signals), -1)
        deviations = logs - logs.mean(axis=1, keepdims=True)
        room = _PRIOR_DEGREES * scale**2 + deviations**2
        value = (_PRIOR_DEGREES + 1) / 2 * np.log(room / (_PRIOR_DEGREES * scale**2)).sum()
        pulls = (_PRIOR_DEGREES + 1) * deviations / room
        gradient = np.append(np.zeros(1 + len(signals)), pulls - pulls.mean(axis=1, keepdims=True))
        for loss in self._losses(point, blocks):
            if loss is None:
                return 1e6, np.zeros(len(point))  # the line search then steps back
            by_columns = [np.bincount(self._columns, own) for own in loss.by_widths]
            value += loss.value
            gradient += np.concatenate([[loss.by_noise], loss.by_signals, *by_columns])
        return value / _LOSS_UNIT, gradient / _LOSS_UNIT

    def _starting_widths(self) -> Array:
        """Each column's spread, times the power of two under which rows are moderately alike."""
        x = self._rows.x
        spreads = np.sqrt(np.bincount(self._columns, x.var(axis=0)))[self._columns]
        spreads[spreads <= 1e-12 * np.abs(x[0])] = 1.0
        z = x[:60] / spreads
        measures = [kernel.measure(z, z) for kernel in self._kernels]

        def miss(factor: float) -> float:
            total = sum(
                weight * kernel.of_measure(m / factor ** (1 + kernel.sums_squares))
                for weight, kernel, m in zip(
                    self.term_weights, self._kernels, measures, strict=True
                )
            )
            return float(abs(np.mean(total) / np.diagonal(total).mean() - _START_SIMILARITY))

        usual = 1 / np.sqrt(x.var() or 1.0)  # as a default gamma has allowed for that variance
        return np.asarray(spreads * min(usual * 2.0 ** np.arange(-8, 9, 0.5), key=miss))


def _distinct_sample(x: Rows, y: Array, weights: Array | None, rng: np.random.Generator) -> Block:
    """Dense rows in random order, with a standardised target.

    Copies of a row are kept once, or they would show that there is no noise.
    """
    chosen = rng.permutation(len(y))[: max(_MOST_CELLS // x.shape[1], 1_000)]
    cells = np.column_stack([dense(x[chosen]), y[chosen]])
    first = np.sort(np.unique(cells.view(f"V{cells[0].nbytes}"), return_index=True)[1])
    own = np.ones(len(first)) if weights is None else weights[chosen[first]]
    centred = cells[first, -1] - cells[first, -1].mean()
    return Block(cells[first, :-1], centred / (centred.std() or 1.0), own / own.mean())
