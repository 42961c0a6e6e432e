"""Ending the processes that a worker's trials started."""

import os
import sys
from contextlib import suppress

import psutil

MAX_PASSES = 5  # a process may start another just before it is killed


def kill_started_by(worker: int) -> None:
    """Kill all that a worker has started, but not the worker. It leads a session, and may have died already.

    Its process group would not do: torchrun and a shell's job control move their children out of it.
    """
    killed: set[psutil.Process] = set()
    for _ in range(MAX_PASSES):
        if not (found := _started_by(worker) - killed):
            return
        for process in found:
            with suppress(psutil.Error):
                process.kill()
        killed |= found


def _started_by(worker: int) -> set[psutil.Process]:
    found = set()
    for pid in [worker] if sys.platform == "win32" else psutil.pids():
        with suppress(psutil.Error, OSError):
            if sys.platform == "win32" or os.getsid(pid) == worker:
                process = psutil.Process(pid)
                found |= {process, *process.children(recursive=True)}
    return {process for process in found if process.pid != worker}
