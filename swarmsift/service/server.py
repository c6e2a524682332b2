"""The HTTP server that carries the API."""

import resource
from functools import partial
from typing import Any

import uvicorn
from fastapi import FastAPI

from swarmsift.settings import Settings

from .connections import ConnectionLimits, GuardedConnection

_WANTED_OPEN_FILES = 10_240  # OPEN_MAX, the most that every macOS grants


def _raise_open_file_limit() -> int:
    """Return the new limit. The usual soft ones are 1,024 on Linux and 256 on macOS."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    raised = max(soft, min(hard, _WANTED_OPEN_FILES))
    resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
    return raised


def create_server(app: FastAPI, settings: Settings) -> uvicorn.Server:
    # The other half of the files is for spooled uploads, the database and callbacks.
    limits = ConnectionLimits(settings.client_timeout_s, most_open=_raise_open_file_limit() // 2)
    protocol: Any = partial(GuardedConnection, limits)
    config = uvicorn.Config(
        app, http=protocol, log_config=None, access_log=False, timeout_graceful_shutdown=3, ws="none"
    )
    return uvicorn.Server(config)
