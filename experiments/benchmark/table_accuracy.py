"""The test error and the CPU time of `study=tabular`, beside a linear model, boosted trees, CatBoost and RealMLP."""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from experiments.api import run_sweep
from experiments.benchmark import rival_table_models
from experiments.benchmark.rival_table_models import Problem
from experiments.benchmark.timing import Measurement, mean_of
from mlpcore.arrays import Array
from mlpcore.errors import InputError

LABEL = "target"
FOLDS = 5  # those of the study, which uses a seed for each
MOST_NUMBERED_CLASSES = 20  # a numeric label with more values than this is taken as a regression's
OPTIONAL_PEERS = {  # name: module, function
    "CatBoost": ("catboost", rival_table_models.catboost),
    "RealMLP": ("pytabkit", rival_table_models.realmlp),
}


def measure(folder: Path, repeats: int) -> list[Measurement]:
    """Every contender learns from each NAME.train.csv in `folder`, on one thread, and predicts its NAME.test.csv.

    Each repeat has another seed.
    """
    training: list[float] = []
    tables = _read_tables(folder)
    contenders = _contenders(training)
    # Fit a tiny problem first, so that importing and compiling do not count towards any table's time.
    amounts = pd.Series(np.sin(np.arange(40)))
    for fit in contenders.values():
        with threadpool_limits(1):
            fit(Problem(amounts.to_frame("x"), amounts**2, amounts.to_frame("x"), regression=True))
    training.clear()
    rows = []
    seconds = dict.fromkeys(contenders, 0.0)
    errors: dict[str, list[list[float]]] = {name: [] for name in contenders}  # by table, and then by seed
    for table, (problem, truth) in tables.items():
        for name, fit in contenders.items():
            print(f"Fitting {name} to {table}", file=sys.stderr)
            with threadpool_limits(1):
                began = _cpu_seconds()
                by_seed = [np.ravel(fit(problem._replace(seed=seed))) for seed in range(repeats)]
                seconds[name] += _cpu_seconds() - began
            errors[name].append([_error(predictions, truth, problem.regression) for predictions in by_seed])
            rows.append(mean_of(table, name, errors[name][-1], "RMSE" if problem.regression else "% wrong"))
    for name, by_table in errors.items():
        rows.append(mean_of("geometric mean of the errors", name, gmean(by_table).tolist()))
    seconds["study=tabular, training alone"] = sum(training)
    return rows + [Measurement("CPU time for all tables", name, spent / repeats) for name, spent in seconds.items()]


def _contenders(training: list[float]) -> dict[str, Callable[[Problem], Array]]:
    contenders: dict[str, Callable[[Problem], Array]]
    contenders = {
        "study=tabular": partial(_ours, training),
        "linear": rival_table_models.linear,
        "boosting": rival_table_models.boosting,
    }
    for name, (module, fit) in OPTIONAL_PEERS.items():
        if find_spec(module):
            contenders[name] = fit
        else:
            print(f"{name} is left out. It comes with the extra mlp-sweep[bench].", file=sys.stderr)
    return contenders


def _ours(training: list[float], problem: Problem) -> Array:
    """Run the whole sweep, without baselines and plots, and predict. Appends each trial's seconds to `training`."""
    data = problem.features.assign(**{LABEL: problem.labels})
    task = "regression" if problem.regression else "classification"
    options = {"label": LABEL, "task": task, "test": 0, "baselines": False, "report": False, "n_jobs": 1}
    seeds = list(range(FOLDS * problem.seed, FOLDS * (problem.seed + 1)))
    with tempfile.TemporaryDirectory() as results:
        sweep = run_sweep({"seed": seeds}, study="tabular", data=data, results=results, **options)
        training.extend(sweep.trials["seconds"])
        return np.asarray(sweep.estimator.predict(problem.test_features))


def _read_tables(folder: Path) -> dict[str, tuple[Problem, Array]]:
    """Each table, with the true labels of its test rows. A references.csv may give each `table` its `task`."""
    references = folder / "references.csv"
    tasks = pd.read_csv(references, index_col="table")["task"] if references.is_file() else {}
    tables = {}
    for path in sorted(folder.glob("*.train.csv*")):
        name, _, suffix = path.name.rpartition(".train.")
        train, test = pd.read_csv(path), pd.read_csv(path.with_name(f"{name}.test.{suffix}"))
        if LABEL not in train or list(train) != list(test):
            raise InputError(f"{path} and its test file need the same columns, with the label in one named {LABEL}.")
        labels, truth = train.pop(LABEL), test.pop(LABEL).to_numpy()
        amounts = pd.api.types.is_numeric_dtype(labels) and labels.nunique() > MOST_NUMBERED_CLASSES
        regression = tasks[name] == "regression" if name in tasks else amounts
        tables[name] = Problem(train, labels, test, regression), truth
    if not tables:
        raise InputError(f"{folder} holds no tables. Give a folder of NAME.train.csv and NAME.test.csv, or .csv.gz.")
    return tables


def _cpu_seconds() -> float:
    """The CPU time of this process and its workers, whether they have ended or not."""
    process = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))


def _error(predictions: Array, truth: Array, regression: bool) -> float:
    if regression:
        return float(np.sqrt(np.mean((predictions - truth) ** 2)))
    # No mistakes count as half of one, since a single 0 would make the geometric mean 0.
    wrong = max(int(np.count_nonzero(predictions != truth)), 0.5)
    return 100 * wrong / len(truth)
