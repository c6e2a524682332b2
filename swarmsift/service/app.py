"""Assembles the HTTP API."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from typing import Any

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from swarmsift import __version__
from swarmsift.settings import Settings

from . import about
from .comparisons import routes as comparison_routes
from .comparisons.schemas import ComparisonRequest
from .datasets import routes as dataset_routes
from .errors import Problem, documented_errors, handle_errors
from .gate import Gate
from .jobs import output_routes
from .jobs import routes as job_routes
from .web_page import add_web_page

_DESCRIPTION = """Upload a table; get the columns to keep, a tuned classifier, and scores from rows that no search saw.

    curl -F file=@table.csv 'localhost:8000/v1/select?wait=60'
"""


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    watching = asyncio.create_task(app.state.service.watcher.run())
    yield
    watching.cancel()


def create_app(settings: Settings) -> FastAPI:
    """Build the API. Set `app.state.service` before serving it."""
    app = FastAPIOffline(
        title="swarmsift",
        version=__version__,
        description=_DESCRIPTION,
        lifespan=_lifespan,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        responses=documented_errors(400, 401, 403, 404, 413, 422, 503, 507),
        separate_input_output_schemas=False,
    )
    for module in (job_routes, output_routes, dataset_routes, comparison_routes, about):
        app.include_router(module.router)
    add_web_page(app)
    handle_errors(app)
    app.add_middleware(Gate, settings=settings)
    generate_openapi = app.openapi

    @cache
    def openapi() -> dict[str, Any]:
        document = generate_openapi()
        for model in (Problem, ComparisonRequest):  # FastAPI parses neither, and so does not list them
            schema = model.model_json_schema(ref_template="#/components/schemas/{model}")
            schema.pop("$defs", None)
            document["components"]["schemas"][model.__name__] = schema
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{}, {"key": []}]  # only where the operator has set keys
        return document

    app.openapi = openapi  # type: ignore[method-assign]
    return app


if __name__ == "__main__":
    print(json.dumps(create_app(Settings()).openapi(), indent=1))
