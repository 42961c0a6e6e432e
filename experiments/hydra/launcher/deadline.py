"""Ending a Hydra job when max_time is spent. Most launchers cannot be told to stop, so each job stops itself."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

MAX_SECONDS = 10**8  # a longer timer overflows


class OutOfTime(BaseException):
    """The deadline has passed. Hydra goes on to the next job after an ordinary exception, but not after this one."""


def check_deadline(deadline: float) -> None:
    if time.time() >= deadline:
        raise OutOfTime


@contextmanager
def ended_at(deadline: float) -> Iterator[None]:
    """Raise OutOfTime inside the block at the deadline, and again after it. Windows has no signal for the first."""
    check_deadline(deadline)
    if deadline == math.inf or not hasattr(signal, "SIGALRM") or threading.current_thread() != threading.main_thread():
        yield
        return
    rang = False

    def ring(*_: object) -> None:
        nonlocal rang
        rang = True
        raise OutOfTime

    handler = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, min(max(deadline - time.time(), 1e-3), MAX_SECONDS))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
    if rang:
        raise OutOfTime
