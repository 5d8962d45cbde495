import numpy as np
import pytest

import oracle
from svrbench import FitError, Gram, NotApplicableError
from svrbench.gram.repair import MOST_REPAIRED_ROWS, convex


def gram_of(kernel, x, gamma=0.3):
    return Gram(lambda a, b: oracle.matrix(kernel, a, b, gamma, coef0=1.0), x)


@pytest.mark.parametrize(("kernel", "rank"), [("linear", 3), ("poly", 20), ("laplacian", 250)])
def test_the_factor_has_the_true_rank(kernel, rank):
    gram = gram_of(kernel, oracle.wave(250)[0])
    factor = gram.factor()
    assert factor.shape == (250, rank)
    np.testing.assert_allclose(factor @ factor.T, gram.dense(), atol=1e-10)
    assert gram.factor(rank - 1) is None


def test_a_product_costs_only_what_changed():
    x, _ = oracle.wave(200)
    entries = []

    def counted(a, b):
        entries.append(len(a) * len(b))
        return oracle.matrix("rbf", a, b, 0.3)

    gram, rng = Gram(counted, x), np.random.default_rng(0)
    v = rng.normal(size=200)
    gram.dot(v)
    entries.clear()
    v[:5] += 1
    np.testing.assert_allclose(gram.dot(v), oracle.matrix("rbf", x, x, 0.3) @ v, atol=1e-12)
    assert sum(entries) == 5 * 200


def test_a_huge_detour_leaves_no_rounding_behind():
    x, v = oracle.wave()
    gram = gram_of("rbf", x)
    gram.dot(v + 1e15 * (np.arange(len(v)) == 3))
    np.testing.assert_allclose(gram.dot(v), gram.dense() @ v, atol=1e-12)


def test_a_shared_part_is_charged_to_each_fit_that_uses_it():
    gram = gram_of("rbf", oracle.wave()[0])
    gram.dense()
    first = gram.charged_time
    gram.begin_fit()
    assert gram.charged_time == 0
    gram.dense()
    assert (gram.charged_time, gram.building_time) == (first, 0)


def test_a_matrix_that_cannot_fit_is_refused_with_its_size():
    with pytest.raises(NotApplicableError, match=r"GB on 5,000,000 training rows"):
        gram_of("rbf", np.zeros((5_000_000, 1))).dense()


def test_an_undeclared_indefinite_kernel_is_found_and_flipped():
    x, _ = oracle.wave()
    plain, values = gram_of("rbf", x), np.linalg.eigvalsh(gram_of("sigmoid", x).dense())
    assert convex(plain, None) is plain
    repaired = convex(gram_of("sigmoid", x), None)
    found = np.linalg.eigvalsh(repaired.dense())
    np.testing.assert_allclose(found, np.sort(np.abs(values)), atol=1e-9)
    assert repaired.negative_share == pytest.approx(-values[values < 0].sum() / found.sum())


def test_the_repair_has_a_stated_limit():
    with pytest.raises(NotApplicableError, match="limited to 10,000 rows"):
        convex(gram_of("sigmoid", np.zeros((MOST_REPAIRED_ROWS + 1, 1))), False)


def test_an_asymmetric_kernel_is_refused():
    with pytest.raises(FitError, match="not symmetric"):
        convex(Gram(lambda a, b: a @ b.T + a[:, :1], oracle.wave()[0]), None)
