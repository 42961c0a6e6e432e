"""A worker process, seen from outside. Each has pipes of its own, so a crash or a timeout costs one trial."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from experiments.core.trial import Finished, Result
from experiments.running.worker import Task, say_once

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
SERVE = "import sys; from experiments.running.worker import serve; serve(sys.argv.pop())"
LOG_BYTES = 100_000  # of the end of what a trial prints
GRACE = 5  # seconds for a user's exit handlers


class WorkerDiedError(Exception):
    """It holds the trial as a failed one, though the trial may not be to blame."""

    def __init__(self, finished: Finished) -> None:
        self.finished = finished


class WorkerProcess:
    def __init__(self, scratch: str, threads: int) -> None:
        """`threads` is what numerical libraries may use, unless the environment says otherwise."""
        self.log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        # Our own package comes first, so that a user's of the same name cannot hide it.
        paths = [str(Path(__file__).parents[2]), *(str(Path(entry).absolute()) for entry in sys.path)]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-c", f"import sys; sys.path[:] = {paths!r}; {SERVE}", scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            env=dict.fromkeys(THREAD_LIMITS, str(threads)) | os.environ | {"PYTHONIOENCODING": "utf-8"},
            start_new_session=True,  # Ctrl-C is the sweep's to handle
        )

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def run(self, task: Task) -> Finished:
        assert self.process.stdout
        try:
            self._send(task)
            while isinstance(answer := pickle.load(self.process.stdout), str):
                say_once(answer)
        except (EOFError, OSError, pickle.UnpicklingError):
            return self._ended(task)
        finished: Finished = answer
        if printed := self._printed():
            return finished._replace(result=replace(finished.result, log=printed + finished.result.log))
        return finished

    def leave(self) -> None:
        """Let an idle worker end as a program does."""
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            self._send(None)
            self.process.wait(GRACE)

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

    def _ended(self, task: Task) -> Finished:
        status, log = self.process.wait(), self._printed()
        if task.timeout and "Timeout (" in log:
            return Finished(task.trial, Result(error=f"it ran past timeout={task.timeout:g} seconds", log=log))
        how = signal.Signals(-status).name if status < 0 else f"exit status {status}"
        raise WorkerDiedError(Finished(task.trial, Result(error=f"its worker died ({how})", log=log)))

    def _printed(self) -> str:
        if not (size := self.log.seek(0, os.SEEK_END)):
            return ""
        self.log.seek(max(0, size - LOG_BYTES))
        text = self.log.read().decode(errors="replace")
        self.log.truncate(self.log.seek(0))  # the worker shares this position
        return text
