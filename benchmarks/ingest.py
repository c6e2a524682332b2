"""Time and peak memory of storing a CSV through HTTP, beside pandas.read_csv; or how CPU time grows with width."""

import argparse
import itertools
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from tests.support.tables import people, read

from .common import deployment, heading, megabytes, peak_of, row, timed

SHAPES = [(26_000, 50), (260_000, 50), (100, 2_000), (100, 20_000), (1_000, 20_000)]
REPEATS = {2_000: 30, 20_000: 3, 200_000: 1}  # by the number of columns
WIDTHS = list(REPEATS)
WIDE_ROWS = 100
CONTENTS = ["numbers", "a tenth text", "gaps", "repeated names"]


def write_table(path: Path, rows: int, columns: int) -> None:
    rng = np.random.default_rng(0)
    header = ",".join([*(f"f{at}" for at in range(columns)), "class"])
    values = np.column_stack([rng.normal(size=(rows, columns)), rng.integers(2, size=rows)])
    np.savetxt(path, values, ["%.4f"] * columns + ["%d"], ",", header=header, comments="")


def wide_table(content: str, width: int) -> bytes:
    rng = np.random.default_rng(0)
    numbers = np.array([f"{number:.4f}" for number in rng.normal(size=10_000)], object)
    cells = rng.choice(numbers, (WIDE_ROWS, width))
    if content == "a tenth text":
        cells[:, ::10] = rng.choice(np.array(["red", "green", "blue"], object), cells[:, ::10].shape)
    if content == "gaps":
        cells[rng.random(cells.shape) < 0.05] = ""
    cells[:, -1] = np.resize(["yes", "no"], WIDE_ROWS)
    n_names = 10 if content == "repeated names" else width
    header = [*(f"f{at % n_names}" for at in range(width - 1)), "class"]
    return "\n".join(map(",".join, [header, *cells])).encode()


def cpu_seconds(table: bytes, repeats: int) -> float:
    """The mean, since only some reads of a narrow table meet a full garbage collection."""
    started = time.process_time()
    for _ in range(repeats):
        read(table)
    return (time.process_time() - started) / repeats


def measure_widths() -> None:
    heading(f"{WIDE_ROWS} rows of", *(f"{width:,} columns, CPU s" for width in WIDTHS), "Growth at each step")
    read(wide_table("a tenth text", WIDTHS[1]))  # loads the kernels
    for content in CONTENTS:
        seconds = [cpu_seconds(wide_table(content, width), REPEATS[width]) for width in WIDTHS]
        growth = ", ".join(f"{wider / narrower:.1f}" for narrower, wider in itertools.pairwise(seconds))
        row(content, *(f"{own:.3f}" for own in seconds), growth)


def measure_storing(celery: bool) -> None:
    heading("Rows x columns", "MB", "pandas, s", "Stored, s", "Ratio", "Memory added, times the file")
    for rows, columns in SHAPES:
        with tempfile.TemporaryDirectory() as folder, deployment(celery, slots=0) as service:
            write_table(path := Path(folder, "table.csv"), rows, columns)
            service.dataset(people())
            command = ["curl", "-sSf", "-o", "/dev/null", "-F", f"file=@{path}", f"{service.url}/v1/datasets"]
            before = megabytes(service)
            with peak_of(partial(megabytes, service), 0.005) as peak:  # which would slow a timed upload
                subprocess.check_call(command)
            ours = min(timed(subprocess.check_call, command)[0] for _ in range(2))
            theirs = min(timed(pd.read_csv, path)[0] for _ in range(2))
            size = path.stat().st_size / 1e6
            added = (peak.value - before) / size
            row(f"{rows:,} x {columns:,}", f"{size:.0f}", theirs, ours, f"{ours / theirs:.1f}", f"{added:.1f}")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--celery", action="store_true", help="store in PostgreSQL")
    options.add_argument("--widths", action="store_true", help="measure the growth with the columns instead")
    arguments, _ = options.parse_known_args()
    if arguments.widths:
        measure_widths()
    else:
        measure_storing(arguments.celery)


if __name__ == "__main__":
    main()
