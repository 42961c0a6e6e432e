"""Each trial's own folder, in which a user's code keeps its checkpoints."""

import os
import platform
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from experiments.core.trial import Result, Trial
from mlpcore.errors import InputError

VARIABLE = "MLP_SWEEP_TRIAL_DIR"
PARENT = "trials.db.files"  # it lies beside the store. No sweep's folder may have a name that begins like the store's


def trial_dir() -> Path:
    """The running trial's own folder, which exists. A trial that was killed gets the same one again, and can resume.

    Raises:
        InputError: if no trial of a function, a command or a Hydra app is running.
    """
    if VARIABLE not in os.environ:
        raise InputError(
            f"trial_dir() works only inside a trial of a function, a command or a Hydra app.\n"
            f"To run the code by itself, set the variable {VARIABLE} to a folder."
        )
    return Path(os.environ[VARIABLE])


@dataclass(frozen=True)
class TrialFolders:
    """The folders of one store's trials. `root` is the absolute path of the folder that holds the store."""

    root: Path

    def of(self, trial: Trial) -> Path:
        return self.root / PARENT / trial.whole.digest

    def run_in(self, trial: Trial, run: Callable[[], Result]) -> Result:
        """Call `run` with the trial's folder in the environment, which `try_trial` restores.

        A folder that stays empty is removed. Otherwise the result's `details` say where it is.
        """
        folder = self.of(trial)
        with suppress(OSError):  # on another machine the path may be forbidden, and most code never uses it
            folder.mkdir(parents=True, exist_ok=True)
        os.environ[VARIABLE] = str(folder)
        try:
            result = run()
        finally:
            with suppress(OSError):
                folder.rmdir()
        if not folder.exists():
            return result
        return replace(result, details=result.details | {"folder": {"host": platform.node(), "path": str(folder)}})

    def location(self, trial: Trial, result: Result) -> str | None:
        """Where a finished trial left files: a path, or HOST:PATH on another machine. They may be gone since."""
        made, folder = result.details.get("folder"), self.of(trial)
        if made and made["host"] != platform.node() and not folder.parent.exists():
            return f"{made['host']}:{made['path']}"
        return str(folder) if made or (result.error and folder.is_dir() and any(folder.iterdir())) else None


def is_remote(location: str) -> bool:
    """Whether what `TrialFolders.location` gave is on another machine."""
    return not Path(location).is_absolute()


def files_in(folder: Path) -> Iterator[os.stat_result]:
    """The status of each file at any depth. Links are not followed."""
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # a running trial has just removed it
                yield Path(parent, name).lstat()


def size_of(folder: Path) -> int:
    return sum(status.st_size for status in files_in(folder))


def size_text(n_bytes: int) -> str:
    """A size for people to read.

    >>> size_text(1_260_000_000), size_text(400_000)
    ('1.3 GB', '0.4 MB')
    """
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.1f} MB"
