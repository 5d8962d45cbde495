"""Run examples/solver-study.toml, and draw docs/images/solver-study.png from its charts."""

import io
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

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
pictures = [Image.open(io.BytesIO(render(chart, "png"))).convert("RGB") for chart in wanted]
Image.fromarray(np.vstack(pictures)).quantize(64).save(ROOT / "docs/images/solver-study.png")
