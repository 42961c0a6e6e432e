"""Shortcuts that speed up a process of our own. A user's process, such as a notebook's, is never tuned."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_is_command = False


def mark_as_command() -> None:
    """Note that this process runs one of our commands, and so may be tuned."""
    global _is_command
    _is_command = True
    collect_garbage_less_often()
    # After it starts and after each call, OpenBLAS keeps every core busy for 2 to the power of this many cycles.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")


def is_command() -> bool:
    """False in a user's program that calls `run_sweep`, and in a user's Hydra app."""
    return _is_command


def collect_garbage_less_often() -> None:
    """Imports make many objects that never become garbage. Scanning them again and again takes half a second."""
    gc.set_threshold(50_000)


@contextmanager
def modules_hidden(*names: str) -> Iterator[None]:
    """Make these imports fail, to spare a library the slow import of one that is optional, and that we never use."""
    hidden = [name for name in names if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]
