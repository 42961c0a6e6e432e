"""How soon `run_sweep` has its first result in a notebook: with new workers, and with those of an earlier call."""

import io
import sqlite3
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, redirect_stderr
from pathlib import Path
from typing import Any

from experiments.api import run_sweep
from experiments.benchmark.timing import Measurement
from experiments.executors.local import kept_pools

PAUSE_SECONDS = 2  # between the two calls, as between two cells


def measure(repeats: int) -> list[Measurement]:
    """Time two calls in turn. The second has other code or other settings."""
    works: dict[str, Callable[[int], dict[str, Any]]] = {
        "a function that imports scikit-learn": lambda edition: {"objective": _function(edition)},
        "the network on MNIST": lambda edition: {"lr": edition / 10},
    }
    rows = []
    for work, keys in works.items():
        print(f"Timing run_sweep on {work}", file=sys.stderr)
        firsts, seconds = [], []
        for _ in range(repeats):
            firsts.append(_until_first_result(keys(1)))
            time.sleep(PAUSE_SECONDS)
            seconds.append(_until_first_result(keys(2)))
            kept_pools.stop_all_kept()
        for call, waits in {"with new workers": firsts, "the next call": seconds}.items():
            rows.append(Measurement(f"run_sweep's first result, {work}", call, statistics.median(waits)))
    return rows


def _function(edition: int) -> Callable[[int], float]:
    def train(seed: int) -> float:
        import sklearn.svm  # noqa: F401

        return edition + seed / 100

    return train


def _until_first_result(keys: dict[str, Any]) -> float:
    with tempfile.TemporaryDirectory() as results, redirect_stderr(io.StringIO()):
        began = time.time()
        run_sweep(results=results, report=False, seeds=2, **keys)
        with closing(sqlite3.connect(Path(results, "trials.db"))) as store:
            return float(store.execute("SELECT min(stored_at) FROM trials").fetchone()[0] - began)
