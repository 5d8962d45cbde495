"""Fit a model on a backend: solve its dual problems, certify the answer and polish it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter

import numpy as np

from svrbench.api.backend import Backend
from svrbench.api.kernel import Kernel
from svrbench.api.model import Model, TrainingData
from svrbench.api.parameters import Parameter
from svrbench.arrays import Array, Index, Rows
from svrbench.dual.certificate import certify
from svrbench.dual.constant import why_constant
from svrbench.dual.loss import responses
from svrbench.dual.penalty import Penalty
from svrbench.dual.polish import polish
from svrbench.dual.posing import Posing
from svrbench.dual.problem import Problem
from svrbench.dual.spread import check_precision
from svrbench.dual.warm_start import WarmStart
from svrbench.evaluation.results import Status
from svrbench.gram.definiteness import check_all_rows, check_support
from svrbench.gram.matrix import Centred, Gram, IndefiniteError
from svrbench.gram.pairwise import FeatureMap, Profile
from svrbench.gram.repair import Flipped, convex, repaired
from svrbench.training.rounds import Rounds, first_penalty
from svrbench.training.solver import Solver

TOL = Parameter("tol", kinds=(float,), limits={"above": 0, "below": 1})


@dataclass(frozen=True, eq=False)
class Fit:
    """f(x) = Σ coefficients[i] k(rows[support[i]], x) + intercept, and how it was found.

    `status` and `gap` describe the backend's own answer; the model is that answer polished.
    `message` says why the answer fell short or, if it is optimal, why the model is a constant.
    `negative_share` is that of the spectrum, if the Gram matrix was repaired.
    `penalty` is the last round's, with the tube that the fit chose if it has a `nu`.
    """

    support: Index
    coefficients: Array
    intercept: float
    answer: WarmStart
    penalty: Penalty
    status: Status
    message: str
    gap: float
    objective: float
    iterations: int
    solve_time: float
    fit_time: float
    negative_share: float | None


def training_gram(kernel: Kernel, x: Rows, *, centred: bool = True) -> Gram:
    """The positive semi-definite Gram matrix of a resolved kernel on the training rows.

    Explicit features may be `centred` only for coefficients that sum to zero.
    """
    pairwise = kernel.pairwise()
    if centred and isinstance(pairwise, FeatureMap):
        return Centred(pairwise, x)
    return convex(Gram(pairwise, x), kernel.definite)


def fit_dual(
    model: Model,
    data: TrainingData,
    gram: Gram,
    backend: Backend,
    *,
    tol: float,
    earlier: WarmStart | None = None,
    audit: bool = False,
    recount: bool = False,
) -> Fit:
    """Solve, certify and polish; starting from an `earlier` answer on the same rows.

    `audit` is `Solver`'s, and `recount` is `polish`'s. If `gram` turns out to be indefinite,
    this fit and all later ones are made on its repair.
    """
    penalty = first_penalty(model, data)
    check_precision(data.y, penalty.box)
    fit_on = partial(
        _fit_convex,
        model=model,
        penalty=penalty,
        data=data,
        backend=backend,
        tol=tol,
        earlier=earlier,
        audit=audit,
        recount=recount,
    )
    if not gram.is_indefinite:
        with suppress(IndefiniteError):
            return fit_on(gram)
    return fit_on(repaired(gram))


def _fit_convex(
    of_rows: Gram,
    *,
    model: Model,
    penalty: Penalty,
    data: TrainingData,
    backend: Backend,
    tol: float,
    earlier: WarmStart | None,
    audit: bool,
    recount: bool,
) -> Fit:
    """`fit_dual` on a matrix that should be definite. Raises `IndefiniteError` if it is not."""
    on_repair = isinstance(of_rows, Flipped)
    if earlier and earlier.on_repair != on_repair:
        earlier = replace(earlier, product=None)
    posing = Posing(of_rows, data.y, data.weights, fit_intercept=data.fit_intercept)
    gram = posing.gram
    start, product = earlier.start(penalty) if earlier else (None, None)
    drift = earlier.drift if earlier else 1.0
    gram.begin_fit(None if start is None or product is None else (start, product, drift))
    solver = Solver(backend, gram, audit=audit)
    outcome = Rounds(model, data, posing, solver, tol).run(penalty, start)
    problem, final, raw = outcome.problem, outcome.penalty, outcome.raw

    began = perf_counter()
    answer = polish(problem, raw, recount=recount)
    support, coefficients, intercept = posing.model(answer.beta, answer.intercept)
    polish_time = perf_counter() - began

    if answer.widening:
        final = replace(final, tube=final.tube + answer.widening)
    if message := outcome.shortfall:
        check_all_rows(of_rows)
    else:
        check_support(of_rows, support)
        tube = final.tube.min() if isinstance(final.tube, np.ndarray) else final.tube
        message = why_constant(gram, problem.y, tube, answer.beta, answer.product)
    return Fit(
        support=support,
        coefficients=coefficients,
        intercept=intercept,
        answer=WarmStart(penalty, answer.beta, answer.product, on_repair, answer.drift),
        penalty=final,
        status=Status.INACCURATE if outcome.shortfall else Status.OPTIMAL,
        message=message,
        gap=raw.gap,
        objective=answer.objective,
        iterations=solver.iterations,
        solve_time=solver.clock.seconds,
        fit_time=solver.clock.seconds + polish_time,
        negative_share=of_rows.negative_share,
    )


def warm_up_core() -> None:
    """Load, or compile, all that a fit runs outside its backend."""
    x = np.linspace(0, 1, 8)[:, None]
    gram = Gram(Profile("dot", np.exp, "warm-up"), x)
    problem = Problem.of(Penalty(tube=0.1, box=1.0), gram, x[:, 0])
    gram.factor()
    gram.block(slice(None), slice(None), np.float32)
    stored = convex(gram, definite=False)
    stored.dense()
    stored.dot(x[:, 0])
    responses(certify(problem, x[:, 0] - 0.5).residual, *problem.penalties)
