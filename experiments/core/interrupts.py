"""Handling Ctrl-C, so that it is never lost and never cuts a write in half."""

import signal
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass


def reraised() -> AbstractContextManager[None]:
    """End the block in KeyboardInterrupt after Ctrl-C, even if the code inside caught it.

    scikit-learn's networks catch it and return half trained, and numba turns it into a SystemError.
    """
    return _counting_presses(defer=False)


def deferred() -> AbstractContextManager[None]:
    """Postpone a first Ctrl-C until the block ends. A second one interrupts at once."""
    return _counting_presses(defer=True)


@dataclass
class _Handler:
    defer: bool
    presses: int

    def __call__(self, *_: object) -> None:
        self.presses += 1
        if self.presses > 1 or not self.defer:
            raise KeyboardInterrupt


@contextmanager
def _counting_presses(defer: bool) -> Iterator[None]:
    outer = signal.getsignal(signal.SIGINT)
    user_has_own_handler = outer is not signal.default_int_handler and not isinstance(outer, _Handler)
    if user_has_own_handler or threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = _Handler(defer, getattr(outer, "presses", 0))
    try:
        signal.signal(signal.SIGINT, handler)
        yield
    except Exception:
        if not handler.presses:
            raise
    finally:
        signal.signal(signal.SIGINT, outer)
    if handler.presses:
        raise KeyboardInterrupt
