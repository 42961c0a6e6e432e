"""The files in which a launcher's jobs show their running trials to the sweep. They lie beside the jobs' results."""

import json
import os
import threading
import time
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from experiments.core.steps import RunningTrial
from experiments.core.threads import background_thread

# A job waits longer and longer between writes, so that a thousand long jobs do not burden a shared disk.
FIRST_PAUSE_SECONDS, LAST_PAUSE_SECONDS, PAUSE_GROWTH = 1.0, 10.0, 1.05
STALE_SECONDS = 120  # a file that has not been written for so long is a killed job's


@contextmanager
def posting_steps(folder: Path, running: Callable[[], list[RunningTrial]]) -> Iterator[None]:
    """While the block lasts, keep writing what `running` gives. Disk errors are ignored."""
    path = folder / f"{os.urandom(8).hex()}.steps"
    draft = path.with_suffix(".steps-part")

    def keep_writing(stop: threading.Event) -> None:
        pause = FIRST_PAUSE_SECONDS
        while not stop.wait(pause):
            pause = min(PAUSE_GROWTH * pause, LAST_PAUSE_SECONDS)
            with suppress(OSError):
                folder.mkdir(exist_ok=True)
                draft.write_text(json.dumps(running()), "ascii")
                draft.replace(path)
        with suppress(OSError):
            path.unlink()

    with background_thread(keep_writing):
        yield


def posted_steps(folder: Path) -> list[RunningTrial]:
    """The trials of every job that is running."""
    trials = [trial for _, age, own in _read(folder) if age < STALE_SECONDS for trial in own]
    # A killed job's trial may have been started again. Its latest start counts.
    return list({trial.digest: trial for trial in sorted(trials, key=lambda trial: trial.began)}.values())


def remove_posted_steps(folder: Path, digests: Container[str]) -> None:
    """Remove the files that killed jobs have left: any with one of these trials, and any that is stale."""
    for path, age, trials in _read(folder):
        if age > STALE_SECONDS or not trials or any(trial.digest in digests for trial in trials):
            with suppress(OSError):
                path.unlink()


def _read(folder: Path) -> list[tuple[Path, float, list[RunningTrial]]]:
    """Each file, with the seconds since it was written and its trials."""
    found = []
    for path in folder.glob("*.steps"):
        with suppress(OSError, ValueError, TypeError):  # its job has just ended
            trials = [RunningTrial(*trial) for trial in json.loads(path.read_bytes())]
            found.append((path, time.time() - path.stat().st_mtime, trials))
    return found
