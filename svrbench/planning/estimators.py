"""Let a scikit-learn regressor or pipeline stand among the models."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from svrbench.api.model import Baseline
from svrbench.api.plugin import Plugin
from svrbench.errors import InputError

_LONGEST_DESCRIPTION = 300


def is_estimator(model: Any) -> bool:
    """Whether `model` is an object of scikit-learn's kind, and not a plugin or a name."""
    return hasattr(model, "get_params") and not isinstance(model, Plugin | type)


def with_baselines(models: Sequence[Any], seen: Counter[str]) -> tuple[Any, ...]:
    """The models, with each estimator as a baseline that is named after its class.

    `seen` counts the names that were given out, so that those of several grids differ too.
    Beside the model "ridge", a `Ridge()` is called "ridge-2".
    """
    converted = []
    seen |= Counter({model.strip().casefold() for model in models if isinstance(model, str)})
    for model in models:
        if isinstance(model, type) and hasattr(model, "fit") and not issubclass(model, Plugin):
            raise InputError(f"{model.__name__} is a class. Give an instance: {model.__name__}().")
        if is_estimator(model):
            stem = _name_of(model)
            seen[stem] += 1
            model = _baseline(model, stem if seen[stem] == 1 else f"{stem}-{seen[stem]}")
        converted.append(model)
    return tuple(converted)


def _name_of(estimator: Any) -> str:
    if steps := getattr(estimator, "steps", None):
        return f"{_name_of(steps[-1][1])}-pipeline"
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "-", type(estimator).__name__).lower()


def _baseline(given: Any, called: str) -> Baseline:
    from cloudpickle import dumps
    from sklearn.base import clone, is_classifier
    from xxhash import xxh3_64_hexdigest

    if is_classifier(given) or not hasattr(given, "predict"):
        raise InputError(f"{type(given).__name__} is no regressor. Give one that predicts numbers.")
    template = clone(given)
    text = " ".join(repr(template).split())
    if len(text) > _LONGEST_DESCRIPTION or "..." in text:  # two may then differ in what is cut
        text = f"{text[:_LONGEST_DESCRIPTION]} #{xxh3_64_hexdigest(dumps(template))[:8]}"

    @dataclass(frozen=True)
    class Estimator(Baseline):
        name = called
        uses_kernel = False
        takes_table = True
        requires = ("sklearn.base",)

        estimator: str = re.sub(r" at 0x[0-9a-f]+", "", text)

        def regressor(self, kernel: Any) -> Any:
            return clone(template)

    return Estimator()
