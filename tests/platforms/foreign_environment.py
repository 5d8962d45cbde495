"""Install this checkout into a Python that is built for another platform.

That Python runs only under Wine or QEMU, where pip would be slow, so uv does the work from outside.
"""

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Pure Python, but published without a wheel.
SOURCE_ONLY = ["pylatexenc"]


def install(
    site_packages: Path, platform: str, python_version: str, also: Sequence[str] = ()
) -> None:
    """Install svrbench's wheel, its dependencies and the requirements `also` in `site_packages`.

    `platform` is a value of uv's --python-platform. A second call replaces svrbench with the
    checkout's present code, and keeps the packages that still fit.
    """
    with tempfile.TemporaryDirectory() as dist:
        subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", dist, ROOT], check=True)
        (wheel,) = Path(dist).glob("*.whl")
        command = ["uv", "pip", "install", "--quiet", "--target", site_packages]
        command += ["--python-platform", platform, "--python-version", python_version]
        command += ["--only-binary", ":all:", "--no-binary", ",".join(SOURCE_ONLY)]
        subprocess.run([*command, "--reinstall-package", "svrbench", wheel, *also], check=True)
