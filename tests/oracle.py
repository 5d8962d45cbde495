"""Answers that owe nothing to svrbench: formulas written out again, and other solvers."""

import cvxpy as cp
import numpy as np
from scipy.spatial.distance import cdist
from sklearn.svm import SVR

MODELS = ["l1", "l2", "glmm", "glmm-l2", "ls"]
KERNELS = ["linear", "poly", "rbf", "exponential", "laplacian", "sigmoid"]
BACKENDS = ["ecos", "osqp", "scs", "clarabel", "libsvm", "native"]


def available(backends=BACKENDS):
    return [name for name in backends if name != "ecos" or "ECOS" in cp.installed_solvers()]


def wave(rows=60, features=3, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, features))
    return x, np.sin(2 * x[:, 0]) + 0.5 * x[:, -1] + 0.2 * rng.normal(size=rows)


def penalty(model, C, epsilon, lam):
    """(tube, ridge, box)."""
    return {
        "l1": (epsilon, 0, C),
        "l2": (epsilon, 1 / C, np.inf),
        "glmm": (lam * (1 - epsilon), lam * epsilon, C),
        "glmm-l2": (lam * (1 - epsilon), 1 / C + lam * epsilon, np.inf),
        "ls": (0, 1 / C, np.inf),
    }[model]


def matrix(kernel, a, b, gamma, coef0=0.0, degree=3):
    return {
        "linear": a @ b.T,
        "poly": (gamma * a @ b.T + coef0) ** degree,
        "rbf": np.exp(-gamma * cdist(a, b, "sqeuclidean")),
        "exponential": np.exp(-gamma * cdist(a, b)),
        "laplacian": np.exp(-gamma * cdist(a, b)),
        "sigmoid": np.tanh(gamma * a @ b.T + coef0),
    }[kernel]


def by_libsvm(train, test, y, tube, ridge, box, weights=None):
    """β and the predictions, with the ridge on the diagonal and the spectrum flipped."""
    weights = np.ones(len(y)) if weights is None else weights
    values, vectors = np.linalg.eigh(train)
    signs = np.where(values < -1e-9, -1.0, 1.0)
    convex = (vectors * np.abs(values)) @ vectors.T + np.diag(ridge / weights)
    svr = SVR(kernel="precomputed", C=min(box, 1e4), epsilon=tube, tol=1e-9)
    svr.fit(convex, y, sample_weight=weights)
    beta = np.zeros(len(y))
    beta[svr.support_] = svr.dual_coef_[0]
    return beta, test @ (vectors * signs) @ vectors.T @ beta + svr.intercept_[0]


def loss(residual, tube, ridge, box):
    """The primal loss of each row, as a cvxpy expression."""
    excess = cp.pos(cp.abs(residual) - tube)
    if ridge == 0:
        return box * excess
    return (cp.square(excess) if box == np.inf else cp.huber(excess, box * ridge)) / (2 * ridge)


def by_primal(x, y, tube, ridge, box):
    """The optimal value, weights and intercept of the linear model."""
    w, b = cp.Variable(x.shape[1]), cp.Variable()
    value = cp.sum_squares(w) / 2 + cp.sum(loss(y - x @ w - b, tube, ridge, box))
    return cp.Problem(cp.Minimize(value)).solve("CLARABEL"), w.value, b.value


def gap(train, y, beta, intercept, tube, ridge, box):
    """The relative duality gap, as primal minus dual."""
    quadratic = beta @ train @ beta / 2
    primal = quadratic + loss(y - train @ beta - intercept, tube, ridge, box).value.sum()
    dual = y @ beta - quadratic - tube * np.abs(beta).sum() - ridge * beta @ beta / 2
    return (primal - dual) / primal


def by_own_loss(x, y, total_loss, fit_intercept=True):
    """The optimal value and predictions of the linear model whose residuals cost `total_loss`."""
    w, b = cp.Variable(x.shape[1]), cp.Variable() if fit_intercept else 0
    fitted = x @ w + b
    problem = cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + total_loss(y - fitted)))
    return problem.solve("CLARABEL"), fitted.value


def features(train):
    """Explicit features whose products are this positive semi-definite matrix."""
    values, vectors = np.linalg.eigh(train)
    return vectors[:, values > 1e-11] * np.sqrt(values[values > 1e-11])
