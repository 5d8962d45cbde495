"""What scikit-learn asks of a regressor, without importing it until it asks.

scikit-learn goes by these methods and not by a base class. Its own `BaseEstimator` takes over half
a second to import, which is longer than loading a model and predicting with it.
"""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np

from svrbench.errors import unknown


class RegressorProtocol(ABC):
    """The base of a regressor that is always fitted, and that reads tables as users have them."""

    @abstractmethod
    def predict(self, data: Any) -> Any:
        """One number for each row."""

    @abstractmethod
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments of the constructor, by name."""

    def set_params(self, **params: Any) -> Self:
        """Replace arguments of the constructor."""
        for name in params.keys() - self.get_params().keys():
            raise unknown(f"parameter of {type(self).__name__}", name, self.get_params())
        vars(self).update(params)
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The R² of the predictions for `X`. The first rows of a forecast's history have none."""
        from sklearn.metrics import r2_score
        from sklearn.utils import check_consistent_length

        predicted = self.predict(X)
        check_consistent_length(predicted, y, sample_weight)
        is_made = ~np.isnan(predicted).reshape(len(predicted), -1).any(axis=1)
        weights = None if sample_weight is None else np.asarray(sample_weight)[is_made]
        return float(r2_score(np.asarray(y)[is_made], predicted[is_made], sample_weight=weights))

    def get_metadata_routing(self) -> Any:
        """Ask for `sample_weight` in `fit` and `score`, if scikit-learn routes metadata."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        for method in request.fit, request.score:
            method.add_request(param="sample_weight", alias=True)
        return request

    def __repr__(self) -> str:
        params = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({params})"

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, RegressorTags, Tags, TargetTags

        return Tags(
            estimator_type="regressor",
            target_tags=TargetTags(required=True),
            regressor_tags=RegressorTags(),
            input_tags=InputTags(allow_nan=True, string=True, categorical=True),
        )
