"""Tasks for a helper process, which must be able to import them."""

import os
import signal
import time
from pathlib import Path

from swarmsift.service.files import file_of
from swarmsift.service.helpers.tasks import Write

MB = 1024**2


def pid(account):
    return os.getpid()


def forever(account):
    signal.pause()


def hoard(account):
    kept = []
    while True:
        kept.append(b"x" * 4 * MB)
        time.sleep(0.005)


def hold_until(account, n_bytes, begun, release):
    """Marks each of its starts in the file `begun`."""
    with Path(begun).open("a") as marks:
        marks.write("x")
    kept = b"x" * n_bytes
    while not Path(release).exists():
        time.sleep(0.01)
    return len(kept)


def die(account, number):
    os.kill(os.getpid(), number)


def slow_write(account, seconds):
    return Write(lambda: time.sleep(seconds) or "written")


def reversed_file(account, file):
    return file_of([file.read()[::-1]])
