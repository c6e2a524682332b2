"""Bounds on what a piece of code may cost."""

import contextlib
import re
import signal
from pathlib import Path

import pytest


@contextlib.contextmanager
def cpu_limit(subject, seconds=30):
    """Turns a stall into a failure. Use it where linear work takes a hundredth of this, and quadratic work far more."""

    def fail(*_):
        pytest.fail(f"stalled on {subject}")

    before = signal.signal(signal.SIGVTALRM, fail)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


@contextlib.contextmanager
def memory_limit(megabytes):
    """Fails if the peak of resident memory rises by more. Unlike tracemalloc, it sees what native libraries take."""
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _peak_megabytes()
    yield
    assert _peak_megabytes() - before < megabytes


def _peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1000
