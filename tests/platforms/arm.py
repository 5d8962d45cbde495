"""Run the solver's oracle tests on 64-bit ARM, under QEMU.

    python tests/platforms/arm.py FOLDER [PYTEST ARGUMENTS]

It needs Linux with `qemu-aarch64` (Debian's qemu-user), `micromamba` and `uv` on the PATH. An ARM
Python is installed in FOLDER, and used again the next time. Arguments for pytest replace `TESTS`.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from foreign_environment import ROOT, install

PYTHON_VERSION = "3.13"
GLIBC_VERSION = "2.28"
_TEST_PACKAGES = ["pytest", "pytest-xdist"]

# Together they reach each compiled loop. None starts another Python, which QEMU would not emulate.
TESTS = [
    "tests/builtin/test_against_oracle.py",
    "tests/builtin/test_formulations.py::"
    "test_every_backend_finds_the_optimum_of_the_primal[nu-True-rbf]",
    "tests/builtin/test_native.py::test_the_claimed_gap_holds_on_random_problems",
    "tests/builtin/test_native.py::test_each_row_may_have_its_own_tube_ridge_and_bounds",
    "tests/dual/test_bundles.py",
    "tests/dual/test_gram.py",
    "tests/dual/test_pairwise.py",
    "tests/dual/test_sparse_measure.py",
    "tests/kernels/test_tanimoto.py::test_on_bits_it_is_one_less_the_jaccard_distance",
    "tests/kernels/test_tanimoto.py::"
    "test_the_estimator_matches_libsvm_whether_or_not_the_matrix_fits_in_its_cache",
    "tests/training/test_widths.py::test_the_likelihood_and_its_gradient_are_scikit_learns",
    "tests/training/test_widths.py::test_the_gradient_of_a_sum_with_weights_is_its_slope",
    # Emulation is slow, so keep only the weighted combinations, and the seeds with a 7.
    "-k",
    "not (every_combination and plain) and not (random_problems and not 7)",
]


def prepare(prefix: Path) -> None:
    """Make the ARM Python if it is missing, and install the checkout's present code in it."""
    if not (prefix / "conda-meta" / "history").exists():
        command = ["micromamba", "create", "--quiet", "--yes", "--prefix", prefix]
        command += ["--platform", "linux-aarch64", "--channel", "conda-forge"]
        command += [f"python={PYTHON_VERSION}", f"sysroot_linux-aarch64={GLIBC_VERSION}"]
        subprocess.run(
            command, check=True, env=os.environ | {"CONDA_OVERRIDE_GLIBC": GLIBC_VERSION}
        )
    site_packages = prefix / "lib" / f"python{PYTHON_VERSION}" / "site-packages"
    platform = f"aarch64-manylinux_{GLIBC_VERSION.replace('.', '_')}"
    install(site_packages, platform, PYTHON_VERSION, _TEST_PACKAGES)


def run_pytest(prefix: Path, arguments: list[str]) -> int:
    """Run pytest on the installed svrbench, and return its exit status."""
    sysroot = prefix / "aarch64-conda-linux-gnu" / "sysroot"
    command = ["qemu-aarch64", "-L", sysroot, "-cpu", "neoverse-n1"]
    # -I keeps the checkout, and the packages of the Python that runs this script, off the path.
    command += [prefix / "bin" / f"python{PYTHON_VERSION}", "-I", "-m", "pytest"]
    return subprocess.run([*command, *arguments], cwd=ROOT).returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="where the ARM Python is kept")
    parser.add_argument("pytest_arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    prefix = options.folder.resolve() / "python"
    prepare(prefix)
    return run_pytest(prefix, options.pytest_arguments or TESTS)


if __name__ == "__main__":
    sys.exit(main())
