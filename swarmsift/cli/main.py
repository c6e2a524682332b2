"""The `swarmsift` command. Each subcommand imports what it needs, so that --help is instant."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from swarmsift import __version__
from swarmsift.errors import InvalidInput, SwarmsiftError, printable

if TYPE_CHECKING:
    from swarmsift.settings import Settings


def _settings() -> "Settings":
    from swarmsift.logs import configure_logs
    from swarmsift.settings import load_settings

    settings = load_settings()
    configure_logs(settings.log_level)
    return settings


def _serve(arguments: argparse.Namespace) -> None:
    from swarmsift.worker.capacity import Capacity

    from .serve import serve

    settings, workers = _settings(), arguments.workers
    serve(
        settings,
        arguments.host,
        arguments.port,
        Capacity.of(settings, 0 if workers is None and settings.redis_url else workers),
    )


def _work(arguments: argparse.Namespace) -> None:
    from swarmsift.store.database import Database
    from swarmsift.worker.capacity import Capacity
    from swarmsift.worker.node import has_live_slot

    settings = _settings()
    if arguments.check:
        if not has_live_slot(Database(settings)):
            raise SwarmsiftError("no_workers", "No job slot on this host is ready.")
    elif settings.redis_url:
        from swarmsift.worker.celery_pool import work

        work(settings, settings.redis_url.get_secret_value(), Capacity.of(settings, arguments.concurrency or None))
    else:
        raise InvalidInput(
            "invalid_setting",
            "A worker needs SWARMSIFT_REDIS_URL. Without Redis, `swarmsift serve` runs the jobs.",
        )


def _select(arguments: argparse.Namespace) -> None:
    from .select import run

    run(arguments)


def _add_select(command: argparse.ArgumentParser) -> None:
    command.set_defaults(run=_select)
    command.add_argument("file", type=Path, metavar="FILE")
    command.add_argument("--json", action="store_true", help="print the whole result as JSON")
    command.add_argument("--report", type=Path, metavar="PAGE.html", help="write the report")
    command.add_argument("--url", help="run on this service, with the key in SWARMSIFT_API_KEY")
    search = command.add_argument_group("the search")
    search.add_argument("--optimizer", metavar="NAME", help="default: auto")
    search.add_argument("--classifier", help="svm, linear_svm, knn or cart")
    search.add_argument("--metric", help="accuracy, balanced_accuracy, f_measure or g_mean")
    search.add_argument("--max-features", type=int, metavar="N")
    search.add_argument("--exclude", action="append", metavar="COLUMN", help="may be repeated")
    search.add_argument("--seed", type=int)
    search.add_argument("--spec", default="{}", metavar="JSON", help="any other fields of a job's spec")
    reading = command.add_argument_group("the file")
    reading.add_argument("--target", metavar="COLUMN", help="the label column")
    reading.add_argument("--target-index", type=int, metavar="N", help="the same, by position from 0")
    reading.add_argument("--header", action=argparse.BooleanOptionalAction)
    reading.add_argument("--transpose", action="store_true", help="features are rows")
    reading.add_argument("--labels", type=Path, metavar="FILE", help="sample ids and their labels")
    reading.add_argument("--kinds", metavar="JSON", help='such as {"zip": "categorical"}')
    for name in ("--id-column", "--encoding", "--delimiter", "--decimal", "--sheet"):
        reading.add_argument(name)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See --help.\n")


def _count(text: str) -> int:
    if not text.isdigit():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="swarmsift", description="Feature selection with scores that hold on new rows.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _add_select(commands.add_parser("select", help="select the features of one file"))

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
        sys.exit(f"swarmsift: {printable(error.detail)}")
    except OSError as error:
        sys.exit(
            printable(f"swarmsift: {error.filename}: {error.strerror}" if error.filename else f"swarmsift: {error}")
        )
    except KeyboardInterrupt:
        sys.exit(130)
