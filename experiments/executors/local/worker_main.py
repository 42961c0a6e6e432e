"""The main loop of a worker process: requests come in on standard input, and results leave on standard output."""

import faulthandler
import gc
import importlib
import os
import pickle
import re
import shutil
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from functools import lru_cache
from queue import SimpleQueue
from typing import BinaryIO, NamedTuple, NoReturn

import joblib

from experiments.core.process_tree import end_children_with_this_process, kill_started_by
from experiments.core.process_tuning import collect_garbage_less_often
from experiments.core.steps import RunningTrial, StepLog
from experiments.core.trainer import Trainer, TrialContext
from experiments.core.trial import FinishedTrial, Trial
from experiments.executors.local.spawned_main import use_in_children
from experiments.executors.trial_errors import failed_trial, try_trial

READY = ""  # a worker's first message. Any other text that it sends is a note for the user
FORGET = "forget"  # the request to free the trainers
# These are slow to import. Until then, a user's code can configure them only through environment variables.
PRELOADABLE = re.compile(r"(pandas|scipy|sklearn|torch)(\.[a-z]\w*)?|experiments\.objectives\.\w+\.trainer")
MAX_TIMEOUT = 10**9  # seconds; a longer timer overflows
STEP_SECONDS = 0.5  # between messages on a trial's steps


class Request(NamedTuple):
    """What the sweep sends to a worker for each trial."""

    trainer_file: str
    trial: Trial
    threads: int
    timeout: float | None


class Modules(NamedTuple):
    """A worker's answer to FORGET: those of its modules that are PRELOADABLE."""

    names: tuple[str, ...]


def serve(scratch: str, *preloads: str) -> None:
    """Import `preloads`, and then run trials until the sweep sends None or dies."""
    del sys.argv[1:]  # a trial may parse them
    collect_garbage_less_often()
    faulthandler.enable()
    end_children_with_this_process()
    incoming, outgoing = _take_pipes()
    outbox = _Outbox(outgoing)
    requests: SimpleQueue[Request | str | None] = SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests, scratch), daemon=True).start()
    try:
        for preload in preloads:
            _preload(preload, TrialContext(1, outbox.send, lambda _: None))
        outbox.send(READY)
        while request := requests.get():
            if not isinstance(request, Request):
                _load_trainer.cache_clear()
                gc.collect()
                outbox.send(Modules(tuple(filter(PRELOADABLE.fullmatch, list(sys.modules)))))
                continue
            outbox.steps = steps = StepLog(request.trial.digest)
            finished = _run(request, TrialContext(request.threads, outbox.send, steps.add))
            outbox.steps = None
            outbox.send(finished)
    except BrokenPipeError:
        _clean_up_and_die(scratch)
    except BaseException:
        traceback.print_exc()
        os._exit(1)  # an ordinary exit would wait for any thread that a trial has left running


class _Outbox:
    """The pipe to the sweep. A thread sends the running trial's steps, so that a step never waits for the pipe."""

    def __init__(self, pipe: BinaryIO) -> None:
        self.pipe = pipe
        self.steps: StepLog | None = None
        self.lock = threading.RLock()
        threading.Thread(target=self._keep_sending_steps, daemon=True).start()

    def send(self, message: FinishedTrial | RunningTrial | Modules | str) -> None:
        with self.lock:
            pickle.dump(message, self.pipe)
            self.pipe.flush()

    def _keep_sending_steps(self) -> None:
        sent_until = 0.0
        with suppress(OSError):  # the sweep has died, which `_listen` deals with
            while True:
                time.sleep(STEP_SECONDS)
                with self.lock:  # so that no step follows its trial's result
                    if (steps := self.steps) and steps.active_at != sent_until:
                        sent_until = steps.active_at
                        self.send(steps.snapshot())


def _preload(name: str, context: TrialContext) -> None:
    module, _, function = name.partition(":")
    with suppress(Exception):  # a trial that needs it will raise the error again
        imported = importlib.import_module(module)
        if function:
            getattr(imported, function)(context)


def _run(request: Request, context: TrialContext) -> FinishedTrial:
    use_in_children(request.trainer_file)
    try:
        trainer = _load_trainer(request.trainer_file)
        if request.timeout:
            trainer.warm_up(request.trial, context)
    except (Exception, SystemExit) as error:
        return failed_trial(request.trial, error)
    if request.timeout:  # this timer ends the process even inside a C call, and prints where it was
        faulthandler.dump_traceback_later(min(request.timeout, MAX_TIMEOUT), exit=True)
    finished = try_trial(trainer, request.trial, context)
    faulthandler.cancel_dump_traceback_later()
    return finished


@lru_cache(maxsize=32)
def _load_trainer(path: str) -> Trainer:
    """Its arrays are memory-mapped, so that all workers share one copy of the data."""
    trainer: Trainer = joblib.load(path, mmap_mode="r")
    return trainer


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Move standard input and output out of a trial's reach. What a trial prints goes to standard error."""
    incoming, outgoing = os.dup(0), os.dup(1)
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(2, 1)
    if hasattr(os, "register_at_fork"):  # a child that kept the pipe open would hide this process's death
        os.register_at_fork(after_in_child=lambda: os.dup2(null, outgoing))
    return os.fdopen(incoming, "rb"), os.fdopen(outgoing, "wb")


def _listen(pipe: BinaryIO, requests: SimpleQueue[Request | str | None], scratch: str) -> None:
    """Read in a thread, so that the sweep's death is noticed even during a trial: the pipe then closes."""
    try:
        while request := pickle.load(pipe):
            requests.put(request)
        requests.put(None)
    except (EOFError, pickle.UnpicklingError):
        _clean_up_and_die(scratch)


def _clean_up_and_die(scratch: str) -> NoReturn:
    """The sweep has died. Remove its scratch folder, and end with every process that the trial started."""
    shutil.rmtree(scratch, ignore_errors=True)
    kill_started_by(os.getpid())
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(1)
