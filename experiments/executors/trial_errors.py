"""Running one trial so that an exception becomes a failed result, with its traceback and output as the log."""

import os
import traceback
from dataclasses import replace
from pathlib import Path
from typing import IO

from experiments.core.trainer import Trainer, TrialContext
from experiments.core.trial import FinishedTrial, Result, Trial
from experiments.executors.library_versions import loaded_versions
from experiments.executors.restore_environment import folder_and_environment_restored

MAX_LOG_BYTES = 100_000  # the end of what a trial prints is kept
OUR_FOLDER = str(Path(__file__).parents[1]) + os.sep  # a traceback starts below our own calls


def try_trial(trainer: Trainer, trial: Trial, context: TrialContext) -> FinishedTrial:
    """Run a trial in this process. Only Ctrl-C is raised: even SystemExit just fails the trial."""
    try:
        with folder_and_environment_restored():
            finished = trainer.run(trial, context)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return failed_trial(trial, error)
    return finished._replace(result=replace(finished.result, versions=loaded_versions(trainer.libraries)))


def failed_trial(trial: Trial, error: BaseException) -> FinishedTrial:
    cause = f"{type(error).__name__}: {error}".splitlines()[0].removesuffix(": ")
    frames = users_frames = error.__traceback__
    while users_frames and users_frames.tb_frame.f_code.co_filename.startswith(OUR_FOLDER):
        users_frames = users_frames.tb_next
    log = "".join(traceback.format_exception(type(error), error, users_frames or frames))
    return FinishedTrial(trial, Result(error=cause, log=log))


def with_output(finished: FinishedTrial, output: IO[bytes]) -> FinishedTrial:
    """Put the end of `output` at the start of the result's log, and empty `output` for the next trial."""
    size = output.seek(0, os.SEEK_END)
    if not size:
        return finished
    output.seek(max(0, size - MAX_LOG_BYTES))
    log = output.read().decode(errors="replace") + finished.result.log
    output.seek(0)
    output.truncate()
    return finished._replace(result=replace(finished.result, log=log))
