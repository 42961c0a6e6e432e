"""Starting a worker process, sending it trials and killing it. This is the sweep's end of the pipes."""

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

from experiments.core.process_tree import kill_started_by
from experiments.core.stderr import print_note_once
from experiments.core.steps import RunningTrial, StepLog
from experiments.core.trial import FinishedTrial, Result
from experiments.executors.local.gpus import VISIBLE_GPUS
from experiments.executors.local.worker_main import FORGET, READY, Modules, Request
from experiments.executors.trial_errors import with_output

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
WORKER_CODE = "import sys; from experiments.executors.local.worker_main import serve; serve(*sys.argv[1:])"
SIGNAL_NAMES = {known.value: known.name for known in signal.Signals}
EXIT_SECONDS = 5  # for a worker to end by itself, before it is killed


class WorkerDiedError(Exception):
    """A worker died. The trial may not be to blame.

    Attributes:
        finished: the trial, as a failed one.
        was_ready: whether the worker had got through its imports.
    """

    def __init__(self, finished: FinishedTrial, was_ready: bool) -> None:
        self.finished = finished
        self.was_ready = was_ready


class WorkerHandle:
    """One worker process. Each has pipes of its own, so a crash or a timeout costs one trial.

    Args:
        scratch: the pool's folder, which the worker removes if the sweep is killed.
        threads: how many numerical libraries may use, unless the environment sets that.
        preloads: modules to import while it waits for its first trial. MODULE:NAME also calls that function.
        gpu: the only one that it may see, or None for all that the sweep sees.
    """

    def __init__(self, scratch: Path, threads: int, preloads: tuple[str, ...] = (), gpu: str | None = None) -> None:
        self.gpu = gpu
        self.preloads = preloads
        self.is_ready = False
        self.running: RunningTrial | None = None
        self.output = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        # Our own package comes first, so that a user's package of the same name cannot hide it.
        paths = [str(Path(__file__).parents[3]), *(str(Path(entry).absolute()) for entry in sys.path)]
        code = f"import sys; sys.path[:] = {paths!r}; {WORKER_CODE}"
        variables = {"PYTHONIOENCODING": "utf-8"} | ({} if gpu is None else {VISIBLE_GPUS: gpu})
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-c", code, scratch, *preloads],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.output,
            env=dict.fromkeys(THREAD_VARIABLES, os.getenv("OMP_NUM_THREADS", str(threads))) | os.environ | variables,
            start_new_session=True,  # so that Ctrl-C reaches only the sweep
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same, on Windows
        )

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def run(self, request: Request) -> FinishedTrial:
        """Send a trial, and wait for its result. Raises WorkerDiedError, unless the trial ran out of time."""
        assert self.process.stdout
        began = time.monotonic()
        self.running = StepLog(request.trial.digest).snapshot()
        try:
            self._send(request)
            while True:
                message = pickle.load(self.process.stdout)
                if isinstance(message, FinishedTrial):
                    break
                if isinstance(message, RunningTrial):
                    self.running = message
                elif message == READY:
                    self.is_ready = True
                else:
                    print_note_once(message)
        except (EOFError, OSError, pickle.UnpicklingError):
            return self._after_death(request, time.monotonic() - began)
        finally:
            self.running = None
        return with_output(message, self.output)

    def forget_trainers(self) -> tuple[str, ...]:
        """Make an idle worker free its data. Returns the modules that a worker in its place could preload."""
        assert self.process.stdout
        self._send(FORGET)
        while not isinstance(message := pickle.load(self.process.stdout), Modules):
            pass
        return message.names

    def ask_to_exit(self) -> None:
        """Let an idle worker end normally, running its exit handlers."""
        with contextlib.suppress(OSError):
            self._send(None)

    def wait(self, seconds: float) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)

    def kill(self) -> None:
        """Kill the worker, and any process that its trial started."""
        kill_started_by(self.process.pid)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                self.process.kill()
            else:
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def close(self) -> None:
        self.kill()
        with contextlib.suppress(OSError), self.process, self.output:
            pass  # leaving the block closes the pipes and the output file

    def _send(self, request: Request | str | None) -> None:
        assert self.process.stdin
        pickle.dump(request, self.process.stdin)
        self.process.stdin.flush()

    def _after_death(self, request: Request, seconds: float) -> FinishedTrial:
        self.wait(EXIT_SECONDS)  # a trial may have closed the pipes and gone on running
        self.kill()
        status = self.process.returncode
        cause = SIGNAL_NAMES.get(-status, f"exit status {status}")
        failed = with_output(FinishedTrial(request.trial, Result(error=f"its worker died ({cause})")), self.output)
        # faulthandler prints "Timeout (" when it ends the process.
        if request.timeout and seconds >= request.timeout and "Timeout (" in failed.result.log:
            error = f"it ran past timeout={request.timeout:g} seconds"
            return failed._replace(result=replace(failed.result, error=error))
        raise WorkerDiedError(failed, self.is_ready)
