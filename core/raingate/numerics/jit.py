"""Compile kernels once per install.

Numba's own cache misses a change to a callee or constant in another file. Here a kernel's cache folder is
named after a hash of its file and of every Raingate module that the file imports, directly or not.
"""

import hashlib
import inspect
import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs

# Named one by one: fastmath=True would also assume that nothing is NaN or infinite.
FLAGS: dict[str, Any] = {"fastmath": {"contract", "nsz", "arcp"}, "error_model": "numpy"}

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from raingate\.([\w.]+) import (\w+)", re.MULTILINE)
_folder_lock = threading.RLock()


def _sources(path: Path, found: dict[Path, str]) -> dict[Path, str]:
    if path.is_file() and path not in found:
        found[path] = path.read_text(encoding="utf-8")
        for module, name in _IMPORT.findall(found[path]):
            home = _PACKAGE.joinpath(*module.split("."))
            _sources(home.with_suffix(".py"), found)
            _sources(home / f"{name}.py", found)
    return found


@cache
def _cache_folder(path: Path) -> Path:
    digest = hashlib.sha256("".join(_sources(path, {}).values()).encode()).hexdigest()[:16]
    return Path(os.environ.get("RAINGATE_CACHE") or platformdirs.user_cache_dir("raingate"), "kernels", digest)


@contextmanager
def cached(function: Callable[..., Any]) -> Iterator[None]:
    """Point numba at the function's cache folder. Numba reads the setting when it decorates."""
    with _folder_lock:
        usual = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(_cache_folder(Path(inspect.getfile(function))))
        try:
            yield
        finally:
            numba.config.CACHE_DIR = usual


def kernel(function: Callable[..., Any] | None = None, *, reorder: bool = False) -> Any:
    """A serial, cached kernel that releases the GIL. ``reorder=True`` lets sums be reordered, and so vectorised."""
    if function is None:
        return lambda function: kernel(function, reorder=reorder)
    flags = FLAGS | {"fastmath": FLAGS["fastmath"] | {"reassoc"}} if reorder else FLAGS
    with cached(function):
        return numba.njit(function, cache=True, nogil=True, no_cfunc_wrapper=True, **flags)


def inline(function: Callable[..., Any]) -> Any:
    """A helper that is compiled into the kernels that call it, and is plain Python everywhere else."""
    return numba.extending.register_jitable(forceinline=True, **FLAGS)(function)
