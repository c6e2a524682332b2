"""/docs, whose forms work as they first appear. Relative URLs let it work under any prefix."""

import copy
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from .web_page import WEB_FOLDER

SWAGGER_FILES = "static-offline-docs"
_FORM = "multipart/form-data"


def _left_empty(field: dict[str, Any]) -> dict[str, Any]:
    """Swagger UI makes up a value, such as 0 or "string", for any field that has no empty one."""
    if field.get("format") == "binary":
        return field
    choices = ["true", "false"] if field.get("type") == "boolean" else field.get("enum")
    empty = {"type": "string", "description": field["description"], "default": ""}
    return empty | ({"enum": choices} if choices else {})


def _offer_the_form_alone(operation: dict[str, Any]) -> None:
    """The query's copy of each option is for a file that is sent as the whole body."""
    content = operation["requestBody"]["content"]
    del content["application/octet-stream"]
    form = content[_FORM]["schema"]
    form["properties"] = {name: _left_empty(field) for name, field in form["properties"].items()}
    operation["parameters"] = [one for one in operation["parameters"] if one["name"] not in form["properties"]]


def _document(request: Request) -> Response:
    """As /openapi.json, for Swagger UI alone: not every tool resolves a relative server."""
    document = copy.deepcopy(request.app.openapi()) | {"servers": [{"url": "."}]}
    for operations in document["paths"].values():
        for operation in operations.values():
            if _FORM in operation.get("requestBody", {}).get("content", {}):
                _offer_the_form_alone(operation)
    return JSONResponse(document)


def add_api_docs(app: FastAPI) -> None:
    page = (WEB_FOLDER / "docs.html").read_text("utf-8")
    app.add_route("/docs", lambda _: HTMLResponse(page), name="api_docs", include_in_schema=False)
    app.add_route("/docs.json", _document, name="api_docs_document", include_in_schema=False)
