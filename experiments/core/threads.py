"""A background thread that lasts as long as a `with` block."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def background_thread(work: Callable[[threading.Event], None], daemon: bool = True) -> Iterator[None]:
    """Run `work` in a thread. When the block ends, set the event that `work` was given, and wait for the thread."""
    stop = threading.Event()
    thread = threading.Thread(target=work, args=(stop,), daemon=daemon)
    try:
        thread.start()
        yield
    finally:
        stop.set()
        if thread.is_alive():
            thread.join()
