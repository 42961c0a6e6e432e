"""Work that a thread does for as long as a block lasts."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def alongside(work: Callable[[threading.Event], None], daemon: bool = True) -> Iterator[None]:
    """`work` gets an event that is set when the block ends, and is then waited for."""
    stop = threading.Event()
    thread = threading.Thread(target=work, args=(stop,), daemon=daemon)
    try:
        thread.start()
        yield
    finally:
        stop.set()
        if thread.is_alive():
            thread.join()
