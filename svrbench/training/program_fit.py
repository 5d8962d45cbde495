"""Fit a model that writes its own cvxpy program."""

from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from svrbench.api.backend import Backend
from svrbench.api.cvxpy_backend import CvxpyBackend, ProgramResult, program_refusal
from svrbench.api.model import CvxpyModel, TrainingData
from svrbench.arrays import Array
from svrbench.errors import FitError, NotApplicableError
from svrbench.evaluation.results import Status
from svrbench.gram.definiteness import check_all_rows
from svrbench.gram.matrix import Gram, IndefiniteError
from svrbench.gram.repair import repaired
from svrbench.training.expansion import Expansion

_BREAK = 4  # the ratio of neighbouring terms
# In deviations of the target: terms that may be noise, those that are, and the change allowed.
_SMALL, _NOISE, _MOST_CHANGE = 1e-2, 1e-5, 1e-3


class ProgramFit(NamedTuple):
    """The model, on the rows of its Gram matrix. `message` says why a solver fell short."""

    status: Status
    message: str
    metrics: dict[str, float]
    expansion: Expansion


def fit_program(
    model: CvxpyModel, data: TrainingData, gram: Gram, backend: Backend, tol: float
) -> ProgramFit:
    """Let the model solve its programs on the backend, with `gram` repaired if it must be."""
    if reason := program_refusal(model, type(backend)):
        raise NotApplicableError(reason)
    assert isinstance(backend, CvxpyBackend)
    gram = _definite(gram)
    results: list[ProgramResult] = []

    def solve(program: Any) -> None:
        results.append(backend.solve_program(program, tol))

    gram.begin_fit()
    began = perf_counter()
    answer = model.fit(data, gram, solve)
    seconds = perf_counter() - began - gram.building_time + gram.charged_time
    coefficients, intercept = _checked(answer, model, data)
    expansion = Expansion(*gram.model(_pruned(coefficients, gram, data), intercept))
    metrics = {
        "iterations": sum(result.iterations for result in results),
        "solve_time": seconds,
        "fit_time": seconds,
    }
    if results:
        metrics["objective"] = sum(result.objective for result in results)
    if gram.negative_share is not None:
        metrics["negative_share"] = gram.negative_share
    if words := [result.message for result in results if not result.converged]:
        message = (
            f"{backend.name} did not converge, and said: {words[0]}. Scale the data, lower C, "
            "raise tol or try another backend."
        )
        return ProgramFit(Status.INACCURATE, message, metrics, expansion)
    return ProgramFit(Status.UNCERTIFIED, "", metrics, expansion)


def _definite(gram: Gram) -> Gram:
    """No certificate will show an indefinite matrix, so all its rows are tested first."""
    try:
        if not gram.is_indefinite:
            check_all_rows(gram)
            return gram
    except IndefiniteError:
        pass
    return repaired(gram)


def _checked(answer: Any, model: CvxpyModel, data: TrainingData) -> tuple[Array, float]:
    try:
        first, second = (np.array(part, np.float64) for part in answer)
        coefficients, intercept = first.reshape(data.y.shape), float(second.item())
        if not np.isfinite(coefficients.sum() + intercept):
            raise ValueError("they are not all numbers")
    except (TypeError, ValueError) as error:
        raise FitError(
            f"{model.name} must return {len(data.y)} coefficients and an intercept ({error}). "
            "Call solve(problem), and then return the variables' `value`."
        ) from error
    if not data.fit_intercept and intercept:
        raise NotApplicableError(
            f"{model.name} cannot do without its intercept: its program ignores data.fit_intercept."
        )
    return coefficients, intercept


def _pruned(coefficients: Array, gram: Gram, data: TrainingData) -> Array:
    """Give the answer the exact zeros that a general solver lacks, so that it can be counted.

    A solver's noise lies well below the real terms. So the cut is at the last wide break among the
    small terms, as long as dropping all those below it hardly moves a training prediction.
    """
    roots = np.sqrt(np.abs(gram.diagonal()))
    size = data.y.std() or np.abs(data.y).max()
    effects = np.abs(coefficients) * roots * roots.max()  # the most that each adds to a prediction
    ranked = np.sort(effects)
    cuts = ranked[(np.append(ranked[1:], np.inf) > _BREAK * ranked) & (ranked <= _SMALL * size)]
    for cut in sorted([*cuts, _NOISE * size], reverse=True):
        dropped = np.where(effects <= cut, coefficients, 0.0)
        if np.abs(gram.dot(dropped)).max() <= _MOST_CHANGE * size:
            return coefficients - dropped
    return coefficients
