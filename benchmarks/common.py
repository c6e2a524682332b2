"""What the benchmarks share: their data folder, a running service, and Markdown output."""

import argparse
import contextlib
import multiprocessing
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import psutil

from tests.support.servers import Deployment, Postgres


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="a folder of NAME.csv or NAME.csv.gz tables whose label is `class`")
    return arguments


def load(data: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(next(data.glob(f"{name}.csv*")), dtype={"class": str})


@contextlib.contextmanager
def deployment(celery: bool = False, **options: Any) -> Iterator[Deployment]:
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        postgres = Postgres(Path(folder)) if celery else None
        if postgres:
            stack.callback(postgres.remove)
        service = stack.enter_context(Deployment(folder, postgres, **options))
        if options.get("slots") != 0:
            time.sleep(3)  # the other slots start once the first is ready
        yield service


def timed(work: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    outcome = work(*arguments, **keywords)
    return time.perf_counter() - started, outcome


def megabytes(service: Deployment) -> float:
    """Of all its processes, with shared pages counted once."""
    api = psutil.Process(service.api.popen.pid)
    total = 0
    for process in [api, *api.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 1e6


@contextlib.contextmanager
def peak_of(measure: Callable[[], float], every_s: float) -> Iterator[Any]:
    """In a process of its own, where the benchmark's own threads cannot delay it. The peak is in `value`."""
    forks = multiprocessing.get_context("fork")
    peak, is_over = forks.Value("d", 0), forks.Event()

    def sample() -> None:
        while True:
            peak.value = max(peak.value, measure())
            if is_over.wait(every_s):
                return

    sampler = forks.Process(target=sample)
    sampler.start()
    try:
        yield peak
    finally:
        is_over.set()
        sampler.join()
    assert sampler.exitcode == 0


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def heading(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))
