"""Real sweeps on small tables from known populations. `python -m tests.e2e.populations` prints the rates.

Fresh rows are given as `test_data`, on which nothing is ranked, so a configuration's test mean is its true score.
"""

import io
from contextlib import redirect_stderr
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from experiments.hydra.overrides import Assignment
from experiments.hydra.planning import build_plan
from experiments.objectives.mlp.objective import MlpObjective
from experiments.sweeping.run import run_plan

ROWS, FRESH_ROWS = 400, 10_000
NETWORK = {"act": "relu", "init": "he", "loss": "cross_entropy", "optimizer": "adam", "epochs": 10, "batch": 32}
GRID = {"hidden": [4, 32], "lr": [0.003, 0.01, 0.03]}
NEAR_TIES = {"grid": {"act": ["relu", "tanh", "silu"]}, "hidden": 8, "lr": 0.03, "seeds": 30}
SIGNALS = {
    "linear": lambda x: x[:, :4].sum(axis=1) / 2,
    "curved": lambda x: x[:, 0] * x[:, 1] + np.abs(x[:, 2]) - 0.8,
}


def draw(rng, n, signal, regression):
    x = rng.normal(size=(n, 8))
    y = SIGNALS[signal](x) + 0.8 * rng.normal(size=n)
    return x, y if regression else (y > 0).astype(int)


def report_of(grid, **keys):
    """`run_sweep` without Hydra, which would take longer than these trials."""
    with TemporaryDirectory() as results, redirect_stderr(io.StringIO()):
        keys = NETWORK | keys | {"results": results, "n_jobs": 1, "report": False}
        assignments = [Assignment(name, value, name in grid) for name, value in (keys | grid).items()]
        mlp = MlpObjective()
        return run_plan(mlp, build_plan(mlp, assignments)).report


def verdicts(number, signal, regression=False, grid=GRID, **keys):
    """Of one sweep on a new table: each verdict that was given, and whether fresh rows bear it out."""
    rng = np.random.default_rng(number)
    table, fresh = draw(rng, ROWS, signal, regression), draw(rng, FRESH_ROWS, signal, regression)
    return borne_out(report_of(grid, data=table, test_data=fresh, **keys))


def borne_out(report):
    metric, found = report.runs.metric, []
    truth = metric.sign * report.sweep.trials.groupby(report.runs.factors)[metric.name.replace("val", "test")].mean()
    for row in report.comparisons.query("verdict != 'unclear'").itertuples():
        best = truth.groupby(row.factor).max()
        lead = best[row.a] - best[row.b]
        holds = {"better": lead > 0, "worse": lead < 0, "equivalent": abs(lead) <= metric.margin}[row.verdict]
        found.append((row.verdict, holds))
    return found


def noise_by_patient(number, **keys):
    """The validation and test accuracy where a patient's six rows are alike, and their one label is a coin's."""
    rng = np.random.default_rng(number)
    patient = np.repeat(np.arange(300), 6)
    table = pd.DataFrame(rng.normal(size=(300, 24))[patient] + 0.1 * rng.normal(size=(len(patient), 24)))
    table = table.assign(patient=patient, label=rng.permutation(300)[patient] % 2)
    trials = report_of({}, data=table, hidden=32, lr=0.03, seeds=5, test=0.3, **keys).sweep.trials
    return trials[["val_acc", "test_acc"]].mean().to_numpy()


if __name__ == "__main__":
    designs = [(signal, regression, {}) for signal in SIGNALS for regression in (False, True)]
    for signal, regression, keys in [*designs, ("linear", False, NEAR_TIES), ("linear", True, NEAR_TIES)]:
        sweeps = [verdicts(number, signal, regression, folds=5, **keys) for number in range(50)]
        n_false = sum(not all(holds for _, holds in found) for found in sweeps)
        name = f"{signal} {'regression' if regression else 'classes'}{', near ties' if keys else ''}"
        print(f"{name}: {sum(map(len, sweeps))} verdicts, and a false one in {n_false} of 50 sweeps", flush=True)
    for keys in ({"drop": "patient"}, {"group": "patient"}, {"group": "patient", "folds": 5}):
        scores = np.mean([noise_by_patient(number, **keys) for number in range(20)], axis=0)
        print(keys, "validation {:.1%}, test {:.1%}".format(*scores))
