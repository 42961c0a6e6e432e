"""The small file by which a running sweep tells of itself. It lies in the results root, and outlives only a kill."""

import hashlib
import json
import os
import platform
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from experiments.core.metric import Metric
from experiments.core.status import Failure, Leader, SweepStatus

PREFIX = ".running-"
STALE_SECONDS = 120  # seconds without a write, after which a sweep on another machine counts as stopped


class StatusRecord(NamedTuple):
    run_id: str  # the command's digest, a dash, and what tells its runs apart
    standing: SweepStatus
    alive: bool


def digest(command: str) -> str:
    """A finished folder has it in common with the status that came before."""
    return hashlib.sha256(command.encode(errors="replace")).hexdigest()[:10]


class StatusFile:
    """A sweep must not fail for the sake of its watchers, so errors of the disk are let pass."""

    def __init__(self, root: Path, command: str) -> None:
        self.path = root / f"{PREFIX}{digest(command)}-{os.urandom(3).hex()}.json"
        self.process = {"host": platform.node(), "pid": os.getpid(), "born": _birth(psutil.Process())}
        for killed in statuses(root, f"{digest(command)}-*"):  # this run takes up where they left off
            if not killed.alive:
                _remove(root / f"{PREFIX}{killed.run_id}.json")

    def write(self, standing: SweepStatus) -> None:
        """A reader gets the old content or the new. Nothing is synced: it is of no use after a power cut."""
        draft = self.path.with_suffix(".part")
        with suppress(OSError):
            draft.write_text(json.dumps({"process": self.process, "standing": asdict(standing)}), "ascii")
            draft.replace(self.path)

    def remove(self) -> None:
        _remove(self.path)


def statuses(root: Path, run_ids: str = "*") -> list[StatusRecord]:
    """Of the sweeps under `root` that are running or were killed. `run_ids` is a pattern of file names."""
    found = []
    for path in root.glob(f"{PREFIX}{run_ids}.json"):
        with suppress(OSError, ValueError, LookupError, TypeError):  # it has just ended, or is not ours
            if not path.is_symlink():
                content = json.loads(path.read_bytes())
                alive = _is_alive(path.stat().st_mtime, **content["process"])
                found.append(StatusRecord(path.stem.removeprefix(PREFIX), _standing(content["standing"]), alive))
    return found


def _standing(fields: dict[str, Any]) -> SweepStatus:
    fields["metric"] = fields["metric"] and Metric(**fields["metric"])
    fields["leaders"] = [Leader(*leader) for leader in fields["leaders"]]
    fields["failures"] = [Failure(*failure) for failure in fields["failures"]]
    return SweepStatus(**fields)


def _is_alive(written: float, host: str, pid: int, born: float) -> bool:
    if host != platform.node():
        return time.time() - written < STALE_SECONDS
    try:
        process = psutil.Process(pid)
        return process.status() != psutil.STATUS_ZOMBIE and abs(_birth(process) - born) < 2  # numbers are reused
    except psutil.Error:
        return False


def _birth(process: psutil.Process) -> float:
    """Seconds since the machine started, which setting the clock does not change."""
    return process.create_time() - psutil.boot_time()


def _remove(path: Path) -> None:
    for file in (path, path.with_suffix(".part")):
        with suppress(OSError):
            file.unlink()
