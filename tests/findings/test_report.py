import shlex

import numpy as np
import pandas as pd
import pytest

from experiments.findings.import_notes import read_runs
from experiments.findings.imported_report import table_report
from experiments.hydra.composition import new_loader
from experiments.hydra.overrides import quote_text_values
from experiments.hydra.planning import plan_sweep
from experiments.reporting.plots.report_figures import draw_all
from mlpcore.errors import InputError


def commands(sweep):
    """The plan of each suggested command."""
    lines = [finding.partition("python -m experiments.sweep -m ")[2] for finding in sweep.findings]
    return [
        plan_sweep(new_loader(), list(map(quote_text_values, shlex.split(line))), "").plan for line in lines if line
    ]


def test_relu_on_the_outputs_is_named_and_offered_a_fair_comparison(sweep):
    result = sweep({"act": ["sigmoid", "tanh", "relu"]}, data="mnist")
    assert any("relu had dead units in the output layer" in finding for finding in result.findings)
    (fair,) = [plan for plan in commands(result) if set(plan.space.values) == {"act", "lr"}]
    assert {(one["loss"], one["init"]) for one in fair.configurations} == {("cross_entropy", "he")}
    assert len(fair.configurations) == 15


def test_a_suggested_command_keeps_the_data_the_recipe_and_the_other_keys(sweep, table):
    odd = table.rename(table.with_name("my café, #1.csv"))
    result = sweep({"lr": [1e-4, 1e-2]}, data=odd, recipe="modern", hidden=[8, 4], label="LABEL")
    further = next(plan for plan in commands(result) if set(plan.space.values) == {"lr"})
    assert max(further.space.values["lr"]) > 1e-2
    assert further.options.label == "LABEL"
    assert {(one["data"], one["optimizer"], one["hidden"]) for one in further.configurations} == {
        (str(odd), "adam", (8, 4))
    }


def test_diverged_trials_count_at_chance_and_keep_empty_scores(sweep):
    result = sweep({"lr": [0.01, 1e6]}, act="identity")
    assert result.trials.query("lr > 1")[["val_acc", "test_acc"]].isna().all(axis=None)
    assert result.summary.iloc[1][["n", "n_diverged", "val_acc_mean"]].tolist() == [3, 3, 0.5]


def test_what_limits_a_sweep_is_said(sweep):
    assert "ran once" in sweep({"lr": [0.1, 0.2]}, seeds=1).findings[0]
    assert "no winner" in sweep({"lr": [1e6, 1e8], "patience": [None, 2]}, act="identity").findings[0]
    assert "ranking is on the test set" in sweep({"lr": [0.1, 0.2]}, val=0).findings[-1]
    assert any("commonest class" in finding for finding in sweep(lr=1e-9).findings)
    assert not any("commonest class" in finding for finding in sweep(epochs=30).findings)


def analysed(tmp_path, table, *arguments, **options):
    table.to_csv(tmp_path / "runs.csv", index=False)
    runs, notes = read_runs(tmp_path / "runs.csv", *arguments, **options)
    return table_report(runs, "", notes)


def test_an_export_of_a_random_search_is_read_in_ranges(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"params_lr": 10 ** rng.uniform(-4, 0, 80), "params_act": rng.choice(["a", "b"], 80)})
    table["value"] = np.log10(table["params_lr"]) + rng.normal(0, 0.2, 80)
    table["params_leak"] = np.where(table["params_act"] == "a", rng.random(80), np.nan)
    report = analysed(tmp_path, table, ["params_lr", "params_act", "params_leak"], "value", minimize=True)
    assert report.importance.shares.set_index("term")["share"]["params_lr"] > 0.85
    assert len(draw_all(report)) == 6
    assert set(report.comparisons.query("factor == 'params_lr'")["verdict"]) == {"better"}
    assert set(report.comparisons.query("factor == 'params_act'")["verdict"]) == {"unclear"}


def test_a_foreign_setting_that_mostly_diverged_does_not_win(tmp_path):
    table = pd.DataFrame({"lr": [1] * 4 + [2] * 4, "score": [9, "NaN", "NaN", "NaN", 1, 1.1, 1.2, 1.3]})
    text = " ".join(map(str, analysed(tmp_path, table, ["lr"], "score").findings))
    assert text.startswith("Best: lr=2,")
    assert "Of the 4 trials of lr=1, 3 diverged" in text


def test_spellings_gaps_and_pairing_in_a_foreign_table(tmp_path):
    table = pd.DataFrame({"LR": ["0.1", "1e-1", "0.10", "1", "1.0", "1", "1"], "fold": [1, 2, 3, 1, 2, 3, 4]})
    table["loss"] = [10, 20, 30, 11, 21.1, 30.9, None]
    paired = analysed(tmp_path, table, ["lr"], "loss", replicate="fold", minimize=True)
    assert paired.comparisons.iloc[0][["a", "b", "diff", "verdict"]].tolist() == [
        "0.1",
        "1",
        pytest.approx(-1),
        "better",
    ]
    assert "no loss (1)" in paired.findings[1].text
    assert analysed(tmp_path, table, ["lr"], "loss").comparisons["verdict"][0] == "unclear"
    with pytest.raises(InputError, match="Did you mean loss"):
        analysed(tmp_path, table, ["lr"], "los")
