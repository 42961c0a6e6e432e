"""Compile a function once for each variant, such as a precision, and keep the result on disk."""

import contextlib
import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, cast

from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """numba's own cache raises if a file is damaged or the disk is full. Neither is a reason not to train."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # all that loading needs; numba would import its whole compiler first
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
        except Exception as error:  # the damage too, if it could not be cleared
            message = "Cannot cache the kernel in %s (%s), so each run compiles it. NUMBA_CACHE_DIR moves the cache."
            logging.getLogger(__name__).warning(message, self.cache_path, error)


@cache
def compiled(function: Callable[..., Any], *variant: str) -> Callable[..., Any]:
    # numba names its cache files after the function, and misses edits to callees in other files.
    # A name of our own cures that, and stops two variants from racing for one file.
    here = Path(__file__).parent
    sources = [*sorted(here.glob("*.py")), here.parent / "optimizers.py"]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
    twin = FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ = f"{function.__name__}_{'_'.join(variant)}_{digest}"
    dispatcher = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(twin)
    # A read-only install is cached in the user's own folder. With nowhere to write, it compiles each time.
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = _OptionalCache(twin)  # `enable_caching` sets this, but takes no class
    return cast(Callable[..., Any], dispatcher)


def on_compile(notify: Callable[[], None]) -> contextlib.AbstractContextManager[object]:
    """Call `notify`, once, if anything has to be compiled rather than loaded."""
    return cast(contextlib.AbstractContextManager[object], event.install_listener("numba:compile", _Listener(notify)))


class _Listener(event.Listener):  # type: ignore[misc]
    def __init__(self, notify: Callable[[], None]) -> None:
        self.waiting = [notify]

    def on_start(self, _: Any) -> None:
        if self.waiting:
            self.waiting.pop()()

    def on_end(self, _: Any) -> None:
        pass
