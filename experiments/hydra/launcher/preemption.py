"""Letting submitit end a job that is preempted or nearly out of time, whatever the user's code catches."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def preemption_reraised() -> Iterator[None]:
    """End the block in whatever submitit's signal handler raised during it, even if the code inside caught that.

    The handler requeues the job and exits, or raises if it may not. Neither is the trial's fault.
    """
    number = getattr(signal, f"SIG{os.environ.get('SUBMITIT_PREEMPT_SIGNAL', 'USR2')}", None)
    handler = number and signal.getsignal(number)
    if not number or not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    raised: list[BaseException] = []

    def remember(received: int, frame: FrameType | None) -> None:
        try:
            handler(received, frame)
        except BaseException as error:
            raised.append(error)
            raise

    signal.signal(number, remember)
    try:
        yield
    finally:
        signal.signal(number, handler)
    if raised:
        raise raised[0]
