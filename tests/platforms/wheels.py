"""Check that svrbench installs without a compiler, on each platform and each supported Python.

    python tests/platforms/wheels.py

pip takes the newest release that the requirements allow, and builds it if it has no wheel. So uv
resolves in the same way, with no preference for wheels, and each release that it picks must have
one for the platform. Nothing is installed.
"""

import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from itertools import product

from foreign_environment import ROOT, SOURCE_ONLY

PLATFORMS = {
    "Windows x86-64": "x86_64-pc-windows-msvc",
    "macOS Intel": "x86_64-apple-darwin",
    "macOS Apple Silicon": "aarch64-apple-darwin",
    "Linux x86-64": "x86_64-manylinux_2_28",
    "Linux ARM": "aarch64-manylinux_2_28",
}
PYTHON_VERSIONS = ["3.11", "3.12", "3.13", "3.14"]
# What lacks a wheel in the pairs that cannot work. The check also fails if one begins to work.
UNSUPPORTED = {("macOS Intel", "3.14"): ["llvmlite", "numba"]}


def without_wheels(platform: str, python_version: str) -> dict[str, str]:
    """Return the version of each package that an install with the extra `test` would compile."""
    command = ["uv", "pip", "compile", "--quiet", ROOT / "pyproject.toml", "--extra", "test"]
    command += ["--python", sys.executable, "--python-version", python_version]
    command += ["--python-platform", PLATFORMS[platform], "--format", "pylock.toml"]
    lock = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    return {
        package["name"]: package["version"]
        for package in tomllib.loads(lock)["packages"]
        if not package.get("wheels") and package["name"] not in SOURCE_ONLY
    }


def main() -> int:
    os.environ["MACOSX_DEPLOYMENT_TARGET"] = "13.0"  # the oldest macOS that is checked
    pairs, failures = list(product(PLATFORMS, PYTHON_VERSIONS)), 0
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda pair: without_wheels(*pair), pairs)
        for pair, lacking in zip(pairs, results, strict=True):
            releases = ", ".join(f"{name} {version}" for name, version in lacking.items())
            finding = f"no wheel of {releases}" if lacking else "wheels for everything"
            if sorted(lacking) != UNSUPPORTED.get(pair, []):
                failures += 1
                finding = f"UNEXPECTED: {finding}"
            elif lacking:
                finding = f"unsupported: {finding}"
            print(f"{pair[0]}, Python {pair[1]}: {finding}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
