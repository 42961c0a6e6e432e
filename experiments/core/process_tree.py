"""Ending the processes that a worker's trials started."""

import ctypes
import os
import struct
import sys
from contextlib import suppress

import psutil

MAX_PASSES = 5  # a process may start another just before it is killed
# Windows' JOBOBJECT_EXTENDED_LIMIT_INFORMATION: its class, and its bytes with only the flag KILL_ON_JOB_CLOSE set.
JOB_LIMITS_CLASS, JOB_LIMITS = 9, struct.pack("=16xI124x", 0x2000)


def end_children_with_this_process() -> None:
    """On Windows, make all that this process starts end when it does. Windows has no session to find them by later."""
    if sys.platform == "win32":
        kernel32 = ctypes.WinDLL("kernel32")
        job = kernel32.CreateJobObjectW(None, None)  # its one handle is closed when this process ends
        kernel32.SetInformationJobObject(job, JOB_LIMITS_CLASS, JOB_LIMITS, len(JOB_LIMITS))
        kernel32.AssignProcessToJobObject(job, ctypes.c_void_p(-1))  # -1 means this process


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
