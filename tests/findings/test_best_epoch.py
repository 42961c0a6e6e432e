"""`pick`: the warning under pick=last, and the same scores from a sweep and from a report."""

import math
import sys
from functools import partial

import pandas as pd
import pytest

from experiments import run_sweep
from experiments.cli import report
from experiments.sweeping.build_report import report_on_folder
from mlpcore.errors import InputError
from tests.helpers import needs_unix

LOSSES = {"overfits": [0.5, 0.1, 0.9], "steady": [0.8, 0.6, 0.4], "diverges": [0.3, 0.2, math.nan]}


def train(run, seed):
    for epoch, loss in enumerate(LOSSES[run], 1):
        yield {"loss": loss + seed / 100} | ({"size": 10 * epoch} if epoch == 1 or run == "steady" else {})


@pytest.fixture
def swept(tmp_path):
    return partial(run_sweep, results=tmp_path, n_jobs=1, report=False, seeds=2)


def test_pick_retrains_nothing_and_a_report_gives_the_same(swept, monkeypatch):
    last = swept({"run": list(LOSSES)}, objective=train)
    assert last.best_params == {"run": "steady"}
    assert "run=overfits would win. It reaches loss 0.105, but ends at 0.905" in last.findings[1]
    assert "pick='best'" in last.findings[1]

    best = swept({"run": list(LOSSES)}, objective=train, pick="best")
    assert best._finished.n_trained == 0
    assert best.summary["loss_mean"].tolist() == pytest.approx([0.105, 0.205, 0.405])
    assert best.summary["size_mean"].tolist() == [10, 10, 30]

    monkeypatch.setattr(sys, "argv", ["report", str(last.folder), "--pick", "best"])
    monkeypatch.setattr("experiments.sweeping.render_report.figure_files", lambda *_: {})
    report.main()
    pd.testing.assert_frame_equal(pd.read_csv(last.folder / "report/summary.csv"), best.summary, check_dtype=False)
    assert list(map(str, report_on_folder(last.folder, None, {"pick": "best"}).findings)) == best.findings
    with pytest.raises(InputError, match="Run it again with pick=last"):
        report_on_folder(best.folder, None, {"pick": "last"})


def test_there_is_no_warning_if_the_winner_stays(swept):
    assert "epoch" not in " ".join(swept({"run": ["overfits"]}, objective=train).findings)


@needs_unix
def test_a_command_is_not_run_again_for_another_pick(swept):
    command = ["sh", "-c", "echo loss=0.5; echo loss=$1; echo loss=$2", "-", "{low}", "{end}"]
    grid = {"low": [0.1, 0.4], "end": [0.9, 0.4]}
    run = partial(swept, grid, command=command, metric="loss", zip=["low", "end"], seeds=1)
    assert run().best_params["low"] == 0.4
    best = run(pick="best")
    assert (best.best_params["low"], best._finished.n_trained) == (0.1, 0)


@pytest.mark.parametrize("objective", [None, "sklearn.dummy:DummyClassifier"])
def test_the_network_and_estimators_refuse_pick(sweep, objective):
    with pytest.raises(InputError, match="pick does not apply"):
        sweep({}, pick="best", **({"objective": objective} if objective else {}))
