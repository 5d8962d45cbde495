import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.gaussian_process.kernels import RationalQuadratic
from sklearn.metrics.pairwise import rbf_kernel
from svrbench_extras.inverse_multiquadric import InverseMultiquadric

import svrbench


@pytest.mark.parametrize("check", svrbench.checks("svrbench-extras"), ids=str)
def test_it_keeps_the_contract(check):
    check()


def test_the_kernel_is_scikit_learns_rational_quadratic_at_one_half():
    x = np.random.default_rng(0).normal(size=(30, 3))
    np.testing.assert_allclose(InverseMultiquadric(2)(x, x), RationalQuadratic(2, alpha=0.5)(x))


def test_a_sweep_certifies_the_kernel_on_the_backend(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = svrbench.sweep(
        data="borehole",
        models="l1,kernel-ridge",
        kernels="imq",
        backends="piqp,native",
        tracking_uri=f"sqlite:///{tmp_path}/runs.db",
    ).set_index("backend")
    assert list(table.status) == ["optimal", "optimal", "uncertified"]
    assert table.objective["piqp"] == pytest.approx(table.objective["native"], rel=2e-6)
    assert table.r2.min() > 0.9


@pytest.mark.parametrize("backend", ["clarabel", "piqp", "scs"])
def test_lp_svr_has_the_support_vectors_of_the_simplex_method(backend):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 2))
    y = np.sin(2 * x[:, 0]) + 0.2 * rng.normal(size=60)
    # The variables are the two signs of the coefficients, the slacks and the intercept.
    matrix, ones, identity = rbf_kernel(x, gamma=0.5), np.ones((60, 1)), np.eye(60)
    rows = np.block([[s * matrix, -s * matrix, -identity, s * ones] for s in (1, -1)])
    bounds = [(0, None)] * 180 + [(None, None)]
    found = linprog(np.append(np.ones(180), 0), rows, np.append(y, -y) + 0.1, bounds=bounds).x
    coefficients = found[:60] - found[60:120]
    svr = svrbench.SVR(model="lp-svr", backend=backend, gamma=0.5).fit(x, y)
    assert list(svr.support_) == list(np.flatnonzero(coefficients))
    np.testing.assert_allclose(svr.predict(x), matrix @ coefficients + found[-1], atol=1e-3)
