"""Serves the page at `/`, whose files are in `web/`, and `/docs`. Relative URLs let both work under any prefix."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from .responses import html_response

SWAGGER_FILES = "static-offline-docs"
_FOLDER = Path(__file__).with_name("web")
_POLICY = "default-src 'self'; img-src data:"


def _api_docs(request: Request) -> Response:
    return get_swagger_ui_html(
        title=f"{request.app.title} - Swagger UI",
        openapi_url="docs.json",
        swagger_js_url=f"{SWAGGER_FILES}/swagger-ui-bundle.js",
        swagger_css_url=f"{SWAGGER_FILES}/swagger-ui.css",
        swagger_favicon_url=f"{SWAGGER_FILES}/favicon.png",
        swagger_ui_parameters={"validatorUrl": None},
    )


def _api_docs_document(request: Request) -> Response:
    """As /openapi.json, with a relative server. Swagger UI resolves that, but not every other tool does."""
    return JSONResponse(request.app.openapi() | {"servers": [{"url": "."}]})


def add_web_pages(app: FastAPI) -> None:
    # The page shares the reports' style sheet.
    app.mount("/web", StaticFiles(directory=_FOLDER, packages=[("swarmsift.reports", "static")]))
    page = (_FOLDER / "index.html").read_text("utf-8")
    app.add_route("/", lambda _: html_response(page, _POLICY), name="web_page", include_in_schema=False)
    app.add_route("/docs", _api_docs, name="api_docs", include_in_schema=False)
    app.add_route("/docs.json", _api_docs_document, name="api_docs_document", include_in_schema=False)
