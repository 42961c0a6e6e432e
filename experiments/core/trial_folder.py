"""Each trial's own folder, in which a user's code keeps its checkpoints."""

import os
import platform
from collections.abc import Callable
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
        """Where a finished trial's files are: a path, HOST:PATH on another machine, or None if it has none."""
        made = result.details.get("folder")
        if (made or result.error) and self.of(trial).exists():
            return str(self.of(trial))
        if made and made["host"] != platform.node() and not (self.root / PARENT).exists():
            return f"{made['host']}:{made['path']}"
        return None
