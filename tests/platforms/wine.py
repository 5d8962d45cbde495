"""Windows Python on Linux, under Wine. What Wine lacks is made up for here, never in svrbench."""

import os
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

from foreign_environment import ROOT, install

PYTHON_VERSION = "3.12"
# Wine takes its ANSI code page from the language of the Unix locale.
LANGUAGES = {"cp1252": "en_US", "cp1251": "ru_RU", "cp932": "ja_JP"}

_SITECUSTOMIZE = """\
import _winapi

del _winapi.CopyFile2  # Wine 8 has only a stub. Without it, shutil copies as older Pythons did.
"""
# Rust's standard library imports this function, which Wine 8 has under an older name.
_BCRYPT_EXPORTS = """\
LIBRARY bcryptprimitives.dll
EXPORTS
ProcessPrng = advapi32.SystemFunction036
"""
# The launchers that pip would write. uv writes those of the platform that it runs on.
_WRITE_LAUNCHERS = """\
import sysconfig
from distlib.scripts import ScriptMaker

maker = ScriptMaker(None, sysconfig.get_path("scripts"))
maker.clobber, maker.variants = True, {""}
maker.make_multiple(["svrbench = svrbench.cli:main", "mlflow = mlflow.cli:cli"])
"""


class Wine:
    """A Wine prefix and a Windows Python with svrbench, both kept in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._python = folder / "python"
        self._prefix = folder / "prefix"
        self._locales = folder / "locales"

    def prepare(self) -> None:
        """Make what is missing, and install the checkout's present code."""
        finished = self._folder / "prepared"
        if not finished.exists():
            self._make_locales()
            self._make_prefix()
            self._make_python()
            finished.touch()
        site_packages = self._python / "Lib" / "site-packages"
        project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
        also = ["distlib", *project["optional-dependencies"]["test"]]
        install(site_packages, "x86_64-pc-windows-msvc", PYTHON_VERSION, also)
        self.run(["python", "-c", _WRITE_LAUNCHERS], self._folder).check_returncode()

    def run(
        self, command: list[str], folder: Path, code_page: str = "cp1252"
    ) -> subprocess.CompletedProcess[bytes]:
        """Run a Windows program in `folder`, and return its status and all that it printed."""
        environment = self._environment(code_page)
        self._start_services(environment)
        done = subprocess.run(
            ["wine", *command],
            cwd=folder,
            env=environment,
            input=b"",  # Python under Wine starts only if its standard streams are pipes
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        done.stdout = re.sub(rb"(?m)^wine: .*\n", b"", done.stdout)  # Wine's own remarks
        return done

    def share(self, folder: Path) -> str:
        """Return a UNC path for a local folder. Wine follows a link there, and uses no network."""
        link = self._prefix / "dosdevices/unc/server.invalid/share"
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(folder)
        return r"\\server.invalid\share"

    def _environment(self, code_page: str) -> dict[str, str]:
        environment = os.environ | {
            "WINEPREFIX": str(self._prefix),
            "WINEPATH": ";".join(map(windows_path, [self._python, self._python / "Scripts"])),
            "WINEDEBUG": "-all",
            # Microsoft's own C runtime, which comes with this Python; no .NET and no browser.
            "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml=",
            "NUMBA_CACHE_DIR": windows_path(self._folder / "compiled"),  # outlasts a reinstall
            "LOCPATH": str(self._locales),
            "LC_ALL": f"{LANGUAGES[code_page]}.UTF-8",
        }
        for name in "PYTHONUTF8", "PYTHONIOENCODING", "PYTHONDONTWRITEBYTECODE", "VIRTUAL_ENV":
            environment.pop(name, None)
        return environment

    def _start_services(self, environment: dict[str, str]) -> None:
        """Have Wine's server and services running, until ten seconds after the last program.

        A program that started them would hand them its pipes, which would then stay open.
        """
        self._prefix.mkdir(parents=True, exist_ok=True)
        nothing = subprocess.DEVNULL
        for command in ["wineserver", "-p10"], ["wine", "cmd", "/c", "exit"]:
            subprocess.run(command, env=environment, stdin=nothing, stdout=nothing, stderr=nothing)

    def _make_locales(self) -> None:
        self._locales.mkdir(parents=True, exist_ok=True)
        for language in LANGUAGES.values():
            locale = self._locales / f"{language}.UTF-8"
            subprocess.run(["localedef", "-i", language, "-f", "UTF-8", locale], check=True)

    def _make_prefix(self) -> None:
        self.run(["winecfg", "-v", "win10"], self._folder).check_returncode()
        exports = self._folder / "bcryptprimitives.def"
        exports.write_text(_BCRYPT_EXPORTS, "ascii")
        library = self._prefix / "drive_c/windows/system32/bcryptprimitives.dll"
        link = ["x86_64-w64-mingw32-ld", "--shared", "--entry=0", "-o", library, exports]
        subprocess.run(link, check=True)

    def _make_python(self) -> None:
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", self._python]
        create += ["--platform", "win-64", "--override-channels", "--channel", "conda-forge"]
        subprocess.run([*create, f"python={PYTHON_VERSION}"], check=True)
        shutil.rmtree(self._python / "lib")  # pip, laid out for Linux. To Windows it is also "Lib"
        (self._python / "DLLs" / "_wmi.pyd").unlink()  # it crashes; `platform` can do without
        (self._python / "Lib/site-packages/sitecustomize.py").write_text(_SITECUSTOMIZE, "ascii")


def windows_path(path: Path) -> str:
    """Return the name that programs under Wine have for an absolute path."""
    return "Z:" + str(path).replace("/", "\\")
