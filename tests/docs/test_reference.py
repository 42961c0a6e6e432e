import re
from fnmatch import fnmatch
from functools import partial

import numpy as np
import pandas as pd

from docs.reference.generate import TOPICS, pages
from experiments import run_sweep, trial_dir
from experiments.core.run_keys import RUN_KEYS
from experiments.objectives.mlp.parameters import NETWORK_KEYS
from experiments.storage.folder_publishing import PLOTS, RECORD, REPORT
from tests.helpers import ROOT

FILES = (ROOT / "docs/reference/files.md").read_text("utf-8")
SECTIONS = dict(section.split("\n", 1) for section in FILES.split("\n## "))
# These need a Hydra app and a change of library. Their own tests check them.
NOT_WRITTEN_HERE = {("trials.csv", "job_dir"), ("trials.csv", "versions")}


def described(section):
    """The names in the first column of a section's table."""
    first_cells = re.findall(r"^\| (`.*?`) \|", SECTIONS[section], re.MULTILINE)
    return set(re.findall("`(.*?)`", " ".join(first_cells)))


def test_the_generated_pages_are_up_to_date():
    stale = [path.name for path, text in pages().items() if path.read_text("utf-8") != text]
    assert not stale, "Run: python -m docs.reference.generate"


def test_each_key_of_a_topic_exists():
    listed = {name for _, names in TOPICS.values() for name in names.split()}
    assert listed <= {key.name for key in RUN_KEYS.values()}


def test_every_file_and_plot_is_described():
    assert {*REPORT, *RECORD} <= {name.rstrip("/") for name in described("The folder")}
    plots = described("Plots") | {"claims_of_the_articles"}
    assert [pattern for pattern in PLOTS if not any(fnmatch(name, pattern) for name in plots)] == []


def train(lr, optimizer="a", data="x", seed=0):
    if lr > 1:
        raise ValueError("too high")
    print("a line for the log")
    (trial_dir() / "checkpoint").touch()
    noise = np.random.default_rng([seed, round(lr * 1000)]).normal(0, 0.001, 8)
    for luck in noise:
        yield {"val_acc": 0.8 - abs(lr - 0.3) + 0.1 * (optimizer == "a") + luck, "test_acc": 0.5 + luck, "ms": lr}


def general_name(table, column):
    """A column's name as the page writes it, with KEY for a key's name and SCORE for a score's."""
    if column in NETWORK_KEYS and (table, column) != ("problems.csv", "loss"):
        return "KEY"
    return re.sub(r"^((train|val|test)_(acc|loss)|ms)", "SCORE", column)


def test_the_columns_that_sweeps_write_are_those_that_are_described(sweep, tmp_path):
    sweep({"lr": [0.1, 0.2]}, seeds=2, folds=2, monitor=True, baselines=True)
    own = partial(run_sweep, objective=train, metric="val_acc", seeds=2, n_jobs=1, report=False)
    own = partial(own, results=tmp_path / "results")
    own({"lr": [0.1, 0.2, 7]}, metric=["val_acc", "ms"], require={"ms": {"max": 5}})
    own({"lr": "interval(0.0,1.0)"}, search="bayes", compute=25)
    problems = {"lr": [0.1, 0.2], "data": ["x", "y"]}
    own(problems, across="data")
    own(problems, across="data", ablate=True)
    own(problems | {"optimizer": ["a", "b"]}, across="data", compare="optimizer")

    tables = tmp_path.glob("results/*/*.csv")
    written = {(path.name, general_name(path.name, column)) for path in tables for column in pd.read_csv(path, nrows=0)}
    on_the_page = {(table, column) for table in SECTIONS if table.endswith(".csv") for column in described(table)}
    assert written | NOT_WRITTEN_HERE == on_the_page
