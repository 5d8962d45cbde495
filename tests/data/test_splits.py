from dataclasses import replace

import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler

import oracle
from svrbench import InputError
from svrbench.data.splits import Splitter
from svrbench.data.table import from_pair

TABLE = from_pair("wave", *oracle.wave(100), ())
RANDOM = Splitter(test_size=0.2, folds=None, seed=0, scale="both")


def test_splits_differ_by_index_and_seed_and_repeat_exactly():
    first = RANDOM.test_rows(TABLE, 0)
    assert first.sum() == 20
    assert (first == RANDOM.test_rows(TABLE, 0)).all()
    assert (first != RANDOM.test_rows(TABLE, 1)).any()
    assert (first != replace(RANDOM, seed=1).test_rows(TABLE, 0)).any()


@pytest.mark.parametrize("repeat", [0, 1])
def test_folds_test_each_row_once(repeat):
    folds = replace(RANDOM, folds=3)
    assert (sum(folds.test_rows(TABLE, 3 * repeat + k).astype(int) for k in range(3)) == 1).all()


@pytest.mark.parametrize("folds", [None, 4])
def test_identical_rows_stay_on_one_side(folds):
    twice = from_pair("twice", np.vstack([TABLE.x] * 2), np.tile(TABLE.y, 2), ())
    test = replace(RANDOM, folds=folds).test_rows(twice, 0)
    np.testing.assert_array_equal(test[:100], test[100:])


def test_scaling_is_learnt_from_the_training_rows():
    test, split = RANDOM.test_rows(TABLE, 0), RANDOM.split(TABLE, 0)
    scaler = StandardScaler().fit(TABLE.x[~test])
    np.testing.assert_allclose(split.x_test, scaler.transform(TABLE.x[test]))
    assert (split.y_train.mean(), split.y_train.std()) == pytest.approx((0, 1))
    np.testing.assert_allclose(split.y_train * split.y_unit + split.y_offset, TABLE.y[~test])


def test_a_constant_column_is_not_blown_up():
    table = from_pair("c", np.full((100, 1), 0.1), TABLE.y, ())
    assert not RANDOM.split(table, 0).x_train.any()


def test_more_folds_than_rows_are_refused():
    with pytest.raises(InputError, match="Lower --folds"):
        replace(RANDOM, folds=101).test_rows(TABLE, 0)
