"""Solve a model's dual problem on a backend, certify the answer and polish it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter
from typing import cast

import numpy as np

from svrbench.api.backend import Backend
from svrbench.api.kernel import Kernel
from svrbench.api.parameters import Parameter
from svrbench.arrays import Array, Index, Rows
from svrbench.dual.certificate import Certificate, certify
from svrbench.dual.constant import why_constant
from svrbench.dual.gap_watch import SolveClock
from svrbench.dual.loss import responses
from svrbench.dual.polish import polish
from svrbench.dual.problem import Penalty, Problem, Solution
from svrbench.dual.spread import check_precision
from svrbench.dual.warm_start import WarmStart
from svrbench.errors import FitError, NotApplicableError
from svrbench.evaluation.results import Status
from svrbench.gram.definiteness import check_all_rows, check_support
from svrbench.gram.matrix import Centred, Gram, IndefiniteError
from svrbench.gram.pairwise import FeatureMap, Profile
from svrbench.gram.repair import Flipped, convex, repaired

TOL = Parameter("tol", kinds=(float,), limits={"above": 0, "below": 1})


@dataclass(frozen=True, eq=False)
class Fit:
    """f(x) = Σ coefficients[i] k(rows[support[i]], x) + intercept, and how it was found.

    `status` and `gap` describe the backend's own answer; the model is that answer polished.
    `message` says why the answer fell short or, if it is optimal, why the model is a constant.
    `negative_share` is that of the spectrum, if the Gram matrix was repaired.
    """

    support: Index
    coefficients: Array
    intercept: float
    answer: WarmStart
    status: Status
    message: str
    gap: float
    objective: float
    iterations: int
    solve_time: float
    fit_time: float
    negative_share: float | None


def training_gram(kernel: Kernel, x: Rows) -> Gram:
    """The positive semi-definite Gram matrix of a resolved kernel on the training rows."""
    pairwise = kernel.pairwise()
    if pairwise.explicit_rank(x):
        return Centred(cast("FeatureMap", pairwise), x)
    return convex(Gram(pairwise, x), kernel.definite)


def fit_dual(
    penalty: Penalty,
    gram: Gram,
    y: Array,
    backend: Backend,
    *,
    tol: float,
    weights: Array | None = None,
    earlier: WarmStart | None = None,
    afresh: bool = False,
    recount: bool = False,
) -> Fit:
    """Solve, certify and polish; starting, without weights, from an `earlier` answer.

    The certificate builds on the last product that the backend asked `gram` for, and allows for the
    rounding of all its updates. With `afresh`, a sample of its rows is first computed from nothing,
    and so is the whole if any of them disagrees or the answer falls short. `recount` is `polish`'s.

    If `gram` turns out to be indefinite, this fit and all later ones are made on its repair.
    """
    check_precision(y, penalty.box)
    fit_on = partial(
        _fit_convex,
        penalty=penalty,
        y=y,
        backend=backend,
        tol=tol,
        weights=weights,
        earlier=earlier,
        afresh=afresh,
        recount=recount,
    )
    if not gram.is_indefinite:
        with suppress(IndefiniteError):
            return fit_on(gram)
    return fit_on(repaired(gram))


def _fit_convex(
    gram: Gram,
    *,
    penalty: Penalty,
    y: Array,
    backend: Backend,
    tol: float,
    weights: Array | None,
    earlier: WarmStart | None,
    afresh: bool,
    recount: bool,
) -> Fit:
    """`fit_dual` on a matrix that should be definite. Raises `IndefiniteError` if it is not."""
    on_repair = isinstance(gram, Flipped)
    if earlier and earlier.on_repair != on_repair:
        earlier = replace(earlier, product=None)
    offset = float(y.mean())
    problem = Problem.of(penalty, gram, y - offset, weights)
    beta, product = earlier.start(penalty) if earlier else (None, None)
    drift = earlier.drift if earlier else 1.0
    gram.begin_fit(None if beta is None or product is None else (beta, product, drift))
    start = None if beta is None else np.clip(beta, problem.lower, problem.upper)
    trivial, clock = problem.is_trivial, SolveClock(gram)
    with clock.solving(problem):
        solution = Solution(np.zeros(len(y))) if trivial else _solve(problem, backend, tol, start)

    if afresh:
        gram.audit_product()
    raw = certify(problem, solution.beta)
    if afresh and raw.drift > 1 and not raw.meets(tol):
        gram.forget_product()
        raw = certify(problem, solution.beta)
    began = perf_counter()
    answer = polish(problem, raw, recount=recount)
    support, coefficients, intercept = gram.model(answer.beta, answer.intercept + offset)
    polish_time = perf_counter() - began

    optimal = trivial or raw.meets(tol)
    if optimal:
        check_support(gram, support)
        message = why_constant(gram, problem.y, penalty.tube, answer.beta, answer.product)
    else:
        check_all_rows(gram)
        message = _shortfall(raw, solution, backend, tol)
    return Fit(
        support=support,
        coefficients=coefficients,
        intercept=intercept,
        answer=WarmStart(penalty, answer.beta, answer.product, on_repair, answer.drift),
        status=Status.OPTIMAL if optimal else Status.INACCURATE,
        message=message,
        gap=0.0 if trivial else raw.gap,
        objective=answer.objective,
        iterations=solution.iterations,
        solve_time=clock.seconds,
        fit_time=clock.seconds + polish_time,
        negative_share=gram.negative_share,
    )


def _solve(problem: Problem, backend: Backend, tol: float, start: Array | None) -> Solution:
    """The backend's answer, with a usable β. If there is none, the matrix may be to blame."""
    try:
        solution = backend.solve(problem, tol=tol, start=start)
        beta = usable_beta(solution, backend, len(problem.y))
    except (IndefiniteError, NotApplicableError):
        raise
    except Exception:
        check_all_rows(problem.gram)
        raise
    return replace(solution, beta=beta)


def usable_beta(solution: Solution, backend: Backend, rows: int) -> Array:
    """The backend's β, if it is of the right kind."""
    if not isinstance(solution, Solution):
        found = type(solution).__name__
        raise FitError(f"The backend {backend.name!r} returned {found}, not a svrbench.Solution.")
    beta = np.array(solution.beta, np.float64)
    if beta.shape != (rows,) or not np.isfinite(beta).all():
        raise FitError(
            f"The backend {backend.name!r} must return {rows} finite coefficients, but gave shape "
            f"{beta.shape} with {np.count_nonzero(~np.isfinite(beta))} NaN or infinite. "
            f"{solution.message}".strip()
        )
    return beta


def _shortfall(raw: Certificate, solution: Solution, backend: Backend, tol: float) -> str:
    fault = (
        f"The gap of {raw.gap:.1e} is above tol={tol:g}."
        if raw.is_feasible(tol)
        else f"The answer breaks the constraints by {raw.infeasibility:.1e} of its size."
    )
    word = f" {backend.name} said: {solution.message}." if solution.message else ""
    return f"{fault}{word} Scale the data, lower C, raise tol or try another backend."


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
