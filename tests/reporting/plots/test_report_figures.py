import pandas as pd
import pytest
from matplotlib.colors import to_hex

from experiments.analysis.factor_levels import as_factor
from experiments.analysis.kept_epochs import kept_epoch_rule, kept_points
from experiments.analysis.runs import Runs
from experiments.core.metric import Metric
from experiments.findings.imported_report import table_report
from experiments.reporting.axis_limits import axis_limit
from experiments.reporting.html.page_tables import configuration_tables
from experiments.reporting.plots import font_fallback, learning_curves, report_figures, style
from experiments.reporting.plots.forest_plot import forest_data, forest_figure
from experiments.reporting.plots.heat_map import heat_map
from experiments.sweeping.build_report import report_on_folder

LOSS = Metric("loss", "loss", minimize=True, margin=0.05)


def runs_of(means):
    """Three seeds for each value of lr."""
    table = pd.DataFrame(
        {"lr": str(lr), "seed": seed, "loss": mean + 0.001 * (seed - 1) * at}
        for at, (lr, mean) in enumerate(means.items())
        for seed in range(3)
    )
    return Runs(table.assign(lr=as_factor(table["lr"])), ["lr"], LOSS)


def test_curves_of_twelve_rates_are_the_best_eight_in_eight_colours():
    runs = runs_of({lr: 1 + abs(lr - 6.2) for lr in range(1, 13)})
    points = runs.table.astype({"lr": str}).assign(epoch=1)
    lines = learning_curves.learning_curves(runs, points, "lr").axes[0].lines
    assert [line.get_label() for line in lines] == [f" lr={lr}" for lr in (6, 7, 5, 8, 4, 9, 3, 10)]
    assert {to_hex(line.get_color()) for line in lines} == set(style.COLOURS)


def test_a_verdict_is_drawn_with_its_leading_side_first():
    drawn = forest_data(table_report(runs_of({1: 3.0, 2: 1.0, 3: 1.01}), "", []))
    assert [(pair.first, pair.second, pair.verdict) for pair in drawn.pairs] == [
        ("2", "3", "equivalent"),
        ("2", "1", "better"),
        ("3", "1", "better"),
    ]
    assert [pair.diff for pair in drawn.pairs] == pytest.approx([0.01, 2, 1.99])
    assert all(drawn.whole.start < pair.low < pair.diff < pair.high < drawn.whole.end for pair in drawn.pairs)


def test_a_loss_that_blew_up_does_not_set_the_scale():
    runs = runs_of({1: 0.3, 2: 0.5, 3: 2.3, 4: 4e5, 5: 3e10})
    assert axis_limit(runs) == 2.8
    assert learning_curves.chosen_for_curves(runs, "lr") == [0, 1, 2]
    assert forest_data(table_report(runs, "", [])).whole.end < 3
    assert axis_limit(runs_of({1: 0.3, 2: 0.5, 3: 2.3, 4: 20})) is None


def test_the_verdicts_and_the_heat_map_mark_filled_in_scores():
    table = pd.concat(runs_of({1: 3.0, 2: 1.0, 3: 2.0}).table.assign(act=act) for act in "ab").reset_index(drop=True)
    table["loss"] += table["act"] == "b"
    table["status"] = ["diverged"] + ["ok"] * 17  # of lr=1 act=a
    runs = Runs(table.assign(act=as_factor(table["act"])), ["lr", "act"], LOSS)
    forest = forest_data(table_report(runs, "", []))
    assert [(pair.first, pair.second) for pair in forest.pairs if pair.filled_in] == [("2", "1"), ("3", "1")]
    assert sum(text.get_text().endswith("†") for text in forest_figure(forest)[1].axes[0].texts) == 2
    cells = [text.get_text() for text in heat_map(runs, "lr", "act").axes[0].texts]
    assert cells == ["3†", "1", "2", "4", "2", "3"]


def test_the_epoch_that_a_network_kept_is_marked(sweep):
    done = sweep({"keep_best": [True, False]}, lr=3, epochs=6, seeds=2, report=False)
    report = report_on_folder(done.folder, None)
    curves = report.sweep.curves
    lowest = curves.loc[curves.query("keep_best == 'true'").groupby("seed")["val_loss"].idxmin()]
    assert (lowest["examples"] < curves["examples"].max()).any()
    kept = kept_points(report.sweep)
    assert list(kept.index) == list(lowest.index)
    assert kept_epoch_rule(report.sweep).startswith("the lowest validation loss, if keep_best")
    lines = learning_curves.learning_curves(report.runs, curves, None, kept).axes[0].lines
    (rings,) = (line for line in lines if line.get_markerfacecolor() == "none")
    assert list(rings.get_ydata()) == pytest.approx(list(done.trials.query("keep_best")["val_acc"]))


def test_missing_letters_are_borrowed_or_named(monkeypatch, capsys):
    def drawings(text):
        sheet, (axes,) = style.figure(2, 1)
        axes.set_xticks([0.5], [text])
        yield "classes", "Classes", "Some classes.", sheet

    monkeypatch.setattr(report_figures, "_general_figures", lambda report: [])
    shipped = [font for font in font_fallback._installed() if font[0] in (font_fallback.FAMILY, "STIXGeneral")]
    monkeypatch.setattr(font_fallback, "_installed", lambda: shipped)
    first, second = (report_figures.draw_all(None, drawings(letter))[0] for letter in "𝒜𝒞")  # noqa: RUF001
    assert first.png != second.png
    assert first.caption == "Some classes."
    assert not capsys.readouterr().err
    (boxed,) = report_figures.draw_all(None, drawings("猫"))
    assert "No installed font has 猫" in boxed.caption
    assert "plots/classes.png" in capsys.readouterr().err


def test_each_row_of_a_search_has_its_own_diagnosis_and_curves(sweep):
    space = {"lr": "tag(log,interval(0.00001,1))"}
    report = report_on_folder(sweep(space, search="random", budget=8, epochs=3, seeds=2).folder, None)
    listed = configuration_tables(report)
    assert list(listed.scores["stage"] == "confirm") == [True] * 5 + [False] * 8
    assert listed.scores["diagnosis"].nunique() > 1
    for row, runs in listed.runs.groupby("row"):
        assert listed.scores["diagnosis"][row] in {*runs["diagnosis"], "collapses"}
        last_points = listed.curves.loc[row].groupby("seed")["val_acc"].last()
        assert list(last_points[runs["seed"]]) == pytest.approx(list(runs["score_0"]))
