"""The JSON file in which a running sweep reports its progress. It stays behind only if the sweep is killed."""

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
    """A status file, as read. `alive` says whether the process that wrote it still runs."""

    run_id: str  # the command's command_digest, a dash, and a random suffix
    status: SweepStatus
    alive: bool


def command_digest(command: str) -> str:
    """A short hash of a command. It links a status file to the folder that the sweep leaves when it ends."""
    return hashlib.sha256(command.encode(errors="replace")).hexdigest()[:10]


class StatusFile:
    """Writes one sweep's status under the results `root`. Disk errors are ignored, so that they cannot fail a sweep."""

    def __init__(self, root: Path, command: str) -> None:
        self.path = root / f"{PREFIX}{command_digest(command)}-{os.urandom(3).hex()}.json"
        self.process = {"host": platform.node(), "pid": os.getpid(), "born": _start_time(psutil.Process())}
        for killed in read_statuses(root, f"{command_digest(command)}-*"):  # this run resumes them
            if not killed.alive:
                _remove(root / f"{PREFIX}{killed.run_id}.json")

    def write(self, status: SweepStatus) -> None:
        """Replace the file atomically. It is not synced to disk, since it is of no use after a power cut."""
        draft = self.path.with_suffix(".part")
        with suppress(OSError):
            draft.write_text(json.dumps({"process": self.process, "standing": asdict(status)}), "ascii")
            draft.replace(self.path)

    def remove(self) -> None:
        _remove(self.path)


def read_statuses(root: Path, run_ids: str = "*") -> list[StatusRecord]:
    """The status of each sweep under `root` that is running or was killed. `run_ids` is a glob pattern."""
    found = []
    for path in root.glob(f"{PREFIX}{run_ids}.json"):
        with suppress(OSError, ValueError, LookupError, TypeError):  # it has just ended, or is not ours
            if not path.is_symlink():
                content = json.loads(path.read_bytes())
                alive = _is_alive(path.stat().st_mtime, **content["process"])
                found.append(StatusRecord(path.stem.removeprefix(PREFIX), _parse_status(content["standing"]), alive))
    return found


def _parse_status(fields: dict[str, Any]) -> SweepStatus:
    fields["metric"] = fields["metric"] and Metric(**fields["metric"])
    fields["leaders"] = [Leader(*leader) for leader in fields["leaders"]]
    fields["failures"] = [Failure(*failure) for failure in fields["failures"]]
    return SweepStatus(**fields)


def _is_alive(written: float, host: str, pid: int, born: float) -> bool:
    if host != platform.node():
        return time.time() - written < STALE_SECONDS
    try:
        process = psutil.Process(pid)
        return process.status() != psutil.STATUS_ZOMBIE and abs(_start_time(process) - born) < 2  # an id can be reused
    except psutil.Error:
        return False


def _start_time(process: psutil.Process) -> float:
    """When the process started, in seconds since the machine did. Setting the clock does not change that."""
    return process.create_time() - psutil.boot_time()


def _remove(path: Path) -> None:
    for file in (path, path.with_suffix(".part")):
        with suppress(OSError):
            file.unlink()
