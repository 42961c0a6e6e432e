"""Compilation with numba, once for each variant of a function (such as a precision), cached on disk."""

import contextlib
import hashlib
import logging
import os
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any, cast

from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """A cache that only warns if a file is damaged or the disk is full. numba's own cache would stop the training."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # loading needs only this; numba's own method would import its whole compiler first
        try:
            return self._load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            logging.getLogger(__name__).warning("The kernel's cache in %s is damaged. Rebuilding it.", self.cache_path)
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *entry: Any) -> None:
        try:
            super().save_overload(*entry)
        except Exception as error:  # a full disk, or a damaged cache that could not be cleared
            message = "Cannot cache the kernel in %s (%s), so each run compiles it. NUMBA_CACHE_DIR moves the cache."
            logging.getLogger(__name__).warning(message, self.cache_path, error)


@cache
def compiled(function: Callable[..., Any], *variant: str) -> Callable[..., Any]:
    """Return `function` wrapped by numba, with a separate disk cache for each `variant`, such as "float32"."""
    # numba names its cache files after the function, and does not notice edits to callees in other files.
    # So the name includes a hash of all the sources. It also includes the variant, so two never race for one file.
    here = Path(__file__).parent
    sources = [*sorted(here.glob("*.py")), here.parent / "optimizers.py"]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
    renamed = FunctionType(function.__code__, function.__globals__)
    renamed.__qualname__ = f"{function.__name__}_{'_'.join(variant)}_{digest}"
    dispatcher = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(renamed)
    # A read-only install is cached in the user's own folder. With nowhere to write, it compiles each time.
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = _OptionalCache(renamed)  # `enable_caching` sets this, but only to numba's own class
        dispatcher.compile = partial(_compile_in_turn, dispatcher.compile, Path(dispatcher._cache.cache_path), renamed)
    return cast(Callable[..., Any], dispatcher)


def _compile_in_turn(
    load_or_compile: Callable[[Any], Any], folder: Path, function: FunctionType, signature: Any
) -> Any:
    """If nothing is cached, one process compiles while the others wait, and then they load its work."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32" and not any(folder.glob(f"*{function.__qualname__}*.nbc")):
            import fcntl

            with contextlib.suppress(OSError):  # where locks do not work, each process compiles
                stack.callback(os.close, lock := os.open(folder, os.O_RDONLY))
                fcntl.flock(lock, fcntl.LOCK_EX)
        return load_or_compile(signature)


def on_compile(notify: Callable[[], None]) -> contextlib.AbstractContextManager[object]:
    """Return a context manager that calls `notify`, once, if anything is compiled rather than loaded from the cache.

    Args:
        notify: is called just before the first compilation, for example to tell the user about the wait.
    """
    return cast(contextlib.AbstractContextManager[object], event.install_listener("numba:compile", _Listener(notify)))


class _Listener(event.Listener):  # type: ignore[misc]
    def __init__(self, notify: Callable[[], None]) -> None:
        self.waiting = [notify]

    def on_start(self, _: Any) -> None:
        if self.waiting:
            self.waiting.pop()()

    def on_end(self, _: Any) -> None:
        pass
