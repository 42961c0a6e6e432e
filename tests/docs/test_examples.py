"""The programs in examples/, at a small size."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest

from experiments.executors.local.worker_handle import THREAD_VARIABLES
from tests.helpers import ROOT

EXAMPLES = ROOT / "examples"


@pytest.fixture
def python(in_store, monkeypatch):
    """Runs the command in examples/README.md that has these words, in this process, and gives its variables."""

    def run(words, *more):
        line = re.search(rf"^python examples/({words}.*)", (EXAMPLES / "README.md").read_text("utf-8"), re.MULTILINE)[1]
        script, *arguments = shlex.split(line)
        monkeypatch.syspath_prepend((EXAMPLES / script).parent)
        monkeypatch.setattr(sys, "argv", [script, *arguments, *more])
        return runpy.run_path(str(EXAMPLES / script), run_name="__main__")

    return run


def test_the_table(python, shrink):
    shrink(folds=2, seeds=2)
    names = python("table.py")
    assert type(names["sweep"].best_params["model"]).__name__ == "LogisticRegression"
    assert names["sweep"].estimator.predict(names["new_rows"]).tolist() == names["table"]["target"].tail(3).tolist()


def test_the_benchmark(python, shrink):
    shrink(seeds=2)
    folder = python("benchmark.py")["sweep"].folder
    methods = pd.read_csv(folder / "methods.csv").set_index(["problem", "method"])["mean"]
    assert len(methods) == 3 * 4  # three data sets, and all together
    assert methods["all", "linear"] > methods["all", "tree"]
    assert (folder / "methods.tex").exists()


def test_the_hydra_app(python):
    python("hydra_app", "hydra.sweeper.seeds=2", "hydra.sweeper.report=false", "hydra.sweeper.name=app")
    # The lowest rate has not arrived after 200 steps, and the highest jumps about.
    assert pd.read_csv("results/app/summary.csv")["optim.lr"][0] == 0.02


@pytest.mark.parametrize("form", ["function", "script"])
def test_the_pytorch_winner_is_loaded_from_its_checkpoint(python, shrink, form, capsys, monkeypatch):
    pytest.importorskip("torch")
    for variable in THREAD_VARIABLES:  # the tests already run on every core
        monkeypatch.setenv(variable, "1")
    shrink(compute=3, seeds=1, max_time=None)
    assert Path(python(f"pytorch/search.py {form}")["sweep"].best_dir, "checkpoint.pt").exists()
    recorded, loaded = re.search(r"had val_loss (\S+)\. Its checkpoint gives (\S+)\.", capsys.readouterr().out).groups()
    assert float(loaded) == pytest.approx(float(recorded), abs=1e-5)
