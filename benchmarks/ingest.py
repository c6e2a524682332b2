"""Time and peak memory of storing a numeric CSV through HTTP, beside pandas.read_csv."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.support.tables import people

from .common import deployment, heading, row, timed

SHAPES = [(26_000, 50), (260_000, 50), (100, 2_000), (100, 20_000), (1_000, 20_000)]


def write_table(path: Path, rows: int, columns: int) -> None:
    rng = np.random.default_rng(0)
    header = ",".join([*(f"f{at}" for at in range(columns)), "class"])
    values = np.column_stack([rng.normal(size=(rows, columns)), rng.integers(2, size=rows)])
    np.savetxt(path, values, ["%.4f"] * columns + ["%d"], ",", header=header, comments="")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--celery", action="store_true", help="store in PostgreSQL")
    arguments, _ = options.parse_known_args()
    heading(
        "Rows x columns", "MB", "pandas, s", "Stored, s", "Ratio", "Memory added, times the file", "Process peak, MB"
    )
    for rows, columns in SHAPES:
        with tempfile.TemporaryDirectory() as folder, deployment(arguments.celery, slots=0) as service:
            write_table(path := Path(folder, "table.csv"), rows, columns)
            service.dataset(people())
            before, size = service.peak_megabytes(), path.stat().st_size / 1e6
            command = ["curl", "-sSf", "-o", "/dev/null", "-F", f"file=@{path}", f"{service.url}/v1/datasets"]
            ours, peak = timed(subprocess.check_call, command)[0], service.peak_megabytes()
            ours, theirs = (
                min(ours, timed(subprocess.check_call, command)[0]),
                min(timed(pd.read_csv, path)[0] for _ in range(2)),
            )
            row(
                f"{rows:,} x {columns:,}",
                f"{size:.0f}",
                theirs,
                ours,
                f"{ours / theirs:.1f}",
                f"{(peak - before) / size:.1f}",
                peak,
            )


if __name__ == "__main__":
    main()
