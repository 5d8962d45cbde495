"""What a model or a baseline must do."""

from typing import Any

import numpy as np

from svrbench.api.model import Baseline, CvxpyModel, Model, Regressor
from svrbench.arrays import Array
from svrbench.conformance.parameters import variants
from svrbench.dual.penalty import Penalty
from svrbench.errors import ConformanceError, NotApplicableError
from svrbench.evaluation.results import COLUMNS_AFTER_PARAMETERS
from svrbench.registry import installed

_RNG = np.random.default_rng(0)
_X, _NEW = _RNG.normal(size=(60, 3)), _RNG.normal(size=(20, 3))
_Y = np.sin(_X[:, 0]) + _X[:, 1] + 0.1 * _RNG.normal(size=len(_X))
_POSITIVE = np.exp(_Y / 3)  # a target that suits relative errors too
_ERRORS = _RNG.normal(size=len(_X))
_SCORES = {"r2", "mse", "rmse", "mae"}
_TOL = 1e-6
_ALIKE = 0.01  # of the target's deviation


def _valid(given: Regressor) -> None:
    for model in variants(given):
        if isinstance(model, Baseline):
            _baseline_predicts(model)
        elif isinstance(model, Model):
            _has_a_penalty(model)
    if not isinstance(given, Baseline) and not np.allclose(
        _predictions(given), _predictions(given)
    ):
        raise ConformanceError(
            f"Two fits of {given} differ. Compute it from its parameters and its arguments alone."
        )


def _has_a_penalty(model: Model) -> None:
    data = _training_set().for_model()
    first, second = (model.penalty_for(data) for _ in range(2))
    if not isinstance(first, Penalty):
        raise ConformanceError(f"{model}.penalty() gave {first!r}. Return svrbench.Penalty.")
    if not np.array_equal(first.by_row(len(_Y), None), second.by_row(len(_Y), None)):
        raise ConformanceError(f"{model}.penalty() varies. Compute it from the parameters alone.")


def _weighs_rows(model: Model | CvxpyModel) -> None:
    # Uneven in the target, so that any figure that is taken without the weights moves.
    copies = np.where(np.abs(_ERRORS) + _Y > 1.5, 4, 1)
    weighted = _predictions(model, weights=copies.astype(float))
    repeated = _predictions(model, rows=np.arange(len(_Y)).repeat(copies))
    if (distance := np.abs(weighted - repeated).max() / _POSITIVE.std()) > _ALIKE:
        remedy = (
            "Multiply each row's loss by data.weights."
            if isinstance(model, CvxpyModel)
            else "svrbench multiplies each loss by data.weights, so use them only in averages."
        )
        raise ConformanceError(
            f"A row of weight 4 does not count as 4 copies: predictions differ by {distance:.1g} "
            f"deviations of the target. {remedy}"
        )


def _does_without_intercept(model: Model | CvxpyModel) -> None:
    _predictions(model, fit_intercept=False)


def _training_set(rows: Any = slice(None), weights: Array | None = None, **options: Any) -> Any:
    from svrbench.training.train import TrainingSet  # here, since it loads Numba

    kernel = installed().find("kernel", "rbf")(gamma=0.3)
    return TrainingSet(_X[rows], _POSITIVE[rows], weights, kernel, **options)


def _predictions(model: Any, **options: Any) -> Array:
    """For new rows, from a fit that must be sound. The options are `_training_set`'s."""
    from svrbench.training.train import train

    backend = installed().find("backend", "native" if isinstance(model, Model) else "clarabel")
    if reason := backend.unavailable():
        raise NotApplicableError(reason)
    data = _training_set(**options)
    trained = train(data, model, backend(), tol=_TOL)
    if not trained.status.is_sound:
        raise ConformanceError(f"Its fit to {len(data.y)} plain rows fell short. {trained.message}")
    assert trained.expansion
    return trained.expansion.predict(data.kernel.pairwise(), _NEW, data.x)


def _baseline_predicts(model: Baseline) -> None:
    kernel: Any = installed().find("kernel", "rbf")().resolve(_X) if model.uses_kernel else None
    first, second = (model.regressor(kernel).fit(_X, _Y) for _ in range(2))
    predicted = np.ravel(first.predict(_NEW))
    if predicted.shape != (len(_NEW),) or not np.isfinite(predicted).all():
        raise ConformanceError(f"{model} must predict one finite number for each row.")
    if first is second or not np.allclose(predicted, np.ravel(second.predict(_NEW))):
        raise ConformanceError(
            f"{model} is not repeatable. Return a new regressor each time, with a fixed seed."
        )
    if model.can_be_saved:
        rows, coefficients, intercept = model.expansion(first)
        if not np.allclose(kernel(_NEW, _X[rows]) @ coefficients + intercept, predicted):
            raise ConformanceError(
                f"The expansion of {model} does not give its predictions, so a saved model would "
                "be wrong. Return the rows' indices, their coefficients and the intercept."
            )


def _scored(model: Regressor) -> None:
    for score in model.score(), *model.other_scores():
        float(score.measure(_Y, _Y + _ERRORS))
        if score.name in {*COLUMNS_AFTER_PARAMETERS, *model.parameters()} - _SCORES:
            raise ConformanceError(
                f"{score.name!r} cannot name a score. Choose a word that no other column has."
            )
    score = model.score()
    near, far = (score.measure(_Y, _Y + size * _ERRORS) for size in (0.01, 3))
    if not score.sign * near > score.sign * far:
        raise ConformanceError(
            f"Its score {score.name!r} is {near:.3g} for good predictions and {far:.3g} for bad "
            f"ones, with higher_is_better={score.higher_is_better}. Correct one or the other."
        )


CHECKS = {"is valid and repeatable": _valid, "scores better predictions better": _scored}
CHECKS_OF_FORMULATIONS = {
    "counts a weight as copies": _weighs_rows,
    "does without its intercept": _does_without_intercept,
}
"""These are for all but baselines."""
