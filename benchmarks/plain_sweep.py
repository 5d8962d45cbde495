"""The sweep as one would write it without svrbench: a loop, `quad_form` and fluent MLflow calls.

Usage: plain_sweep.py SPLIT.npz ANSWERS.npz. `sweep_speed.py` runs it, and judges its answers.
"""

import sys
import time

import cvxpy as cp
import mlflow
import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics import mean_squared_error, r2_score
from sklearn.svm import SVR

split = np.load(sys.argv[1])
x, y, x_test, y_test = (split[name] for name in ("x_train", "y_train", "x_test", "y_test"))
gamma = 1 / (x.shape[1] * x.var())

KERNELS = {
    "linear": lambda a, b: a @ b.T,
    "poly": lambda a, b: (gamma * a @ b.T + 1) ** 3,
    "rbf": lambda a, b: np.exp(-gamma * cdist(a, b, "sqeuclidean")),
    "exponential": lambda a, b: np.exp(-np.sqrt(gamma / 2) * cdist(a, b)),
    "laplacian": lambda a, b: np.exp(-np.sqrt(gamma * 2) * cdist(a, b)),
    "sigmoid": lambda a, b: np.tanh(gamma * a @ b.T),
}
MODELS = {"l1": (0.1, 0, 1), "l2": (0.1, 1, np.inf), "glmm": (0.1, 0.1 / 9, 1)}


def log(model: str, kernel: str, backend: str, predicted: np.ndarray | None, **more: float) -> None:
    if predicted is not None:
        more |= {"r2": r2_score(y_test, predicted), "mse": mean_squared_error(y_test, predicted)}
    with mlflow.start_run(run_name=f"{model}-{kernel}-{backend}"):
        mlflow.log_params({"model": model, "kernel": kernel, "backend": backend, "C": 1})
        mlflow.log_metrics(more)


mlflow.set_tracking_uri("sqlite:///plain.db")
answers = {}
for kernel, function in KERNELS.items():
    train, test = function(x, x), function(x_test, x)
    start = time.perf_counter()
    svr = SVR(kernel="precomputed").fit(train, y)
    seconds = time.perf_counter() - start
    log(
        "sklearn",
        kernel,
        "builtin",
        svr.predict(test),
        n_support=len(svr.support_),
        solve_time=seconds,
    )
    if kernel == "sigmoid":
        values, vectors = np.linalg.eigh(train)
        train = (vectors * np.abs(values)) @ vectors.T
        test = test @ (vectors * np.sign(values)) @ vectors.T
    for model, (tube, ridge, box) in MODELS.items():
        for backend in "ecos", "osqp", "scs", "clarabel":
            beta = cp.Variable(len(y))
            squares = cp.quad_form(beta, cp.psd_wrap(train + ridge * np.eye(len(y))))
            constraints = [cp.sum(beta) == 0] + ([cp.abs(beta) <= box] if box < np.inf else [])
            problem = cp.Problem(
                cp.Minimize(squares / 2 - y @ beta + tube * cp.norm1(beta)), constraints
            )
            start = time.perf_counter()
            try:
                problem.solve(solver=backend.upper())
            except (cp.SolverError, ValueError):
                beta.value = None
            seconds = time.perf_counter() - start
            if beta.value is None:
                log(model, kernel, backend, None, solve_time=seconds)
                continue
            answers[f"{model}-{kernel}-{backend}"] = beta.value
            predicted = test @ beta.value + constraints[0].dual_value
            n_support = np.sum(np.abs(beta.value) > 1e-5)
            log(model, kernel, backend, predicted, n_support=n_support, solve_time=seconds)
np.savez(sys.argv[2], **answers)
