"""Ctrl-C that is neither lost nor taken at a bad moment."""

import signal
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass


def noticed() -> AbstractContextManager[None]:
    """After Ctrl-C the block ends in KeyboardInterrupt, whatever the code inside has made of it.

    scikit-learn's networks catch it and return half trained, and numba turns it into a SystemError.
    """
    return _counting(waits=False)


def held_back() -> AbstractContextManager[None]:
    """A first Ctrl-C waits for the end of the block. A second does not."""
    return _counting(waits=True)


@dataclass
class _Counter:
    waits: bool
    presses: int

    def __call__(self, *_: object) -> None:
        self.presses += 1
        if self.presses > 1 or not self.waits:
            raise KeyboardInterrupt


@contextmanager
def _counting(waits: bool) -> Iterator[None]:
    outer = signal.getsignal(signal.SIGINT)
    is_usual = outer is signal.default_int_handler or isinstance(outer, _Counter)
    if not is_usual or threading.current_thread() is not threading.main_thread():
        yield
        return
    counter = _Counter(waits, getattr(outer, "presses", 0))
    try:
        signal.signal(signal.SIGINT, counter)
        yield
    except Exception:
        if not counter.presses:
            raise
    finally:
        signal.signal(signal.SIGINT, outer)
    if counter.presses:
        raise KeyboardInterrupt
