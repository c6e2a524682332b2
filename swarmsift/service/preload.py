"""Loads the readers and the planning kernels ahead of the first request."""

import io

from swarmsift.settings import Limits
from swarmsift.store.job_spec import JobOptions
from swarmsift.tables.readers.options import ReadOptions
from swarmsift.tables.readers.reader import read_table

from .jobs.planning import plan_job


def read_and_plan_a_sample() -> None:
    sample = "x,class\n" + "".join(f"{row * 0.7},{'ab'[row % 2]}\n" for row in range(20))
    reading = read_table(io.BytesIO(sample.encode()), "sample.csv", ReadOptions(), Limits())
    plan_job(JobOptions(), "sample", reading.table, test_table=None)


if __name__ == "__main__":  # compiles every kernel
    from swarmsift.selection.warm_up import warm_up

    warm_up()
    read_and_plan_a_sample()
