"""Loads the readers and the planning kernels ahead of the first request."""

import io

from ..optimizers.plan import make_plan
from ..optimizers.spec import Spec
from ..store.settings import Limits
from .reading.options import ReadOptions
from .reading.reader import read_table


def read_and_plan_a_sample() -> None:
    sample = "x,class\n" + "".join(f"{row * 0.7},{'ab'[row % 2]}\n" for row in range(20))
    make_plan(read_table(io.BytesIO(sample.encode()), "sample.csv", ReadOptions(), Limits()).table, Spec())


if __name__ == "__main__":  # compiles every kernel
    from ..optimizers.warm_up import warm_up

    warm_up()
    read_and_plan_a_sample()
