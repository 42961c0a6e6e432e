"""The folder where Hydra's jobs leave their results, a file each. Many machines must not write to one SQLite file."""

import io
import json
import shutil
import tempfile
import time
import zipfile
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np

from experiments.core.trial import FinishedTrial, Result, StopRule, Trial
from experiments.storage.atomic_write import write_atomically
from experiments.storage.trial_store import TrialStore

ABANDONED_SECONDS = 7 * 24 * 3600  # after so long, no job can still be queued


class JobResults:
    """It lies beside the store. A job that outlives its sweep still posts there, and the next sweep collects that."""

    def __init__(self, root: Path) -> None:
        self.root = root.absolute()  # a job may change its directory
        self.path = self.root / ".launched"

    def post(self, finished: FinishedTrial) -> None:
        """Write a result with its weights. A job calls this."""
        trial, result, weights = finished
        text = json.dumps([asdict(trial), asdict(result)])
        content = io.BytesIO()
        np.savez(content, np.frombuffer(text.encode(), np.uint8), *weights)
        write_atomically(self.path / f"{trial.digest}.npz", content.getvalue())

    def collect(self) -> list[FinishedTrial]:
        """Move what has been posted into the store, and return it."""
        if not (files := list(self.path.glob("*.npz"))):
            return []
        posted = [finished for file in files if (finished := _read(file))]
        with closing(TrialStore(self.root)) as store:
            store.add((trial, result) for trial, result, _ in posted)
        for file in files:
            file.unlink(missing_ok=True)
        return posted

    def new_folder(self) -> Path:
        """Make a folder for the trainers that a sweep's jobs read. Remove any that killed sweeps left long ago."""
        self.path.mkdir(parents=True, exist_ok=True)
        for folder in self.path.glob("data-*"):
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > ABANDONED_SECONDS:
                    shutil.rmtree(folder)
        return Path(tempfile.mkdtemp(prefix="data-", dir=self.path))


def _read(file: Path) -> FinishedTrial | None:
    """None if another sweep has just collected the file, or if it is damaged. Its trial then counts as not done."""
    try:
        with np.load(file) as arrays:
            text, *weights = arrays.values()
        trial, result = json.loads(text.tobytes())
        rule = trial.pop("stop_rule", None)
        return FinishedTrial(Trial(**trial, stop_rule=rule and StopRule(*rule)), Result(**result), tuple(weights))
    except (OSError, EOFError, ValueError, TypeError, zipfile.BadZipFile):
        return None
