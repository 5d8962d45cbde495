"""Run examples/solver-study.toml, and draw docs/solver-study.png from its report's charts."""

import io
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.image import imread, imsave

from svrbench.reporting.charts.style import render
from svrbench.reporting.sections import document
from svrbench.tracking.experiment import Experiment

ROOT = Path(__file__).parents[1]

with TemporaryDirectory() as folder, chdir(folder):
    command = [sys.executable, "-m", "svrbench", "sweep", ROOT / "examples/solver-study.toml"]
    subprocess.run([*command, *sys.argv[1:]], check=True)
    report = document("", list(Experiment(None, None).runs()))
print(*report.findings, sep="\n")
charts = [chart for section in report.sections for chart in section.charts]
wanted = [
    next(c for c in charts if c.name == name) for name in ("convergence", "tolerance", "profile")
]
pictures = [imread(io.BytesIO(render(chart, "png"))) for chart in wanted]
imsave(ROOT / "docs/solver-study.png", np.vstack(pictures))
