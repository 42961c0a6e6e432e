"""What runs on a Dask worker. It hands each trial to a process of its own, as a sweep on one machine does."""

import threading
from dataclasses import dataclass
from pathlib import Path

from experiments.core.trial import Finished, Trial
from experiments.running.pools import LocalPool


@dataclass(frozen=True)
class Terms:
    """Those of one sweep."""

    name: str
    timeout: float | None
    users_code: bool


@dataclass(frozen=True)
class Parcel:
    """A trainer's file."""

    name: str
    content: bytes


_pools: dict[Terms, LocalPool] = {}
_lock = threading.Lock()


def run(sweep: Terms, parcel: Parcel, trial: Trial) -> Finished:
    with _lock:
        if sweep not in _pools:
            _pools[sweep] = LocalPool(1, sweep.timeout, sweep.users_code)
        pool = _pools[sweep]
        path = Path(pool.scratch, parcel.name)
        if not path.exists():
            path.write_bytes(parcel.content)
    return pool.run_one(str(path), trial, 1)


def finish(sweep: Terms) -> None:
    with _lock:
        if pool := _pools.pop(sweep, None):
            pool.close()
