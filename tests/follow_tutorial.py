"""Follow the guide to plugins in a shell. It installs packages, so CI runs it, and pytest does not.

The packages stay installed, from the new folder `tutorial`.
"""

import os
import subprocess
from pathlib import Path

from manual import TUTORIAL, follow


def in_shell(line):
    """Whether the command failed, and what it printed."""
    done = subprocess.run(
        line,
        shell=True,
        env=os.environ | {"COLUMNS": "100", "PYTHONUTF8": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    print(f"$ {line}\n{done.stdout}", flush=True)
    return done.returncode != 0, done.stdout


Path("tutorial").mkdir()
os.chdir("tutorial")
follow(TUTORIAL, in_shell)
assert "ramp-rbf" in Path("tables/across-data-sets-table.tex").read_text("utf-8")
