import numpy as np
import pandas as pd
import pytest
from omegaconf import OmegaConf

from experiments.core.trial import FinishedTrial, Result, Trial
from experiments.executors.base import Task
from experiments.hydra.launcher.executor import LauncherExecutor
from experiments.hydra.launcher.hydra_launcher import HydraJob
from experiments.storage.job_results import JobResults
from experiments.storage.trial_store import TrialStore
from mlpcore.errors import InputError
from tests.helpers import run, trials_of, wait_for


def test_a_launcher_trains_the_networks_trials_and_ends_in_the_report(sweep, table, tmp_path):
    words = [f"data={table}", "lr=0.1,0.3", "seeds=3", "report=false", "results=launched", "name=a"]
    out = run("sweep", "hydra/launcher=joblib", *words, cwd=tmp_path)
    assert "Best" in out
    assert (tmp_path / "launched/a/best.npz").exists()
    assert len(list(tmp_path.glob("launched/.hydra/*/[01]"))) == 2
    assert not list(tmp_path.glob("launched/.launched/*"))
    pd.testing.assert_frame_equal(trials_of(tmp_path / "launched/a"), trials_of(sweep({"lr": [0.1, 0.3]}).folder))


def test_callbacks_and_the_environment_reach_a_functions_jobs(command, write, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    write("train.py", "import os\ndef main(x, seed): return x * int(os.environ['TIMES']) + seed")
    write(
        "noting.py",
        "from hydra.experimental.callback import Callback\n"
        "class Note(Callback):\n"
        "    def on_job_end(self, config, job_return, **_): print('ended', config.x, job_return.return_value)",
    )
    hydras = "+hydra.callbacks.note._target_=noting.Note +hydra.job.env_set.TIMES=10"
    out = command(f"objective=train.py:main x=1,2 seeds=2 n_jobs=1 report=false {hydras}")
    assert "ended 1 {'score': 10.5}\nended 2 {'score': 20.5}\n" in out
    assert "Best: x=2" in out
    assert "x=2: 20.5 mean score" in command("objective=train.py:main x=2 seeds=2 hydra/sweeper=basic")
    with pytest.raises(InputError, match="two places"):
        command(f"objective=train.py:main x=1,2 scheduler=tcp://127.0.0.1:1 {hydras}")


def test_baselines_are_jobs_of_the_launcher_too(command, sweep, table, tmp_path):
    command(f"data={table} lr=0.1,0.3 seeds=2 n_jobs=1 report=false baselines=true name=a hydra.output_subdir=.hydra")
    jobs = [OmegaConf.load(file) for file in sorted(tmp_path.glob("results/.hydra/*/*/.hydra/config.yaml"))]
    winner = pd.read_csv(tmp_path / "results/a/summary.csv")["lr"][0]
    expected = [(0.1, None), (0.3, None), (winner, "linear"), (winner, "boosting")]
    assert [(job.lr, job.get("baseline")) for job in jobs] == expected
    here = sweep({"lr": [0.1, 0.3]}, seeds=2, baselines=True, results=tmp_path / "here").folder
    launched, local = (pd.read_csv(folder / "baselines.csv") for folder in (tmp_path / "results/a", here))
    pd.testing.assert_frame_equal(launched.drop(columns="seconds"), local.drop(columns="seconds"))


TRIALS = [Trial({}, {"x": (1, 2)}, seed) for seed in range(3)]


class Scripted(LauncherExecutor):
    """Its launcher is a function of the pool."""

    fails_together = False

    def __init__(self, root, script):
        super().__init__(self, root)
        self.launch = lambda jobs, deadline: script(self)
        self.failure = self.was_stopped = lambda index: None

    def add_trainer(self, trainer_id, trainer): ...

    def hydra_jobs(self, tasks):
        return [HydraJob([f"seed={trial.seed}"], [trial], None) for _, trial, _ in tasks]

    def finish(self, *seeds):
        for seed in seeds:
            self.job_results.post(FinishedTrial(TRIALS[seed], Result({"score": seed}), (np.ones(2),)))

    def statuses(self, into):
        for batch in self.run([Task(None, trial) for trial in TRIALS]):
            into |= {finished.trial.seed: finished.result.status for finished in batch}
        return into


def test_a_result_is_stored_while_the_launcher_still_runs_and_given_after_ctrl_c(tmp_path):
    def script(pool):
        pool.finish(0)
        wait_for(lambda: TrialStore(tmp_path).result(TRIALS[0]))
        pool.finish(1)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Scripted(tmp_path, script).statuses(given := {})
    assert given == {0: "ok", 1: "ok"}


def test_a_launcher_that_stops_waiting_fails_no_job_that_may_still_run(tmp_path):
    def stops_after(*seeds):
        return Scripted(tmp_path, lambda pool: pool.finish(*seeds) or 1 / 0)

    assert stops_after(0, 2).statuses({}) == {0: "ok", 1: "failed", 2: "ok"}
    with pytest.raises(InputError, match="stopped at the job seed=1:\nZeroDivisionError"):
        stops_after(0).statuses({})


def test_a_result_that_another_sweep_collected_is_not_lost(tmp_path):
    pool = Scripted(tmp_path, lambda pool: pool.finish(0, 1) or JobResults(tmp_path).collect())
    assert pool.statuses({}) == {0: "ok", 1: "ok", 2: "failed"}


def test_a_trial_that_failed_as_its_job_was_requeued_gets_its_later_result(tmp_path, capsys):
    def script(pool):
        pool.job_results.post(FinishedTrial(TRIALS[0], Result(error="its worker died (SIGTERM)")))
        wait_for(pool.not_yet_yielded)
        pool.finish(0, 1, 2)

    assert Scripted(tmp_path, script).statuses({}) == {0: "ok", 1: "ok", 2: "ok"}
    assert capsys.readouterr().err.endswith("Finished 3 of 3 trials.\n")


@pytest.mark.parametrize("where", ["results=~/runs", "study=home.yaml"])
def test_a_results_folder_under_home_makes_no_folder_named_tilde(command, write, table, tmp_path, monkeypatch, where):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    write("home.yaml", "results: ~/runs")
    command(f"-m data={table} seeds=1 n_jobs=1 engine=numpy report=false hydra.output_subdir=.hydra {where}")
    assert not (tmp_path / "~").exists()
    assert len(list(tmp_path.glob("home/runs/.hydra/*/0"))) == 1
