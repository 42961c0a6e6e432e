"""The JSON file in which a running sweep reports its progress. It stays if the sweep leaves no folder."""

import json
import os
import platform
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from experiments.core.failures import Failure, FailureGroup
from experiments.core.metric import Metric
from experiments.core.status import Leader, Progress, ShownTrial, SweepStatus, Timing

PREFIX = ".running-"
STALE_SECONDS = 120  # seconds without a write, after which a sweep on another machine counts as stopped


class StatusRecord(NamedTuple):
    """A status file, as read. `alive` says whether the process that wrote it still runs."""

    run_id: str  # the sweep's id, a dash, and a random suffix
    status: SweepStatus
    alive: bool


class StatusFile:
    """Writes one sweep's status under the results `root`. Disk errors are ignored, so that they cannot fail a sweep."""

    def __init__(self, root: Path, sweep_id: str) -> None:
        self.sweep_id = sweep_id
        self.path = root / f"{PREFIX}{sweep_id}-{os.urandom(3).hex()}.json"
        self.process = {"host": platform.node(), "pid": os.getpid(), "born": _start_time(psutil.Process())}

    def write(self, status: SweepStatus, stopped: bool = False) -> None:
        """Replace the file atomically. It is not synced to disk, since it is of no use after a power cut."""
        draft = self.path.with_suffix(".part")
        content = {"process": self.process, "stopped": stopped, "standing": vars(status)}
        with suppress(OSError):
            draft.write_text(json.dumps(content, default=asdict), "ascii")
            draft.replace(self.path)

    def remove_resumed(self, command: str) -> None:
        """Remove the files of this sweep's earlier runs."""
        for run_id, status, alive in read_statuses(self.path.parent):
            if not alive and (sweep_id_of(run_id) == self.sweep_id or status.command == command):
                _remove(self.path.with_name(f"{PREFIX}{run_id}.json"))

    def remove(self) -> None:
        _remove(self.path)


def sweep_id_of(run_id: str) -> str:
    return run_id.partition("-")[0]


def read_statuses(root: Path) -> list[StatusRecord]:
    """The status of each sweep under `root` that is running, or that stopped without leaving a folder."""
    found = []
    for path in root.glob(f"{PREFIX}*.json"):
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):  # it has just ended, or is not ours
            if not path.is_symlink():
                content = json.loads(path.read_bytes())
                alive = not content.get("stopped") and _is_alive(path.stat().st_mtime, **content["process"])
                found.append(StatusRecord(path.stem.removeprefix(PREFIX), _parse_status(content["standing"]), alive))
    return found


def _parse_status(fields: dict[str, Any]) -> SweepStatus:
    fields["metric"] = fields["metric"] and Metric(**fields["metric"])
    fields["leaders"] = [Leader(*leader) for leader in fields["leaders"]]
    if "progress" not in fields:  # an earlier release wrote it
        progress = Progress(*(fields[name] for name in ("done", "total", "open_ended", "n_failed")))
        kept = ("command", "name", "started", "metric", "leaders")
        return SweepStatus(progress=progress, **{name: fields[name] for name in kept})
    fields["progress"], fields["timing"] = Progress(*fields["progress"]), Timing(*fields["timing"])
    fields["running"] = [ShownTrial(*trial) for trial in fields["running"]]
    fields["failure_groups"] = [
        FailureGroup(n_trials, [Failure(*failure) for failure in examples], others)
        for n_trials, examples, others in fields["failure_groups"]
    ]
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
