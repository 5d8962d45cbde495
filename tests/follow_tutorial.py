"""Do what the plugin tutorial says. It installs a package, so CI runs it, and pytest does not."""

import re
import subprocess
from pathlib import Path

TUTORIAL = Path(__file__).parents[1] / "docs" / "plugin-tutorial.md"

for lead, language, code in re.findall(
    r"(.*)\n\n```(\w+)\n((?s:.*?))```", TUTORIAL.read_text("utf-8")
):
    if language == "python":
        Path(lead.split("`")[1]).write_text(code, "utf-8")
    else:
        subprocess.run(["bash", "-ec", code], check=True)
assert len(Path("robust.py").read_text("utf-8").splitlines()) < 30
assert Path("rational.svr").exists()
assert "l1-rational, tuned" in Path("report.html").read_text("utf-8")
