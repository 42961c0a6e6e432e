"""What makes a figure fit for a slide: its title, its format, and what it shows."""

import sys

import pandas as pd
import pytest

from experiments.analysis.factor_levels import as_factor
from experiments.analysis.runs import Runs
from experiments.analysis.variance_shares import variance_shares
from experiments.cli import report
from experiments.core.metric import Metric
from experiments.objectives.mlp.reporter import MlpReporter
from experiments.reporting.plots import style
from experiments.reporting.plots.importance_bars import importance_bars
from experiments.reporting.plots.learning_curves import learning_curves
from experiments.reporting.plots.strip_plot import colour_key
from experiments.reporting.plots.titles import add_title


@pytest.fixture(scope="module")
def runs():
    means = {("relu", "8"): 0.9, ("relu", "[8,8]"): 0.8, ("sigmoid", "8"): 0.85, ("sigmoid", "[8,8]"): 0.1}
    table = pd.DataFrame(
        {"act": act, "hidden": hidden, "seed": seed, "val_acc": mean + (seed - 1) * mean / 1000}
        for (act, hidden), mean in means.items()
        for seed in range(3)
    )
    table = table.assign(act=as_factor(table["act"]), hidden=as_factor(table["hidden"]))
    return Runs(table, ["act", "hidden"], Metric("val_acc", "validation accuracy", percent=True))


def test_the_activation_gives_the_colour_though_depth_matters_more(runs):
    assert colour_key(runs, ["hidden", "act"]) == "act"
    colours = style.palette(as_factor(pd.Series(["own.py:f", "relu", "sigmoid"])))
    assert colours == {"sigmoid": style.COLOURS[0], "own.py:f": style.COLOURS[1], "relu": style.COLOURS[2]}


def test_importance_shows_what_a_key_costs_once_the_other_is_tuned(runs):
    _, tuned = importance_bars(variance_shares(runs), runs).axes
    assert [label.get_text() for label in tuned.get_yticklabels()] == ["hidden", "act"]
    assert [bar.get_width() for bar in tuned.patches] == pytest.approx([10, 5])


def test_the_training_curve_stands_beside_the_validation_curve(runs):
    curves = runs.table.astype({"act": str, "hidden": str}).assign(epoch=1, train_acc=0.99)
    validation, training = learning_curves(runs, curves, "act").axes[0].lines[:2]
    assert [validation.get_ydata()[0], training.get_ydata()[0]] == pytest.approx([0.9, 0.99])
    assert training.get_color() == validation.get_color()


def test_a_figure_without_a_title_takes_its_captions_first_sentence():
    figure, _ = style.figure()
    add_title(figure, "new", "Loss by day. A dot is a run.")
    assert figure.get_suptitle() == "Loss by day"


def test_every_plot_is_also_written_in_the_format_asked_for(sweep, monkeypatch):
    monkeypatch.setattr(MlpReporter, "figures", lambda *_: ())
    plots = sweep(seeds=1, report=True, plot_format="svg").folder / "plots"
    names = {path.stem for path in plots.glob("*.png")}
    assert names == {path.stem for path in plots.glob("*.svg")} == {"curves", "by_seed"}
    assert "Training and validation curves" in (plots / "curves.svg").read_text()
    monkeypatch.setattr(sys, "argv", ["report", str(plots.parent), "--plot-format", "pdf"])
    report.main()
    assert names == {path.stem for path in plots.glob("*.pdf") if path.read_bytes().startswith(b"%PDF")}
