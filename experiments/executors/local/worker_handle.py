"""A worker process, seen from outside. Each has pipes of its own, so a crash or a timeout costs one trial."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import IO

from experiments.core.trial import FinishedTrial, Result
from experiments.executors.local.worker import READY, Task, say_once

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
SERVE = "import sys; from experiments.executors.local.worker import serve; serve(*sys.argv[1:])"
LOG_BYTES = 100_000  # of the end of what a trial prints
SIGNALS = {known.value: known.name for known in signal.Signals}
GRACE = 5  # seconds for a worker to end by itself


class WorkerDiedError(Exception):
    """It holds the trial as a failed one, though the trial may not be to blame."""

    def __init__(self, finished: FinishedTrial, had_started: bool) -> None:
        self.finished, self.had_started = finished, had_started


class WorkerProcess:
    def __init__(self, scratch: Path, threads: int, preloads: tuple[str, ...] = ()) -> None:
        """`threads` is what numerical libraries may use, unless the environment says otherwise."""
        self.has_started = False
        self.log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        # Our own package comes first, so that a user's of the same name cannot hide it.
        paths = [str(Path(__file__).parents[3]), *(str(Path(entry).absolute()) for entry in sys.path)]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-c", f"import sys; sys.path[:] = {paths!r}; {SERVE}", scratch, *preloads],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            env=dict.fromkeys(THREAD_LIMITS, str(threads)) | os.environ | {"PYTHONIOENCODING": "utf-8"},
            start_new_session=True,  # Ctrl-C is the sweep's to handle
        )

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def run(self, task: Task) -> FinishedTrial:
        assert self.process.stdout
        began = time.monotonic()
        try:
            self._send(task)
            while not isinstance(answer := pickle.load(self.process.stdout), FinishedTrial):
                if answer == READY:
                    self.has_started = True
                else:
                    say_once(answer)
        except (EOFError, OSError, pickle.UnpicklingError):
            return self._ended(task, time.monotonic() - began)
        return with_log(answer, self.log)

    def dismiss(self) -> None:
        """Ask an idle worker to end as a program does."""
        with contextlib.suppress(OSError):
            self._send(None)

    def wait(self, seconds: float) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                self.process.kill()
            else:
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def close(self) -> None:
        self.kill()
        with contextlib.suppress(OSError), self.process, self.log:
            pass

    def _send(self, task: Task | None) -> None:
        assert self.process.stdin
        pickle.dump(task, self.process.stdin)
        self.process.stdin.flush()

    def _ended(self, task: Task, seconds: float) -> FinishedTrial:
        self.wait(GRACE)  # a trial may have closed the pipes, and gone on
        self.kill()
        status = self.process.returncode
        died = Result(error=f"its worker died ({SIGNALS.get(-status, f'exit status {status}')})")
        failed = with_log(FinishedTrial(task.trial, died), self.log)
        if task.timeout and seconds >= task.timeout and "Timeout (" in failed.result.log:  # faulthandler's word
            late = f"it ran past timeout={task.timeout:g} seconds"
            return failed._replace(result=replace(failed.result, error=late))
        raise WorkerDiedError(failed, self.has_started)


def with_log(finished: FinishedTrial, printed: IO[bytes]) -> FinishedTrial:
    """Move the end of what was printed to the start of the result's log."""
    if not (size := printed.seek(0, os.SEEK_END)):
        return finished
    printed.seek(max(0, size - LOG_BYTES))
    log = printed.read().decode(errors="replace") + finished.result.log
    printed.truncate(printed.seek(0))
    return finished._replace(result=replace(finished.result, log=log))
