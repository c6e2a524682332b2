"""The HTTP server that carries the API."""

import uvicorn
from fastapi import FastAPI

from swarmsift.settings import Settings


def create_server(app: FastAPI, settings: Settings) -> uvicorn.Server:
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=3, ws="none")
    return uvicorn.Server(config)
