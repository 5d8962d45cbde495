"""Test the kernels' vector loops as they are compiled for another class of CPU.

    python tests/platforms/vector_width.py {narrow,wide}

`svrbench/gram/pairwise/measure.py` takes wide patches where the CPU has AVX-512, and narrow ones
elsewhere, so the suite tests only one of the two. LLVM splits a vector that is wider than the
registers, which lets any CPU run both. The narrow ones are compiled for the architecture's
baseline: on x86-64 that is SSE2, without AVX or fused multiply-add.
"""

import argparse
import os
import sys
from unittest.mock import patch

import pytest
from foreign_environment import ROOT
from llvmlite import binding

PATCH_BYTES = {"narrow": 64, "wide": 256}
# These compare the loops with NumPy and SciPy, in this process.
TESTS = ["tests/dual/test_pairwise.py", "tests/dual/test_bundles.py"]
TESTS += ["tests/builtin/test_native.py::test_the_claimed_gap_holds_on_random_problems"]
_FEW_SEEDS = "not random_problems or 7"  # those with that digit


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("width", choices=PATCH_BYTES)
    width = parser.parse_args().width
    if width == "narrow":
        os.environ["NUMBA_CPU_NAME"] = "generic"
    else:  # Numba must have the true features, or it would emit AVX-512
        os.environ["NUMBA_CPU_FEATURES"] = binding.get_host_cpu_features().flatten()
    with patch.object(binding, "get_host_cpu_features", lambda: {"avx512f": width == "wide"}):
        from svrbench.gram.pairwise import measure
    assert PATCH_BYTES[width] == measure.PATCH_BYTES
    return pytest.main(["-q", "-k", _FEW_SEEDS, *(str(ROOT / test) for test in TESTS)])


if __name__ == "__main__":
    sys.exit(main())
