"""The `swarmsift` command. A subcommand is a module with a `run`, imported only when chosen, so --help is instant."""

import argparse
import importlib
import sys
from pathlib import Path
from typing import NoReturn

from swarmsift import __version__
from swarmsift.errors import SwarmsiftError, printable

_INTERRUPTED = 130  # what shells report for Ctrl-C


class _OneLineErrorParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See --help.\n")


def _whole_number(text: str) -> int:
    if not text.isdigit():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _threshold(text: str) -> float | str:
    try:
        return text if text in ("auto", "model") else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a probability, auto or model") from None


def _add_select_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("file", type=Path, metavar="FILE")
    command.add_argument("--json", action="store_true", help="print the whole result as JSON")
    command.add_argument("--report", type=Path, metavar="PAGE.html", help="write the report")
    command.add_argument("--predictions", type=Path, metavar="FILE.csv", help="write the held-out predictions")
    command.add_argument("--url", help="run on this service, with the key in SWARMSIFT_API_KEY")
    search = command.add_argument_group("the search")
    search.add_argument("--task", metavar="NAME", help="classification or regression; default: by the target")
    search.add_argument("--optimizer", metavar="NAME", help="default: auto")
    search.add_argument(
        "--classifier", metavar="NAME", help="the model that scores subsets; a wrong name lists them all"
    )
    search.add_argument("--metric", metavar="NAME", help="what the search optimises; a wrong name lists them all")
    search.add_argument(
        "--threshold", type=_threshold, metavar="P", help="the probability from which the positive class is predicted"
    )
    search.add_argument("--weight-by", metavar="COLUMN", help="a column of row weights")
    search.add_argument("--repeats", type=int, metavar="N", help="of the validation, each time with other splits")
    search.add_argument("--max-features", type=int, metavar="N")
    search.add_argument("--exclude", action="append", metavar="COLUMN", help="may be repeated")
    search.add_argument("--seed", type=int)
    search.add_argument("--spec", default="{}", metavar="JSON", help="any other fields of a job's spec")
    reading = command.add_argument_group("the file")
    reading.add_argument("--target", metavar="COLUMN", help="the column to predict")
    reading.add_argument("--target-index", type=int, metavar="N", help="the same, by position from 0")
    reading.add_argument("--header", action=argparse.BooleanOptionalAction)
    reading.add_argument("--transpose", action="store_true", help="features are rows")
    reading.add_argument("--labels", type=Path, metavar="FILE", help="sample ids and their labels")
    reading.add_argument("--kinds", metavar="JSON", help='such as {"zip": "categorical"}')
    for name in ("--id-column", "--encoding", "--delimiter", "--decimal", "--sheet"):
        reading.add_argument(name)


def _add_serve_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("--host", default="127.0.0.1")
    command.add_argument("--port", type=_whole_number, default=8000)
    command.add_argument(
        "--workers",
        type=_whole_number,
        help="local job slots; 0 is API only (default: one a core and a spare, or 0 with Redis)",
    )


def _add_worker_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("--concurrency", type=_whole_number, help="job slots (default: one a core and a spare)")
    command.add_argument("--check", action="store_true", help="only exit with 0 if a slot on this host is ready")


def _parser() -> argparse.ArgumentParser:
    parser = _OneLineErrorParser(prog="swarmsift", description="Feature selection with scores that hold on new rows.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, dest="command", metavar="COMMAND")
    _add_select_arguments(commands.add_parser("select", help="select the features of one file"))
    _add_serve_arguments(commands.add_parser("serve", help="run the API and local job slots"))
    _add_worker_arguments(commands.add_parser("worker", help="run a Celery worker on SWARMSIFT_REDIS_URL"))
    return parser


def _exit_with(message: str) -> NoReturn:
    sys.exit(f"swarmsift: {printable(message)}")


def main() -> None:
    arguments = _parser().parse_args()
    if sys.platform == "win32" and arguments.command in ("serve", "worker"):
        _exit_with(f"`{arguments.command}` runs on Linux and macOS. On Windows, use WSL or the container image.")
    try:
        importlib.import_module(f"swarmsift.cli.{arguments.command}").run(arguments)
    except SwarmsiftError as error:
        _exit_with(error.detail)
    except OSError as error:
        _exit_with(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
