"""The real submitit and its launcher, with stand-ins for SLURM's commands. e2e/slurm_sweeps.py has a real SLURM."""

import math
import pickle
import subprocess
import sys
from contextlib import suppress

import pandas as pd
import pytest
import submitit
from hydra.core.singleton import Singleton
from hydra.core.utils import JobReturn, JobStatus
from submitit.core.utils import UncompletedJobError

from experiments.core.stderr import print_note_once
from experiments.core.trial import FinishedTrial, Result
from experiments.hydra.launcher import slurm_queue
from experiments.hydra.launcher.submitit_jobs import SubmititJobs
from experiments.storage.job_results import JobResults
from mlpcore.errors import InputError
from tests.helpers import needs_unix

pytestmark = needs_unix

SWEEP = "objective=train.py:main seeds=2 n_jobs=1 report=false name=a hydra/launcher=submitit_slurm"
TRAIN = """
def main(x, seed):
    print(x, seed, file=open("started", "a"), flush=True)
    return 10 * x + seed
"""


class Slurm:
    """Each call of squeue takes the next of `answers`: a listing, a function that gives one, or None for a failure."""

    def __init__(self):
        self.answers, self.cancelled = [], []

    def __call__(self, command):
        if command[0] == "scancel":
            self.cancelled += command[1:]
            return ""
        answer = self.answers.pop(0)
        return answer() if callable(answer) else answer


@pytest.fixture
def slurm(monkeypatch, write):
    write("train.py", TRAIN)
    monkeypatch.setattr(slurm_queue, "_output_of", slurm := Slurm())
    monkeypatch.setattr(slurm_queue, "MIN_POLL_SECONDS", 0)
    monkeypatch.setattr(submitit.SlurmExecutor, "affinity", lambda *_: 2)
    monkeypatch.setattr("submitit.core.utils.CommandFunction.__call__", lambda _: "Submitted batch job 7")
    monkeypatch.setattr(submitit.SlurmJob.watcher, "is_done", lambda *_, **__: True)  # as it says of a suspended job
    print_note_once.cache_clear()
    yield slurm
    assert not slurm.answers


@pytest.fixture
def run_job(tmp_path, monkeypatch):
    """Run a submitted job in this process, and return what its work does."""

    def run(job_id):
        (file,) = tmp_path.rglob(f"{job_id}_submitted.pkl")
        state = Singleton.get_state()
        with monkeypatch.context() as patch:
            patch.setenv("SUBMITIT_EXECUTOR", "slurm")
            patch.setenv("SLURM_JOB_ID", job_id)
            try:
                return pickle.loads(file.read_bytes()).result().return_value
            finally:
                Singleton.set_state(state)

    return run


def waited_for(tmp_path, job_id="7"):
    job = submitit.SlurmJob(tmp_path, job_id)
    jobs = SubmititJobs(lambda: job.results())
    jobs.wait(math.inf)
    return jobs


def test_a_requeued_job_is_waited_for_and_trains_only_the_seeds_that_are_left(
    slurm, command, run_job, tmp_path, monkeypatch
):
    def preempted_at_its_second_seed():
        post = JobResults.post
        with monkeypatch.context() as patch, suppress(SystemExit):
            patch.setattr(JobResults, "post", lambda self, one: sys.exit(-1) if one.trial.seed else post(self, one))
            run_job("7")
        (tmp_path / "started").unlink()
        return "7 COMPLETING 1"

    def finished():
        assert run_job("7") == {"score": 10.5}
        return "7 COMPLETED 1"

    slurm.answers = [preempted_at_its_second_seed, "7 REQUEUE_HOLD 1", None, "7 PENDING 0", "7 SUSPENDED 1", finished]
    command(f"{SWEEP} x=1")
    assert pd.read_csv(tmp_path / "results/a/trials.csv")["score"].tolist() == [10, 11]
    assert (tmp_path / "started").read_text() == "1 1\n"
    assert not list(tmp_path.glob("results/.launched/*"))


def test_max_time_cancels_the_queued_jobs_and_still_reports_one_that_died_earlier(slurm, command, late, tmp_path):
    listing = "7_0 OUT_OF_MEMORY 1\n7_1 PENDING 1\n8 PENDING 1"
    slurm.answers = [listing, lambda: late.touch() or listing.replace("7_1 PENDING 1", "7_1 FAILED 1")]
    with pytest.raises(SystemExit, match="1 trial failed: its job 7_0 ran out of memory"):
        command(f"{SWEEP} x=1 max_time=1h")
    assert slurm.cancelled == ["7"]


@pytest.mark.parametrize(("state", "cause"), [("TIMEOUT", "its job 7 ran out of time"), ("COMPLETED", "its worker")])
def test_a_killed_worker_is_put_down_to_its_job_only_if_slurm_stopped_that(slurm, command, tmp_path, state, cause):
    def post_failures():
        (file,) = tmp_path.rglob("7_submitted.pkl")
        tasks = pickle.loads(file.read_bytes()).function.task_function.work[0].tasks
        for task, error in zip(tasks, ["ValueError", "its worker died (SIGTERM)"], strict=True):
            JobResults(tmp_path / "results").post(FinishedTrial(task.trial, Result(error=error)))
        return f"7 {state} 1"

    slurm.answers = [post_failures]
    with pytest.raises(SystemExit):
        command(f"{SWEEP} x=1")
    own, killed = pd.read_csv(tmp_path / "results/a/trials.csv")["evidence"]
    assert own == "ValueError"
    assert killed.startswith(cause)


def test_after_ctrl_c_the_jobs_keep_their_data_and_the_user_can_cancel_them(slurm, command, run_job, capsys):
    def press():
        raise KeyboardInterrupt

    slurm.answers = [press]
    with pytest.raises((KeyboardInterrupt, SystemExit)):
        command(f"{SWEEP} x=1,2")
    assert "run: scancel 7\n" in capsys.readouterr().err
    assert not slurm.cancelled
    assert run_job("7_1") == {"score": 20.5}


def test_an_error_of_sbatch_is_shown(slurm, command, monkeypatch):
    def refuse(_):
        raise subprocess.SubprocessError("sbatch: error: invalid partition")

    monkeypatch.setattr("submitit.core.utils.CommandFunction.__call__", refuse)
    results = submitit.Job.results
    with pytest.raises(InputError, match="invalid partition"):
        command(f"{SWEEP} x=1,2")
    assert submitit.Job.results is results


def raised(error):
    return "success", JobReturn(status=JobStatus.FAILED, _return_value=error)


@pytest.mark.parametrize(
    ("answers", "log", "outcome", "cause"),
    [
        (["7 TIMEOUT 1"], "", None, "ran out of time"),
        (["7 COMPLETED 1"], "", raised(UncompletedJobError("Job not requeued because: timed-out")), "ran out of time"),
        (["7 OUT_OF_MEMORY 1"], "", None, "ran out of memory"),
        (["7 CANCELLED 1"], "error: Exceeded job memory limit", None, "ran out of memory"),
        (["7 CANCELLED 1"], "", None, "was cancelled"),
        (["7 NODE_FAIL 1"], "", None, "ended as NODE_FAIL"),
        (["7 RUNNING 1", ""], "Killed", None, "died"),
        (["7 COMPLETED 1"], "", raised(InputError("Cannot write.\nCheck it.")), "raised InputError: Cannot write. Its"),
        (["7 FAILED 1"], "", ("error", "Traceback:\nImportError: no torch\n"), "raised ImportError: no torch"),
    ],
)
def test_a_job_that_ends_early_gives_its_cause_and_its_log(slurm, tmp_path, answers, log, outcome, cause):
    slurm.answers = list(answers)
    (tmp_path / "7_0_log.err").write_text(log)
    if outcome:
        (tmp_path / "7_0_result.pkl").write_bytes(pickle.dumps(outcome))
    failure = waited_for(tmp_path).failure(0)
    assert failure.error.startswith(f"its job 7 {cause}")
    assert failure.error.endswith(f". Its log is {tmp_path / '7_0_log.err'}")
    assert failure.log == log


def test_a_held_job_is_named_once_and_a_queued_one_is_not(slurm, tmp_path, capsys):
    slurm.answers = ["7 PENDING 1", "7 PENDING 0", "7 PENDING 0", "7 COMPLETED 1"]
    waited_for(tmp_path)
    assert capsys.readouterr().err == "SLURM job 7 is HELD. The sweep waits until it ends or is cancelled.\n"


def test_a_job_that_squeue_never_lists_is_waited_for_until_it_has_a_result(slurm, tmp_path, monkeypatch):
    monkeypatch.setattr(submitit.SlurmJob.watcher, "is_done", lambda *_, **__: False)
    slurm.answers = ["", "", lambda: (tmp_path / "7_0_result.pkl").touch() or ""]
    assert waited_for(tmp_path).ended == {"7": None}
