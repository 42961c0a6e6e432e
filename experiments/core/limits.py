"""The limits on trials, classes and memory, which are checked before any work is done."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from mlpcore.errors import InputError

MAX_TRIALS = 100_000
MAX_CLASSES = 1_000
MEMBERSHIP, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By the controller's name in cgroups v2 and v1: the file with the limit, and the line of memory.stat with the usage.
CGROUP_NAMES = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


def free_memory() -> int:
    """In bytes: what the machine has free, or less if a container or a SLURM job is allowed less."""
    return min([psutil.virtual_memory().available, *_left_in_cgroups()])


def _left_in_cgroups() -> Iterator[int]:
    """The bytes left in this process's control group, and in each group above it. Any of them may have a limit."""
    if not MEMBERSHIP.exists():
        return
    for line in MEMBERSHIP.read_text().splitlines():
        _, controller, path = line.split(":", 2)
        if controller in CGROUP_NAMES:
            limit, in_use = CGROUP_NAMES[controller]
            own = Path(path.lstrip("/"))
            for group in (CGROUPS / controller / part for part in (own, *own.parents)):
                with suppress(OSError, ValueError):  # a container hides the group, or its limit is "max"
                    counts = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
                    yield max(0, int((group / limit).read_text()) - int(counts.get(in_use, 0)))


def check_memory(n_bytes: int, what: str, fix: str) -> None:
    """Raise an InputError that names `what` and gives the `fix`, unless so many bytes are free."""
    if n_bytes > (free := free_memory()):
        needed = min(n_bytes, 10**30) / 1e9
        raise InputError(f"{what} needs about {needed:,.1f} GB of memory, and {free / 1e9:.1f} GB is free.\n{fix}")


def check_trials(count: int) -> None:
    """Raise an InputError if a sweep would have too many trials."""
    if count > MAX_TRIALS:
        raise InputError(
            f"This sweep has {count:,} trials, and the limit is {MAX_TRIALS:,}.\n"
            "Sweep fewer values or seeds, or sample the grid with search=random budget=100."
        )
