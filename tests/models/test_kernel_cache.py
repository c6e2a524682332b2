"""The cache of compiled kernels, tried on a tiny plug-in in fresh processes."""

import os
import subprocess
import sys

import pytest

SOURCES = {
    "plugin/__init__.py": "",
    "plugin/constants.py": "OFFSET = 1",
    "plugin/service.py": "PORT = 8000",
    "plugin/shapes.py": "from collections import namedtuple\nPair = namedtuple('Pair', 'first second')",
    "plugin/middle.py": """
import library
from swarmsift.compiled import inner
from .constants import OFFSET

@inner
def shifted(x):
    return library.scaled(x) + OFFSET
""",
    "library.py": """
from numba import njit

@njit
def scaled(x):
    return x * 10
""",
    "plugin/entry.py": """
from swarmsift.compiled import kernel
from .middle import shifted
from .shapes import Pair

@kernel
def answer(pair):
    return shifted(pair.first)
""",
}
CALL = """
from plugin import service
from plugin.entry import Pair, answer
print(answer(Pair(2, 3)), "loaded" if answer.stats.cache_hits else "compiled")
"""
# File modes do not bind root, so the process refuses its own writes as a read-only file system would.
READ_ONLY = """
import errno, os, sys

def refuse_writes(event, arguments):
    if event in ("os.mkdir", "os.remove") or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        raise OSError(errno.EROFS, "Read-only file system")

sys.addaudithook(refuse_writes)
"""


@pytest.fixture
def root(tmp_path):
    (tmp_path / "plugin").mkdir()
    for name, source in SOURCES.items():
        (tmp_path / name).write_text(source)
    return tmp_path


def call(root, prelude="", **variables):
    """What a new process prints, with its warnings after it."""
    environment = os.environ | {"NUMBA_CACHE_DIR": "", "HOME": str(root / "home"), "XDG_CACHE_HOME": str(root / "home")}
    command = [sys.executable, "-B", "-c", prelude + CALL]
    done = subprocess.run(command, cwd=root, env=environment | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return (done.stdout + done.stderr).strip()


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def cache_files(folder):
    return list(folder.rglob("*.nb[ic]"))


def test_a_change_to_anything_compiled_into_a_kernel_replaces_it(root):
    assert call(root) == "21 compiled"
    edit(root / "library.py", "x * 10", "x * 20")
    assert call(root) == "41 compiled"
    edit(root / "plugin/constants.py", "1", "2")
    assert call(root) == "42 compiled"
    edit(root / "plugin/shapes.py", "first second", "second first")
    assert call(root) == "62 compiled"
    assert len(cache_files(root)) == 2  # one index, and the code that it lists


def test_an_upgrade_may_remove_a_class_that_the_old_kernel_took(root):
    call(root)
    (root / "plugin/shapes.py").rename(root / "plugin/records.py")
    edit(root / "plugin/entry.py", ".shapes", ".records")
    assert call(root) == "21 compiled"


def test_a_change_to_an_unrelated_file_keeps_the_cache(root):
    call(root)
    edit(root / "plugin/service.py", "8000", "9000")
    assert call(root) == "21 loaded"


def test_without_a_cache_folder_kernels_compile_in_memory(root):
    for blocked in ("plugin/__pycache__", "home", "kernels"):
        (root / blocked).touch()  # not even root can make a folder where a file is
    printed = call(root, NUMBA_CACHE_DIR=str(root / "kernels"))
    assert printed.startswith("21 compiled")
    assert "NUMBA_CACHE_DIR" in printed
    assert not cache_files(root)


def test_numba_cache_dir_is_filled_and_then_serves_read_only(root):
    chosen = {"NUMBA_CACHE_DIR": str(root / "kernels")}
    assert call(root, **chosen) == "21 compiled"
    assert cache_files(root / "kernels") == cache_files(root)
    assert call(root, READ_ONLY, **chosen) == "21 loaded"
    edit(root / "plugin/constants.py", "1", "2")
    assert call(root, READ_ONLY, **chosen).startswith("22 compiled\nCannot cache")
