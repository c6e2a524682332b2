"""Assembles the HTTP API."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from swarmsift import __version__
from swarmsift.settings import Settings

from . import health, offers, openapi
from .api_docs import SWAGGER_FILES, add_api_docs
from .comparisons import routes as comparison_routes
from .datasets import routes as dataset_routes
from .errors import documented_errors, handle_errors
from .gate import Gate
from .jobs import callback_signing, output_routes
from .jobs import routes as job_routes
from .path_prefix import PathPrefix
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
        servers=[{"url": settings.path_prefix}] if settings.path_prefix else None,
        docs_url=None,
        redoc_url=None,
        static_url=f"/{SWAGGER_FILES}",
        generate_unique_id_function=lambda route: route.name,
        responses=documented_errors(400, 401, 403, 404, 413, 422, 503, 507),
        separate_input_output_schemas=False,
    )
    for module in (job_routes, output_routes, dataset_routes, comparison_routes, callback_signing, offers, health):
        app.include_router(module.router)
    add_web_page(app)
    add_api_docs(app)
    handle_errors(app)
    app.add_middleware(Gate, settings=settings)
    if settings.path_prefix:  # added last, it runs first: the gate must see the path that is routed
        app.add_middleware(PathPrefix, prefix=settings.path_prefix)
    generate_openapi = app.openapi
    app.openapi = cache(lambda: openapi.complete(generate_openapi()))  # type: ignore[method-assign]
    return app


if __name__ == "__main__":
    print(json.dumps(create_app(Settings()).openapi(), indent=1))
