"""Waiting for submitit's jobs, and saying why one ended early.

Its Hydra launcher would give up at the first job that dies, while the others run on. So it only submits them.
"""

import pickle
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from experiments.core.stderr import print_note
from experiments.core.trial import Result
from experiments.executors.trial_errors import MAX_LOG_BYTES
from experiments.hydra.launcher.slurm_queue import cancel_command, wait_for_slurm

POLL_SECONDS = 0.1
CAUSES = {
    "TIMEOUT": "ran out of time, so raise hydra.launcher.timeout_min",
    "OUT_OF_MEMORY": "ran out of memory, so raise hydra.launcher.mem_gb",
    "CANCELLED": "was cancelled",
}


class SubmititJobs:
    """The jobs that `launch` submits. It must call submitit's Hydra launcher.

    Attributes:
        were_left: whether the wait was interrupted, so that SLURM still has some of them.
    """

    def __init__(self, launch: Callable[[], None]) -> None:
        import submitit  # it is installed only with its launcher

        self.jobs: list[Any] = []
        self.ended: dict[str, str | None] = {}  # those that did before the deadline, by id, with SLURM's state
        self.were_left = False

        def keep(job: Any) -> list[None]:
            self.jobs.append(job)
            return [None]

        # The launcher returns no jobs, and has no hook. It calls `results` on each, in order, to wait for it.
        results, submitit.Job.results = submitit.Job.results, keep
        try:
            launch()
        finally:
            submitit.Job.results = results
        self.is_slurm = any(isinstance(job, submitit.SlurmJob) for job in self.jobs)

    def wait(self, deadline: float) -> None:
        """Return when all have ended. At `deadline` SLURM's are cancelled, and local ones stop themselves."""
        if not self.is_slurm:
            self._wait_for_local(deadline)
            return
        try:
            self.ended = wait_for_slurm(self.jobs, deadline)
        except KeyboardInterrupt:
            self.were_left = True
            cancel = " ".join(cancel_command(job.job_id for job in self.jobs))
            print_note(
                f"SLURM's jobs go on, and their results are kept. Before you resume, let them end, or run: {cancel}"
            )
            raise

    def was_stopped(self, index: int) -> bool:
        """Whether SLURM says that the job at `index` did not run to its end."""
        return self.ended.get(self.jobs[index].job_id) not in (None, "COMPLETED")

    def failure(self, index: int) -> Result | None:
        """The result of any trial that the job at `index` did not finish. None if the deadline ended the job."""
        job = self.jobs[index]
        if job.job_id not in self.ended:
            return None
        state, raised = self.ended[job.job_id], _raised_by(job)
        path = next((path for path in (job.paths.stderr, job.paths.stdout) if path.exists()), None)
        log = _end_of(path) if path else ""
        # submitit ends a job shortly before its time limit. Where memory is polled, SLURM says FAILED or CANCELLED.
        if "Job not requeued because: timed-out" in raised:
            state = "TIMEOUT"
        elif re.search("exceeded (job )?memory limit", log, re.IGNORECASE):
            state = "OUT_OF_MEMORY"
        if state in CAUSES:
            cause = CAUSES[state]
        elif raised:
            cause = f"raised {raised.removesuffix('.')}"
        else:
            cause = f"ended as {state}" if state else "died"
        return Result(error=f"its job {job.job_id} {cause}" + (f". Its log is {path}" if path else ""), log=log)

    def _wait_for_local(self, deadline: float) -> None:
        while True:
            done = [job.job_id for job in self.jobs if job.done()]
            if time.time() < deadline:
                self.ended = dict.fromkeys(done)
            if len(done) == len(self.jobs):
                return
            time.sleep(POLL_SECONDS)


def _end_of(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - MAX_LOG_BYTES))
        return file.read().decode(errors="replace")
    return ""


def _raised_by(job: Any) -> str:
    """One line on the exception that ended the job, if any did."""
    if not job.paths.result_pickle.exists():
        return ""
    try:
        outcome, returned = pickle.loads(job.paths.result_pickle.read_bytes())  # `job.results` might wait
        if outcome == "error":  # a traceback, from before or after the job's own work
            return str(returned).strip().splitlines()[-1]
        _ = returned.return_value  # this raises it again
    except Exception as error:
        return f"{type(error).__name__}: {error}".splitlines()[0]
    return ""
