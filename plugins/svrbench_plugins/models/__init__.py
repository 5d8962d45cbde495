"""The built-in models."""

import svrbench
from svrbench_plugins.models.baselines.boosting import Boosting
from svrbench_plugins.models.baselines.forest import Forest
from svrbench_plugins.models.baselines.naive import Naive
from svrbench_plugins.models.baselines.pls import Pls
from svrbench_plugins.models.baselines.ridge import Ridge
from svrbench_plugins.models.expectile import Expectile
from svrbench_plugins.models.glmm import Glmm
from svrbench_plugins.models.glmm_l2 import GlmmL2
from svrbench_plugins.models.l1 import L1
from svrbench_plugins.models.l2 import L2
from svrbench_plugins.models.least_squares import LeastSquares
from svrbench_plugins.models.mape import Mape
from svrbench_plugins.models.nu import Nu
from svrbench_plugins.models.quantile import Quantile
from svrbench_plugins.models.scikit_learn import ScikitLearn, ScikitLearnNu


@svrbench.hookimpl
def svrbench_models() -> list[type[svrbench.Model | svrbench.Baseline]]:
    return [
        *(L1, L2, Glmm, GlmmL2, LeastSquares, Quantile, Nu, Mape, Expectile),
        *(ScikitLearn, ScikitLearnNu),
        *(Ridge, Boosting, Forest, Pls, Naive),
    ]
