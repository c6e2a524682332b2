"""The `swarmsift` command. Each subcommand imports what it needs, so that --help is instant."""

import argparse
import sys
from typing import TYPE_CHECKING

from .. import __version__
from ..optimizers.errors import InvalidInput, SwarmsiftError

if TYPE_CHECKING:
    from ..store.settings import Settings


def _settings() -> "Settings":
    from pydantic import ValidationError

    from ..store.logs import configure_logs
    from ..store.settings import Settings

    try:
        settings = Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidInput("invalid_setting", f"SWARMSIFT_{str(fault['loc'][0]).upper()}: {fault['msg']}") from None
    configure_logs(settings.log_level)
    return settings


def _serve(arguments: argparse.Namespace) -> None:
    from ..worker.capacity import Capacity
    from .server import serve

    settings, workers = _settings(), arguments.workers
    serve(
        settings,
        arguments.host,
        arguments.port,
        Capacity.of(settings, 0 if workers is None and settings.redis_url else workers),
    )


def _work(arguments: argparse.Namespace) -> None:
    from ..store.database import Database
    from ..worker.capacity import Capacity
    from ..worker.node import has_live_slot

    settings = _settings()
    if arguments.check:
        if not has_live_slot(Database(settings)):
            raise SwarmsiftError("no_workers", "No job slot on this host is ready.")
    elif settings.redis_url:
        from ..worker.celery_pool import work

        work(settings, settings.redis_url.get_secret_value(), Capacity.of(settings, arguments.concurrency or None))
    else:
        raise InvalidInput(
            "invalid_setting",
            "A worker needs SWARMSIFT_REDIS_URL. Without Redis, `swarmsift serve` runs the jobs.",
        )


def _count(text: str) -> int:
    if not text.isdigit():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="swarmsift", description="Feature selection with scores that hold on new rows."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    serve = commands.add_parser("serve", help="run the API and local job slots")
    serve.add_argument("--host", default="127.0.0.1")
    serve.add_argument("--port", type=_count, default=8000)
    serve.add_argument(
        "--workers",
        type=_count,
        help="local job slots; 0 is API only (default: one a core and a spare, or 0 with Redis)",
    )
    serve.set_defaults(run=_serve)

    worker = commands.add_parser("worker", help="run a Celery worker on SWARMSIFT_REDIS_URL")
    worker.add_argument("--concurrency", type=_count, help="job slots (default: one a core and a spare)")
    worker.add_argument("--check", action="store_true", help="only exit with 0 if a slot on this host is ready")
    worker.set_defaults(run=_work)
    return parser


def main() -> None:
    arguments = _parser().parse_args()
    try:
        arguments.run(arguments)
    except SwarmsiftError as error:
        sys.exit(f"swarmsift: {error.detail}")
    except KeyboardInterrupt:
        sys.exit(130)
