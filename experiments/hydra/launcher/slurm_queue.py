"""Waiting for SLURM's jobs, by asking squeue.

submitit's own wait asks sacct, which not every cluster has, at intervals of up to ten minutes. It also takes a
suspended or held job for one that has ended.
"""

import getpass
import re
import subprocess
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from experiments.core.stderr import print_note, print_note_once

# A job in any other state may yet run. One that is preempted and requeued is PENDING.
ENDED = {
    "BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT",
}  # fmt: skip
HELD = {"HELD", "REQUEUE_HOLD", "SPECIAL_EXIT", "STOPPED", "SUSPENDED"}
MIN_POLL_SECONDS = 1.0
MAX_POLL_SECONDS = 30.0  # many users share the controller. By default it forgets an ended job after 300 seconds


def wait_for_slurm(jobs: list[Any], deadline: float) -> dict[str, str | None]:
    """Wait until submitit's `jobs` have ended, and cancel what is left at `deadline`.

    Returns:
        The jobs that ended before the deadline, by id, each with its last state if that is known.
    """
    began = time.monotonic()
    waiting = {job.job_id: job for job in jobs}
    ended: dict[str, str | None] = {}
    listed: set[str] = set()
    while waiting:
        states = _states()
        if time.time() >= deadline:
            _cancel(waiting)
            break
        if states is not None:
            listed.update(states)
            for job_id, job in list(waiting.items()):
                state = states.get(job_id)
                # SLURM soon forgets a job that has ended. But one that it never listed may be on another cluster.
                if state in ENDED or (state is None and (job_id in listed or job.done())):
                    ended[job_id] = state
                    del waiting[job_id]
                elif state in HELD:
                    print_note_once(f"SLURM job {job_id} is {state}. The sweep waits until it ends or is cancelled.")
        if waiting:
            pause = min(max((time.monotonic() - began) / 20, MIN_POLL_SECONDS), MAX_POLL_SECONDS)
            time.sleep(max(min(pause, deadline - time.time()), 0))
    return ended


def cancel_command(job_ids: Iterable[str]) -> list[str]:
    """The command that cancels the jobs' whole arrays.

    >>> cancel_command(["12_0", "12_1", "13"])
    ['scancel', '12', '13']
    """
    return ["scancel", *dict.fromkeys(job_id.partition("_")[0] for job_id in job_ids)]


def _cancel(job_ids: Iterable[str]) -> None:
    command = cancel_command(job_ids)
    if _output_of(command) is None:
        print_note(f"The jobs that max_time left out could not be cancelled. Run: {' '.join(command)}")


def _states() -> dict[str, str] | None:
    """The state of each of the user's jobs, by id, with HELD for a held one. None if SLURM does not answer."""
    options = ["--all", "--array", "--noheader", "--states=all", "--format=%i %T %Q", f"--user={getpass.getuser()}"]
    if (listing := _output_of(["squeue", *options])) is None:
        print_note_once("squeue does not answer. The sweep keeps asking it whether the jobs have ended.")
        return None
    rows = re.findall(r"^(\d\S*) ([A-Z_]+) (\d+)", listing, re.MULTILINE)
    return {job_id: "HELD" if (state, priority) == ("PENDING", "0") else state for job_id, state, priority in rows}


def _output_of(command: list[str]) -> str | None:
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout
    return None
