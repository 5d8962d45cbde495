"""Compiled code is never stale, and needs no writable folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import svrbench

INNER = """
from svrbench import compiled

OFFSET = {offset}

@compiled(inline={inline})
def scaled(x):
    return {factor} * x
"""
MIDDLE = """
import inner
from svrbench import compiled

@compiled()
def relay(x):
    return inner.scaled(x)
"""
OUTER = """
from inner import OFFSET
from middle import relay
from svrbench import compiled

@compiled()
def total(x):
    return later(x) + OFFSET

@compiled()
def later(x):
    return relay(x)
"""


def python(code, **variables):
    """What `code` prints, in a new process that has only the default places for a cache."""
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, "-B", "-c", code]
    done = subprocess.run(command, env=environment, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def total_and_cache_hits(**inner):
    Path("inner.py").write_text(INNER.format(**inner))
    Path("middle.py").write_text(MIDDLE)
    Path("outer.py").write_text(OUTER)
    code = "from outer import total; print(total(1), sum(total.stats.cache_hits.values()))"
    return tuple(map(int, python(code)))


@pytest.mark.parametrize("inline", [False, True])
def test_a_change_to_a_callee_in_another_file_is_compiled(inline):
    assert total_and_cache_hits(factor=2, offset=0, inline=inline) == (2, 0)
    assert total_and_cache_hits(factor=2, offset=0, inline=inline) == (2, 1)
    assert total_and_cache_hits(factor=3, offset=0, inline=inline) == (3, 0)


def test_a_change_to_a_constant_in_another_file_is_compiled():
    Path("kernel.py").write_text(
        "from settings import WIDTH\nfrom svrbench import compiled\n"
        "width = compiled()(lambda: WIDTH)\n"
    )
    for width in "1", "2":
        Path("settings.py").write_text(f"WIDTH = {width}")
        assert python("from kernel import width; print(width())") == [width]


def test_a_fit_needs_no_writable_folder():
    """Root ignores permissions, so a file stands wherever a cache folder would have to be made."""
    import svrbench_plugins

    for package in svrbench, svrbench_plugins:
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(package.__path__[0], package.__name__, ignore=ignored)
    for module in list(Path().rglob("*.py")):
        module.with_name("__pycache__").touch()
    home = Path("home").absolute()
    home.touch()
    code = (
        "import svrbench; from svrbench import SVR;"
        "svr = SVR(kernel='linear', backend='libsvm', C=100, epsilon=0).fit([[0], [1]], [0, 2]);"
        "print(svr.predict([[2]])[0], svrbench.__file__)"
    )
    predicted, source = python(code, HOME=str(home), XDG_CACHE_HOME=str(home))
    assert float(predicted) == pytest.approx(4)
    assert Path(source).is_relative_to(Path.cwd())
