import numpy as np
import pytest
from sklearn.gaussian_process.kernels import RationalQuadratic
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
