"""baselines=true: fitting a linear model and boosted trees on the winner's own splits."""

from dataclasses import replace

import pandas as pd

from experiments.core.trial import Result, TrialRow
from experiments.executors.runner import Runner
from experiments.objectives.sklearn.baselines import BASELINES, BaselineObjective
from experiments.objectives.supervised.objective import SupervisedObjective


def run_baselines(winner_rows: list[TrialRow], runner: Runner, deadline: float) -> pd.DataFrame:
    """The table baselines.csv, with a line for each baseline and each of the winner's seeds.

    The baselines train wherever `runner` trains, and count among its trials. A fit that has not ended by `deadline`
    has failed, and is not stored.
    """
    assert isinstance(runner.objective, SupervisedObjective)
    objective = BaselineObjective(runner.objective.data)
    winner, seeds = winner_rows[0], [row.trial.seed for row in winner_rows]
    rows = []
    for name in BASELINES:
        settings = winner.settings | {"baseline": name}
        rows += [
            TrialRow(settings, trial, winner.tags | {"baseline": name}) for trial in objective.trials(settings, seeds)
        ]
    runner.release_workers()
    with Runner(objective, runner.options, runner.progress, runner.launcher, runner.keep_workers) as baseline_runner:
        baseline_runner.run(rows, deadline)
        baseline_runner.release_workers()
    runner.results |= baseline_runner.results
    runner.n_trained += baseline_runner.n_trained
    lines = []
    for row, seed in zip(rows, seeds * len(BASELINES), strict=True):  # a trial that ignores its seed has the seed 0
        result = runner.results.get(row.trial.digest, Result(error="max_time ran out"))
        scores = objective.columns(replace(row, trial=replace(row.trial, seed=seed)), result)
        lines.append({"baseline": row.settings["baseline"], "seed": seed, "status": result.status} | scores)
    return pd.DataFrame(lines)
