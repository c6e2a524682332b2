"""Serves the page at `/`, whose files are in `web/`."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from .responses import html_response

WEB_FOLDER = Path(__file__).with_name("web")
_POLICY = "default-src 'self'; img-src data:"


def add_web_page(app: FastAPI) -> None:
    # The page shares the reports' style sheet.
    app.mount("/web", StaticFiles(directory=WEB_FOLDER, packages=[("swarmsift.reports", "static")]))
    page = (WEB_FOLDER / "index.html").read_text("utf-8")
    app.add_route("/", lambda _: html_response(page, _POLICY), name="web_page", include_in_schema=False)
