"""What is refused before the time or the memory is spent."""

from pathlib import Path

import psutil

from mlpcore.errors import InputError

MAX_TRIALS = 100_000
MAX_CLASSES = 1_000
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def free_memory() -> int:
    limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else ""
    free = psutil.virtual_memory().available
    return min(free, int(limit)) if limit.isdigit() else free


def check_memory(n_bytes: int, what: str, fix: str) -> None:
    if n_bytes > (free := free_memory()):
        needed = min(n_bytes, 10**30) / 1e9
        raise InputError(f"{what} needs about {needed:,.1f} GB of memory, and {free / 1e9:.1f} GB is free.\n{fix}")


def check_trials(count: int) -> None:
    if count > MAX_TRIALS:
        raise InputError(
            f"This sweep has {count:,} trials, and the limit is {MAX_TRIALS:,}.\n"
            "Sweep fewer values or seeds, or sample the grid with search=random budget=100."
        )
