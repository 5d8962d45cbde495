"""The built-in names that no other plugin may take.

These are the names and aliases of version 0.1.0, and the list never grows. A built-in plugin that
came later gives way to a user's plugin of its name, which may be older than it.
"""

_NAMES = {
    "model": "l1 l2 glmm glmm-l2 ls quantile sklearn sklearn-nu",
    "kernel": "linear poly polynomial rbf gaussian exponential laplacian sigmoid",
    "backend": "native libsvm clarabel ecos osqp scs",
    "dataset": (
        "diabetes linear-equation quadratic friedman1 sinc outliers abalone airfoil auto-mpg "
        "bike-day bike-hour casp concrete energy power-plant ccpp seoul-bike wine-red wine-white "
        "openml"
    ),
}
RESERVED = frozenset((kind, name) for kind, names in _NAMES.items() for name in names.split())
