"""Using a second core for work in Python, through a forked copy of this process, which needs no imports of its own."""

import ctypes
import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from typing import TypeVar

import joblib

from experiments.core.process_tuning import is_command

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

PR_SET_PDEATHSIG = 1  # asks Linux for a signal when the parent dies
MOST_COPIES = 3  # a report has only about ten figures to share out
MOST_SHARED = 256  # items, since each is numbered by one byte. Any others are done by the original


def spare_cores() -> int:
    """How many copies are worth making. A user's own process is never forked, and only Linux is safe for it."""
    if sys.platform != "linux" or not is_command():
        return 0
    return min(MOST_COPIES, joblib.cpu_count() - 1)


@contextmanager
def forked(work: Callable[[Connection], None]) -> Iterator[Connection]:
    """Run `work` in a copy of this process, until the block ends. Each side gets its end of a pipe.

    If the copy fails, or cannot be made, then reading from the pipe raises EOFError or OSError.
    """
    ours, theirs = Pipe()
    pid = None
    gc.freeze()  # a collection would write to every object, and so copy its page
    with ours:
        with theirs, suppress(OSError):
            if (pid := os.fork()) == 0:
                try:
                    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
                    ours.close()
                    work(theirs)
                finally:
                    os._exit(0)  # the exit handlers and the open files belong to the original
        try:
            yield ours
        finally:
            if pid:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


def parallel_map(function: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """Call `function` on each item, here or in a copy. If a copy fails, its items are done here, and so raise here."""
    n_copies = min(spare_cores(), len(items) - 1)
    n_shared = min(len(items), MOST_SHARED)
    done = _shared_out(lambda index: function(items[index]), n_shared, n_copies) if n_copies > 0 else {}
    return [done[index] if index in done else function(item) for index, item in enumerate(items)]


def _shared_out(task: Callable[[int], Outcome], n_tasks: int, n_copies: int) -> dict[int, Outcome]:
    """Each process takes the next task's number from a pipe, as one byte, until the pipe is empty."""
    numbers, writer = os.pipe()
    os.write(writer, bytes(range(n_tasks)))
    os.close(writer)

    def take_tasks() -> dict[int, Outcome]:
        return {number: task(number) for (number,) in iter(lambda: os.read(numbers, 1), b"")}

    with ExitStack() as stack:
        stack.callback(os.close, numbers)
        pipes = [stack.enter_context(forked(lambda pipe: pipe.send(take_tasks()))) for _ in range(n_copies)]
        done = take_tasks()
        for pipe in pipes:
            with suppress(EOFError, OSError):
                done |= pipe.recv()
    return done
