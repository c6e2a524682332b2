"""Keeps compiled kernels on disk, under a fingerprint of all the source that they were built from.

Numba's own cache watches only the file that defines a kernel, though the functions and constants of other
files are compiled into it. It also refuses to start without a folder that it can write to.
"""

import hashlib
import inspect
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numba.core import caching, config
from numba.extending import is_jitted

_log = logging.getLogger(__name__)


def enable_cache(dispatcher: Any, function: Callable[..., Any]) -> None:
    """What `cache=True` does in Numba. A function with no source file, as at a prompt, stays uncached."""
    if Path(inspect.getfile(function)).is_file():
        dispatcher._cache = _KernelCache(function)


def _fingerprint(home: ModuleType) -> str:
    """A hash of the source files of `home` and of the modules that it draws on, and of their constants."""
    digest = hashlib.sha256()
    for module in _source_modules(home):
        if path := getattr(module, "__file__", None):
            digest.update(Path(path).read_bytes())
        # An imported number does not say which file it came from, so its value stands in for that file.
        for value in _globals_of(module):
            digest.update(_constant_bytes(value))
    return digest.hexdigest()[:16]


def _source_modules(home: ModuleType) -> list[ModuleType]:
    """`home`, the modules with compiled code that it reaches, and what those import from its package or ours."""
    own_packages = {_package_of(home), __package__}
    found = [home]
    seen = {home}
    for module in found:  # the list grows as it is read
        is_package = hasattr(module, "__path__")  # `import a.b` reaches `b` through `a`
        if module is home or is_package or _has_compiled_code(module):
            for imported in _imports_of(module):
                if imported not in seen and (_package_of(imported) in own_packages or _has_compiled_code(imported)):
                    found.append(imported)
                seen.add(imported)
    return found


def _imports_of(module: ModuleType) -> list[ModuleType]:
    """The modules that its globals are, or were defined in."""
    origins = [
        value if inspect.ismodule(value) else sys.modules.get(getattr(value, "__module__", ""))
        for value in _globals_of(module)
    ]
    return [origin for origin in origins if origin is not None]


def _has_compiled_code(module: ModuleType) -> bool:
    if _package_of(module) in ("numba", "numpy"):  # large, and Numba checks its own version
        return False
    extends_numba = any(_package_of(imported) == "numba" for imported in _imports_of(module))
    return extends_numba or any(map(is_jitted, _globals_of(module)))


def _package_of(module: ModuleType) -> str:
    return module.__name__.partition(".")[0]


def _globals_of(module: ModuleType) -> list[Any]:
    return [value for name, value in vars(module).copy().items() if not name.startswith("__")]


def _constant_bytes(value: Any) -> bytes:
    """The content of a value that Numba freezes into compiled code. Empty for any other."""
    if isinstance(value, tuple):
        return b"(" + b"".join(map(_constant_bytes, value)) + b")"
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{value.shape}".encode() + value.tobytes()
    if isinstance(value, int | float | complex | str | bytes | np.generic):
        return f"{value!r},".encode()
    return b""


def _folders(function: Callable[..., Any]) -> list[Path]:
    """Numba's cache folders in its order of preference, up to the first that can be written to."""
    kinds = [caching.InTreeCacheLocator, caching.UserWideCacheLocator]
    if config.CACHE_DIR:
        kinds.insert(0, caching.UserProvidedCacheLocator)
    folders = []
    for kind in kinds:
        locator = kind(function, inspect.getfile(function))
        folders.append(Path(locator.get_cache_path()))
        with suppress(OSError):
            locator.ensure_cache_path()
            break
    return folders


class _KernelFiles:
    """The cache files of one kernel. They are read from any of its folders, and written to the last.

    The fingerprint is in their names. Were it only inside, Numba would unpickle an old index, whose classes
    may be gone, and a process could pair a new index with old code that another has yet to overwrite.
    """

    def __init__(self, function: Callable[..., Any], numba_name: str) -> None:
        self.folders = _folders(function)
        self.fingerprint = _fingerprint(sys.modules[function.__module__])
        self.kernel_name = numba_name.rpartition("-")[0]  # what follows is the line number and Python's version
        self.file_name = f"{numba_name}.{self.fingerprint}"

    def _files_in(self, folder: Path) -> Any:
        return caching.IndexDataCacheFile(str(folder), self.file_name, self.fingerprint)

    def load(self, key: Any) -> Any:
        for folder in self.folders:
            with suppress(OSError):
                if (code := self._files_in(folder).load(key)) is not None:
                    return code
        return None

    def save(self, key: Any, code: Any) -> None:
        folder = self.folders[-1]
        try:
            self._files_in(folder).save(key, code)
            for path in folder.glob(f"{self.kernel_name}-*.nb[ic]"):
                if self.fingerprint not in path.name:
                    path.unlink(missing_ok=True)
        except OSError as error:
            _log.warning("Cannot cache %s (%s). Set NUMBA_CACHE_DIR to a writable folder.", self.kernel_name, error)

    def flush(self) -> None:
        self._files_in(self.folders[-1]).flush()


class _UncheckedLocator(caching.InTreeCacheLocator):
    """Numba insists on a locator. This one never fails, and leaves the choice of folder to `_KernelFiles`."""

    def ensure_cache_path(self) -> None:
        pass


class _Serializer(caching.CompileResultCacheImpl):
    _locator_classes = (_UncheckedLocator,)


class _KernelCache(caching.FunctionCache):
    _impl_class = _Serializer

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _KernelFiles(function, self._impl.filename_base)
