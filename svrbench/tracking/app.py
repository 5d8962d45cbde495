"""MLflow's web application, with scripts on its page that keep svrbench's views in sight."""

from importlib.resources import files
from pathlib import Path

from mlflow.server import app as pages
from mlflow.server.fastapi_app import app

__all__ = ["app"]
_SCRIPTS = "keep_view.js", "make_room.js"


def _index() -> str:
    texts = (files(__package__).joinpath(name).read_text("utf-8") for name in _SCRIPTS)
    scripts = "".join(f"<script>{text}</script>" for text in texts)
    page = Path(pages.static_folder, "index.html").read_text("utf-8")
    return page.replace("</head>", f"{scripts}</head>", 1)


pages.view_functions["serve"] = _index
