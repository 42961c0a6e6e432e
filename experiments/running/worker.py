"""What runs in a worker, on this machine or on a cluster."""

import atexit
import gc
import os
import shutil
import signal
import sys
import threading
import time
from contextlib import nullcontext
from functools import cache, lru_cache
from typing import NamedTuple

import joblib
import psutil
from threadpoolctl import ThreadpoolController

from experiments.core.trial import Trial, TrialResult
from mlpcore.arrays import Array
from mlpcore.dataset import Dataset
from mlpcore.history import History
from mlpcore.training import train


class Finished(NamedTuple):
    key: str
    result: TrialResult
    layers: list[Array]


def run_trial(trial: Trial, data: Dataset | str, threads: int, announce: bool) -> Finished:
    """`data` is a data set, or the file that it is shared through."""
    try:
        dataset = mapped(data) if isinstance(data, str) else data
        compiled = trial.spec.engine == "compiled"
        if compiled:
            from mlpcore.compiled.cache import on_compile
        blas(compiled).limit(limits=1)  # workers fill the cores, and no result may depend on a thread count
        with on_compile(_say_compiling) if compiled and announce else nullcontext():
            network, history = train(trial.spec, dataset, trial.seed, threads)
        return Finished(trial.key, TrialResult(history), network.layers)
    except Exception as error:
        return failure(trial, f"{type(error).__name__}: {error}")


def failure(trial: Trial, cause: str) -> Finished:
    return Finished(trial.key, TrialResult(History(), cause.splitlines()[0]), [])


@lru_cache(maxsize=4)
def mapped(path: str) -> Dataset:
    dataset: Dataset = joblib.load(path, mmap_mode="r")
    return dataset


@cache
def blas(compiled: bool) -> ThreadpoolController:
    if compiled:
        import mlpcore.compiled.engine  # noqa: F401  (it loads a BLAS of its own)
    return ThreadpoolController()


def start(parent: int, scratch: str) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(50_000)  # as in `console.run`
    atexit.register(gc.freeze)

    def watch() -> None:
        try:
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _say_compiling() -> None:
    over_the_bar = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(
        f"{over_the_bar}Compiling the kernel for this processor. It is cached for later runs.",
        file=sys.stderr,
        flush=True,
    )
