import subprocess
import sys

CHECK = """
from swarmsift.optimizers.registry import optimizers
from swarmsift.selection.warm_up import warm_up
from tests.support.tables import planted, run, table_of
import gc, numba

def loaded():
    return sum(len(one.signatures) for one in gc.get_objects() if isinstance(one, numba.core.dispatcher.Dispatcher))

warm_up()
table_of(planted())  # the reader's kernel is the API's to load
before, frame = loaded(), planted(60, 5).assign(colour=["r", "g", "b"] * 20, day=range(60), site=list(range(12)) * 5)
for name in optimizers():
    run(frame, optimizer=name, population=4, iterations=1, validation={"test_size": 0.3})
for spec in ({"classifier": "knn", "group_by": "site"}, {"order_by": "day", "max_cost": 2}, {"cv": "loo"}):
    run(frame, **spec)
print(loaded() - before)
"""


def test_no_job_has_a_kernel_left_to_compile():
    assert subprocess.check_output([sys.executable, "-c", CHECK], text=True).strip() == "0"
