"""Assembles the HTTP API."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from swarmsift import __version__
from swarmsift.settings import Settings

from . import about
from .comparisons import routes as comparison_routes
from .datasets import routes as dataset_routes
from .errors import Problem, documented, handle_errors
from .gate import Gate
from .jobs import output_routes
from .jobs import routes as job_routes
from .views import page_of_html

_WEB = Path(__file__).with_name("web")
_DESCRIPTION = """Upload a table; get the columns to keep, a tuned classifier, and scores from rows that no search saw.

    curl -F file=@table.csv 'localhost:8000/v1/select?wait=60'
"""


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    watching = asyncio.create_task(app.state.service.watcher.run())
    yield
    watching.cancel()


def create_app(settings: Settings) -> FastAPI:
    """Set `app.state.service` before serving it."""
    app = FastAPIOffline(
        title="swarmsift",
        version=__version__,
        description=_DESCRIPTION,
        lifespan=_lifespan,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        responses=documented(400, 401, 403, 404, 413, 422, 503, 507),
        separate_input_output_schemas=False,
    )
    for module in (job_routes, output_routes, dataset_routes, comparison_routes, about):
        app.include_router(module.router)
    app.mount("/web", StaticFiles(directory=_WEB, packages=[("swarmsift.reports", "static")]))
    page, policy = (_WEB / "index.html").read_text("utf-8"), "default-src 'self'; img-src data:"
    app.add_route("/", lambda _: page_of_html(page, policy), name="web_page", include_in_schema=False)
    handle_errors(app)
    app.add_middleware(Gate, settings=settings)
    generated = app.openapi

    @cache
    def openapi() -> dict[str, Any]:
        document = generated()
        document["components"]["schemas"]["Problem"] = Problem.model_json_schema()
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{}, {"key": []}]  # only where the operator has set keys
        return document

    app.openapi = openapi  # type: ignore[method-assign]
    return app


if __name__ == "__main__":
    print(json.dumps(create_app(Settings()).openapi(), indent=1))
