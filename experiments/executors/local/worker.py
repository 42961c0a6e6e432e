"""What a worker process does: trials come in on its standard input, and results leave on its standard output."""

import faulthandler
import gc
import importlib
import os
import pickle
import queue
import shutil
import signal
import sys
import threading
import traceback
from dataclasses import replace
from functools import cache, lru_cache
from typing import BinaryIO, NamedTuple, NoReturn

import joblib

from experiments.core.objective import Trainer
from experiments.core.trial import FinishedTrial, Result, Trial
from experiments.executors.library_versions import versions

READY = ""  # a worker's first message
LONGEST = 10**9  # seconds; a longer timer overflows
_answers: BinaryIO | None = None  # set in a worker


class Task(NamedTuple):
    trainer_file: str
    trial: Trial
    threads: int
    timeout: float | None


def attempt(trainer: Trainer, trial: Trial, threads: int) -> FinishedTrial:
    """Run a trial in this process. What it raises makes it a failed one."""
    try:
        finished = trainer.run(trial, threads)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return failure(trial, error)
    return finished._replace(result=replace(finished.result, versions=versions(trainer.libraries)))


def failure(trial: Trial, error: BaseException) -> FinishedTrial:
    cause = f"{type(error).__name__}: {error}".splitlines()[0].removesuffix(": ")
    return FinishedTrial(trial, Result(error=cause, log="".join(traceback.format_exception(error))))


def notify(text: str) -> None:
    """Tell the user, from a worker or not."""
    if _answers:
        _answer(text)
    else:
        say_once(text)


def say(text: str) -> None:
    over_the_bar = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(over_the_bar + text, file=sys.stderr, flush=True)


say_once = cache(say)


def serve(scratch: str, *preloads: str) -> None:
    global _answers
    del sys.argv[1:]  # a trial may parse them
    gc.set_threshold(50_000)  # as in `console.run`
    faulthandler.enable()
    requests, _answers = _take_pipes()
    tasks: queue.SimpleQueue[Task | None] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, tasks, scratch), daemon=True).start()
    try:
        for module in preloads:
            importlib.import_module(module)
        _answer(READY)
        while task := tasks.get():
            _answer(_perform(task))
    except BrokenPipeError:
        _abandon(scratch)
    except BaseException:  # an ordinary exit would wait for any thread that a trial has left
        traceback.print_exc()
        os._exit(1)


def _answer(message: FinishedTrial | str) -> None:
    assert _answers
    pickle.dump(message, _answers)
    _answers.flush()


def _perform(task: Task) -> FinishedTrial:
    try:
        trainer = _mapped(task.trainer_file)
        if task.timeout:
            trainer.warm_up(task.trial)
    except (Exception, SystemExit) as error:
        return failure(task.trial, error)
    if task.timeout:  # this ends the process even inside a C call, and shows where it was
        faulthandler.dump_traceback_later(min(task.timeout, LONGEST), exit=True)
    finished = attempt(trainer, task.trial, task.threads)
    faulthandler.cancel_dump_traceback_later()
    return finished


@lru_cache(maxsize=32)
def _mapped(path: str) -> Trainer:
    """Workers map one file, so that there is one copy of the data in memory."""
    trainer: Trainer = joblib.load(path, mmap_mode="r")
    return trainer


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Move both out of a trial's reach. What it prints goes to standard error."""
    pipes = os.dup(0), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    if hasattr(os, "register_at_fork"):  # a fork that kept one open would hide this process's death
        os.register_at_fork(after_in_child=lambda: os.dup2(nothing, pipes[1]))
    return os.fdopen(pipes[0], "rb"), os.fdopen(pipes[1], "wb")


def _listen(requests: BinaryIO, tasks: "queue.SimpleQueue[Task | None]", scratch: str) -> None:
    try:
        while task := pickle.load(requests):
            tasks.put(task)
        tasks.put(None)
    except (EOFError, pickle.UnpicklingError):
        _abandon(scratch)


def _abandon(scratch: str) -> NoReturn:
    """The pipes close when the sweep's process dies. Then clear up for it, and do not outlive it."""
    shutil.rmtree(scratch, ignore_errors=True)
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)  # with whatever the trial started
    os._exit(1)
