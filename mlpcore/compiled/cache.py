"""Compile a function once for each precision, and keep the result on disk."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, cast

from numba import njit
from numba.core import event


@cache
def compiled(function: Callable[..., Any], dtype: str) -> Callable[..., Any]:
    # numba names its cache files after the function, and misses edits to callees in other files.
    # A name of our own cures that, and stops two precisions from racing for one file.
    here = Path(__file__).parent
    sources = [*sorted(here.glob("*.py")), here.parent / "optimizers.py"]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
    twin = FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ = f"{function.__name__}_{dtype}_{digest}"
    dispatcher = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(twin)
    # A read-only install is cached in the user's own folder. With nowhere to write, it compiles each time.
    with contextlib.suppress(RuntimeError):
        dispatcher.enable_caching()
    return cast(Callable[..., Any], dispatcher)


@contextlib.contextmanager
def on_compile(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify`, once, if anything has to be compiled rather than loaded."""
    once = cache(notify)

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: Any) -> None:
            once()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
