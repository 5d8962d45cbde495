"""A kernel matrix from a file."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics.pairwise import rbf_kernel, sigmoid_kernel

import svrbench
from clusters import dask_cluster
from svrbench import InputError
from svrbench.data.kernel_matrix import read_matrix

RNG = np.random.default_rng(0)
X = RNG.normal(size=(70, 2))
TABLE = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": np.sin(X[:, 0]) + X[:, 1] ** 2})
TABLE.loc[[0, 7, 30, 60], "y"] = np.nan
K = rbf_kernel(X, gamma=0.4)
OPTIONS = {"data": "t.csv", "target": "y", "models": "l1", "backends": "native", "jobs": 1}
OPTIONS |= {"scale": "none", "tol": 1e-9, "progress": False}
BOTH = {"kernels": "precomputed:K.npy,rbf", "params": {"gamma": 0.4}}


@pytest.fixture(autouse=True)
def files():
    TABLE.to_csv("t.csv", index=False)
    np.save("K.npy", K)


def assert_same_as_rbf(table, column="mse"):
    assert table.status.isin(["optimal", "uncertified"]).all(), list(table.message)
    own, rbf = (table[column][table.kernel == name] for name in ("precomputed", "rbf"))
    assert len(own)
    np.testing.assert_allclose(own, rbf, rtol=1e-3)


def test_its_rows_follow_the_file_through_gaps_a_sample_and_folds():
    plugins = {"models": "l1,sklearn", "backends": "native,libsvm", "tol": 1e-6}
    assert_same_as_rbf(svrbench.sweep(**OPTIONS | BOTH | plugins, max_rows=50, folds=2))


def test_the_rows_of_a_test_file_come_after_the_others():
    TABLE[:50].to_csv("t.csv", index=False)
    TABLE[50:].to_csv("test.csv", index=False)
    table = svrbench.tune(**OPTIONS | BOTH, test_data="test.csv", trials=3, inner_folds=2)
    assert_same_as_rbf(table)
    assert_same_as_rbf(table, "inner_score")


def test_each_of_several_matrices_gets_a_search_of_its_own():
    np.save("other.npy", K**2)
    options = {"kernels": "precomputed,rbf,rbf*rbf", "trials": 3, "inner_folds": 2}
    table = svrbench.tune(**OPTIONS | options, params={"matrix": "K.npy,other.npy", "gamma": 0.4})
    np.testing.assert_allclose(table.inner_score[:2], table.inner_score[2:], rtol=1e-4)


@pytest.mark.parametrize("covers_skipped_rows", [True, False])
def test_it_may_cover_the_rows_that_a_schema_skips(covers_skipped_rows):
    if not covers_skipped_rows:
        np.save("K.npy", np.delete(np.delete(K, 3, 0), 3, 1))
    assert_same_as_rbf(svrbench.sweep(**OPTIONS | BOTH, schema={"skip_rows": [5]}))


def test_the_table_needs_nothing_but_a_target():
    TABLE.assign(name=[f"molecule {n}" for n in range(70)])[["name", "y"]].to_csv("n.csv")
    tables = {"data": ["t.csv", "n.csv"], "kernels": "precomputed:K.npy"}
    with_features, without = svrbench.sweep(**OPTIONS | tables).mse
    assert without == pytest.approx(with_features)


def test_an_indefinite_matrix_is_repaired_as_its_kernel_is():
    np.save("K.npy", sigmoid_kernel(X, gamma=0.4, coef0=0))
    table = svrbench.sweep(**OPTIONS | BOTH | {"kernels": "precomputed:K.npy,sigmoid"})
    assert table.negative_share[0] == pytest.approx(table.negative_share[1])
    assert table.mse[0] == pytest.approx(table.mse[1], 1e-4)


def test_a_fit_is_resumed_by_the_content_of_the_matrix_and_not_its_path():
    def result(path):
        table = svrbench.sweep(**OPTIONS, kernels="precomputed", params={"matrix": Path(path)})
        return table.solve_time[0], table.mse[0], table.matrix_hash[0]

    first = result("K.npy")
    shutil.copy("K.npy", "moved.npy")
    assert result("moved.npy") == first
    np.save("K.npy", K**2)
    assert not set(result("K.npy")) & set(first)
    # The same rows have a target, but they now stand elsewhere in the file.
    pd.concat([TABLE[1:], TABLE[:1]]).to_csv("t.csv", index=False)
    assert result("moved.npy")[1] != first[1]


def test_a_cluster_needs_no_access_to_the_files(tmp_path_factory):
    np.save("other.npy", K**2)
    options = OPTIONS | BOTH | {"kernels": "precomputed:K.npy,precomputed:other.npy,rbf"}
    with dask_cluster(tmp_path_factory.mktemp("cluster"), workers=1) as cluster:
        options["kernels"] += ",rbf*rbf"
        table = svrbench.sweep(**options, scheduler=cluster.address)
    np.testing.assert_allclose(table.mse[:2], table.mse[2:], rtol=1e-4)


def test_a_spec_finds_the_matrix_from_its_own_folder():
    Path("study").mkdir()
    for name in "t.csv", "K.npy":
        shutil.move(name, "study")
    grids = "[[grids]]\nkernels = 'precomputed:K.npy'\n[[grids]]\nkernels = 'precomputed'\n"
    Path("study/s.toml").write_text(f"data = 't.csv'\ntarget = 'y'\n{grids}params.matrix = 'K.npy'")
    assert set(svrbench.sweep("study/s.toml", dry_run=True).matrix) == {str(Path("study/K.npy"))}


@pytest.mark.parametrize("size", [5, 30])
@pytest.mark.parametrize("labels", ["counts", "names"])
@pytest.mark.parametrize(("header", "index"), [(0, 0), (1, 0), (0, 1), (1, 1)])
def test_a_text_matrix_may_have_labels(size, labels, header, index):
    names = range(size) if labels == "counts" else [f"m{n}" for n in range(size)]
    for matrix in K[:size, :size], np.round(9 * K[:size, :size]).astype(int):
        pd.DataFrame(matrix, names, names).to_csv("K.csv", header=bool(header), index=bool(index))
        np.testing.assert_allclose(read_matrix(Path("K.csv")), matrix, rtol=1e-12)


def test_numpys_text_and_rounding_in_single_precision_are_accepted():
    np.savetxt("K.txt", K)
    np.save("K.npy", np.asfortranarray(K + 1e-7 * np.tri(70), np.float32))
    for matrix in map(read_matrix, [Path("K.txt"), Path("K.npy")]):
        np.testing.assert_allclose(matrix, K, atol=1e-6)
        np.testing.assert_array_equal(matrix, matrix.T)


def test_a_text_matrix_may_have_decimal_commas_and_no_word():
    Path("K.csv").write_text("1,000;0,5;0\n0,5;1,000;0\n0;0;2")
    np.testing.assert_array_equal(read_matrix(Path("K.csv")), [[1, 0.5, 0], [0.5, 1, 0], [0, 0, 2]])
    Path("K.csv").write_text("1,0.5,0\n0.5,1,0\n0,oops,2")
    with pytest.raises(InputError, match="'oops' in row 3 of column '2' is not a number"):
        read_matrix(Path("K.csv"))


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (K[4:, 4:], "66 by 66, but t.csv has 70 rows"),
        (K[:, 1:], r"shape \(70, 69\)"),
        (K[0], "must be square"),
        (K + np.eye(70, k=5) * (np.arange(70) == 8), "not symmetric.* row 4 of column 9"),
        (np.where(np.eye(70), np.nan, K), r"\(NaN\) in row 1 of column 1"),
        (K.astype(complex), "holds complex128"),
        (np.array([[Trap()]]), "no whole .npy file of numbers"),
    ],
)
def test_a_faulty_matrix_is_explained(matrix, message):
    np.save("K.npy", matrix)
    with pytest.raises(InputError, match=message):
        svrbench.sweep(**OPTIONS | BOTH)
    assert not Path("unpickled").exists()


def test_a_huge_or_cut_off_matrix_is_refused_by_its_header():
    np.lib.format.open_memmap("K.npy", "w+", np.int8, (17_000, 17_000))
    with pytest.raises(InputError, match="17,000 rows, and the limit is 16,384"):
        read_matrix(Path("K.npy"))
    with Path("K.npy").open("r+b") as file:
        file.truncate(1_000)
    with pytest.raises(InputError, match="no whole"):
        read_matrix(Path("K.npy"))


@pytest.mark.parametrize(
    ("command", "options", "message"),
    [
        (svrbench.tune, {"save": "m.svr"}, "no values for new rows"),
        (svrbench.sweep, {"params": {"cell_size": 20}}, "Cells divide"),
        (svrbench.tune, {"params": {"cell_size": "20,30"}}, "Cells divide"),
        (svrbench.sweep, {"params": {"widths": "learned"}}, "No selected plugin"),
        (svrbench.sweep, {"kernels": "K.npy"}, "write 'precomputed:K.npy'"),
        (svrbench.sweep, {"kernels": "precomputed"}, "needs the file"),
        (svrbench.sweep, {"kernels": "precomputed:absent.npy"}, "does not exist"),
        (svrbench.sweep, {"kernels": "precomputed:K.csv", "out": "K.csv"}, "would overwrite"),
    ],
)
def test_what_cannot_work_is_refused_before_any_fit(command, options, message):
    with pytest.raises(InputError, match=message):
        command(**OPTIONS | {"kernels": "precomputed:K.npy"} | options)
    assert not Path("mlruns").exists()
