"""The app that `nestling ui` runs: MLflow's own, with one script at the top of its page."""

from pathlib import Path
from typing import Any


def create_app() -> Any:
    """MLflow calls this for `mlflow server --app-name nestling`."""
    from flask import request
    from mlflow.server import app
    from mlflow.server.fastapi_app import create_fastapi_app

    script = Path(__file__).with_name("server.js").read_text(encoding="utf-8")

    @app.before_request
    def page() -> str | None:
        if request.endpoint != "serve":
            return None
        stock = Path(str(app.static_folder), "index.html").read_text(encoding="utf-8")
        return stock.replace("</head>", f"<script>{script}</script></head>", 1)

    return create_fastapi_app(app)
