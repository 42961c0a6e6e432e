"""The examples of docs/objectives.md, run from the page's own text."""

import re
import shlex

import pandas as pd

from tests.helpers import ROOT, run

PAGE = (ROOT / "docs/objectives.md").read_text("utf-8")
FUNCTION, PIPELINE = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def test_the_function(tmp_path):
    (tmp_path / "train.py").write_text(FUNCTION)
    _, *words = shlex.split(re.search(r"```sh\n(.*)", PAGE)[1])
    run("sweep", *words, "name=a", "report=false", cwd=tmp_path)
    best = pd.read_csv(tmp_path / "results/a/summary.csv").iloc[0]
    # Plain descent at this rate leaves 0.3² × 0.1 / 1.9 of noise, and 0.9⁶⁰ of the start.
    assert (best["lr"], best["momentum"]) == (0.1, 0)
    assert best["loss_low"] < 0.00474 + 0.0018 < best["loss_high"]


def test_the_pipeline(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(PIPELINE.replace("folds=5", "folds=5, n_jobs=1, report=False"), names := {})
    assert names["sweep"].summary["test_auc_mean"][0] > 0.98
