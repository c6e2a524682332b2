"""Holds jobs part of the way through, so that a test need not race them. Python runs this at start from PYTHONPATH.

While the file that HOLD_JOBS_FILE names exists, a job waits once it has a few costly steps to put in a checkpoint.
Its heartbeat goes on, and it can be cancelled.
"""

import os
import time
from pathlib import Path

from swarmsift.control import Control

STEPS_BEFORE_HOLD = 5
hold_file = Path(os.environ["HOLD_JOBS_FILE"])
recall = Control.recall


def recall_unless_held(control, *arguments, **options):
    control.steps_begun = getattr(control, "steps_begun", 0) + 1
    is_job = control.saved is not None  # a slot's warm-up keeps no checkpoint
    while is_job and control.steps_begun > STEPS_BEFORE_HOLD and hold_file.exists():
        control.raise_if_cancelled()
        time.sleep(0.02)
    return recall(control, *arguments, **options)


Control.recall = recall_unless_held
