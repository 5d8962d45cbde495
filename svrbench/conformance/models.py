"""What a model or a baseline must do."""

from typing import Any

import numpy as np

from svrbench.api.model import Baseline, Model
from svrbench.conformance.parameters import variants
from svrbench.dual.problem import Penalty
from svrbench.errors import ConformanceError
from svrbench.evaluation.results import COLUMNS_AFTER_PARAMETERS
from svrbench.registry import installed

_RNG = np.random.default_rng(0)
_X, _NEW = _RNG.normal(size=(60, 3)), _RNG.normal(size=(20, 3))
_Y = np.sin(_X[:, 0]) + _X[:, 1] + 0.1 * _RNG.normal(size=len(_X))
_ERRORS = _RNG.normal(size=len(_X))
_SCORES = {"r2", "mse", "rmse", "mae"}


def _valid(given: Model | Baseline) -> None:
    for model in variants(given):
        if isinstance(model, Baseline):
            _baseline_predicts(model)
        elif not isinstance(penalty := model.penalty(), Penalty):
            raise ConformanceError(f"{model}.penalty() gave {penalty!r}. Return svrbench.Penalty.")
        elif model.penalty() != penalty:
            raise ConformanceError(
                f"{model}.penalty() varies. Compute it from the parameters alone."
            )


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


def _scored(model: Model | Baseline) -> None:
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
