"""Methods across problems, a shared setting and ablations, on functions whose truth is known."""

import math
import sys
from dataclasses import replace
from functools import partial
from random import Random

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from experiments import run_sweep
from experiments.cli import report as report_command
from experiments.reporting.html.report_page import report_page
from experiments.reporting.plots.report_figures import draw_all
from experiments.storage.folder_reader import read_sweep
from experiments.sweeping import render_report
from experiments.sweeping.build_report import report_on_sweep
from mlpcore.errors import InputError

LEVELS = {"easy": 0.9, "hard": 0.5, "mid": 0.7}
GRID = {"method": ["ours", "base", "old"], "dataset": list(LEVELS), "lr": [1, 2]}


def train(seed, method="ours", dataset="mid", lr=1):
    """`old` wins only on the easiest problem. lr=2 is best on the hardest, but always looks better on the test rows."""
    luck = Random(f"{method} {dataset} {lr} {seed}")
    level = (
        LEVELS[dataset] + {"ours": 0.04, "twin": 0.04, "base": 0, "old": 0.08 if dataset == "easy" else -0.1}[method]
    )
    level -= 0.03 * (lr != (2 if dataset == "hard" else 1))
    return {"val_acc": level + luck.gauss(0, 0.003), "test_acc": level + 0.05 * lr + luck.gauss(0, 0.003)}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return partial(
        run_sweep, objective=train, results=tmp_path_factory.mktemp("results"), n_jobs=1, report=False, seeds=4
    )


@pytest.fixture(scope="module")
def compared(run):
    return run(GRID, across="dataset", compare="method")


@pytest.fixture
def report(tmp_path, monkeypatch, capsys):
    """Runs `mlp-sweep report` on a table, without the plots, and gives what it printed on one line."""

    def report(table, flags):
        table.to_csv(tmp_path / "runs.csv", index=False)
        monkeypatch.setattr(render_report, "figure_files", lambda *_: {})
        monkeypatch.setattr(sys, "argv", ["report", str(tmp_path / "runs.csv"), *flags.split()])
        report_command.main()
        return " ".join(capsys.readouterr().out.split())

    return report


def test_methods_are_tuned_on_one_score_and_reported_on_the_other(compared):
    table = pd.read_csv(compared.folder / "methods.csv").set_index(["method", "problem"])
    chosen = compared.trials.query("(lr == 2) == (dataset == 'hard')")
    for cell, runs in chosen.groupby(["method", "dataset"]):
        interval = stats.ttest_1samp(runs["test_acc"], 0).confidence_interval()
        expected = [runs["test_acc"].mean(), *interval, 4, runs["lr"].iloc[0]]
        assert table.loc[cell, ["mean", "low", "high", "runs", "lr"]].tolist() == pytest.approx(expected)
    scaled = chosen.groupby("dataset")["test_acc"].transform(lambda scores: (scores - scores.min()) / np.ptp(scores))
    for method, scores in scaled.groupby(chosen["method"]):
        assert table.loc[(method, "all"), ["mean", "iqm"]].tolist() == pytest.approx(
            [scores.mean(), stats.trim_mean(scores, 0.25)]
        )
    assert table.xs("all", level=1)["mean_rank"].tolist() == pytest.approx([4 / 3, 7 / 3, 7 / 3])
    assert set(table.index[table["could_be_best"]]) == {
        ("old", "easy"),
        *(("ours", on) for on in ("hard", "mid", "all")),
    }
    assert compared.findings[0].startswith("Best on these 3 problems: method=ours")


def test_no_output_ranks_a_problem(compared):
    assert set(compared.comparisons["factor"]) == {"method"}
    assert "dataset" not in " ".join(compared.importance["term"])
    assert compared.summary["dataset"].unique().tolist() == list(LEVELS)
    assert compared.summary.groupby("dataset")["could_be_best"].any().all()
    assert not any("dataset=" in finding for finding in compared.findings)
    sweep = read_sweep(compared.folder)
    report = report_on_sweep(sweep, sweep.runs)
    pictures = draw_all(report)
    assert [picture.name for picture in pictures] == ["methods", "profiles"]
    assert 'id="explore"' not in report_page(report, pictures)


def test_a_search_is_reported_on_its_finalists_though_their_values_differ(compared):
    sweep = read_sweep(compared.folder)
    trials = sweep.recorded.assign(lr=(sweep.recorded.index // 4 + 1).astype(str), step=1)
    trials = trials[trials["lr"] != "2"]  # so one search has a single finalist
    explored = trials.query("seed == 0").assign(stage="explore", lr="99", val_acc=1.0, test_acc=0.0)
    confirmed = trials.query("method != 'old'").assign(stage="confirm")
    search = replace(sweep, recorded=pd.concat([explored, confirmed], ignore_index=True))
    report = report_on_sweep(search, search.runs)
    assert report.paper.table["lr"].dropna().tolist() == ["1", "7", "4", "10", "5", "11"]
    assert any("old is left out" in finding.text for finding in report.findings)


def test_without_across_the_easiest_problem_is_warned_of(run):
    (warning,) = [finding for finding in run(GRID | {"lr": [1]}, seeds=2).findings if "easiest" in finding]
    assert "across='dataset', compare='method'" in warning


def test_across_alone_finds_one_setting_and_what_it_loses(run):
    sweep = run({"dataset": list(LEVELS), "lr": [2, 1]}, across="dataset", test_metric="val_acc")
    assert sweep.findings[0].startswith("Best over these 3 problems: lr=1.")
    table = pd.read_csv(sweep.folder / "problems.csv")
    assert table["loss"].tolist() == pytest.approx([0, 0.03, 0], abs=0.006)
    assert table["lr"].tolist() == [1, 2, 1]
    assert sweep.summary[["lr", "could_be_best"]].to_numpy().tolist() == [[1, True]] * 3 + [[2, False]] * 3


def test_seeds_go_only_where_a_verdict_between_methods_is_open(run):
    grid = {"method": ["ours", "twin", "old"], "lr": [1, 2]}
    sweep = run(grid, compare="method", seeds="auto", margin=0, max_trials=32)
    seeds = sweep.trials.groupby(["method", "lr"]).size()
    assert seeds[seeds > 3].to_dict() == {("ours", 1): 10, ("twin", 1): 10}
    assert pd.read_csv(sweep.folder / "methods.csv")["could_be_best"].tolist() == [True, True, False]


def test_a_table_gets_the_methods_of_its_sweep(compared, report, tmp_path):
    flags = "--across DATASET --compare method --factors lr --metric val_acc --test-metric test_acc"
    report(compared.trials, flags)
    ours, theirs = (pd.read_csv(folder / "methods.csv") for folder in (compared.folder, tmp_path / "runs_report"))
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-5)


def test_single_losses_on_many_problems_get_a_verdict_on_problems_like_them(report, tmp_path):
    sizes = 10.0 ** np.arange(8)
    table = pd.DataFrame({"env": np.tile([*"abcdefg", "all"], 2), "algo": np.repeat(["x", "y"], 8), "mean": 1})
    table["loss"] = [*(2 * sizes), *sizes]
    said = report(table, "--across env --compare algo --factors mean --metric loss")
    assert "too few runs to tell" in said
    assert "It clearly beats x (ahead on 8 of 8)" in said
    assert pd.read_csv(tmp_path / "runs_report/comparisons.csv")["wilcoxon_p"][0] == 2 / 2**8
    overall = pd.read_csv(tmp_path / "runs_report/methods.csv").query("problem == 'run.all'")
    assert overall["run.mean"].tolist() == [1, 0]


def test_a_lost_run_counts_only_within_its_problem(report, tmp_path):
    table = pd.DataFrame({"env": [*"aaaabbbbcc"], "algo": [*"xxyyxxyyxx"], "seed": [0, 1] * 5})
    table["reward"] = [1, 2, 3, 4, 100, "NaN", 300, 400, 7, 8]
    assert "overall scores leave out c," in report(table, "--across env --compare algo --metric reward")
    means = pd.read_csv(tmp_path / "runs_report/methods.csv").set_index(["method", "problem"])["mean"]
    assert (means["x", "b"], means["x", "all"]) == pytest.approx((100, 1 / 12))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--across datset", "Did you mean dataset"),
        ("--across method --compare method", "both name method"),
        ("--compare method --test-metric lr", "is a factor"),
        ("--compare method --ablate", "Leave one of them out"),
    ],
)
def test_flags_that_do_not_fit_are_refused(compared, report, flags, message):
    with pytest.raises(InputError, match=message):
        report(compared.trials, f"--factors method,dataset,lr --metric val_acc {flags}")


def test_a_test_metric_alone_scores_the_winner(run):
    sweep = run({"lr": [1, 2]}, test_metric="test_acc")
    assert f"The winner has test_acc {sweep.summary['test_acc_mean'][0]:.3f} " in sweep.findings[1]
    with pytest.raises(InputError, match="Did you mean test_acc"):
        run({"lr": [1, 2]}, test_metric="test_ac")


def ablated(seed, aug, dropout, depth):
    if depth == 9:
        raise MemoryError
    noise = Random(f"{aug} {dropout} {depth} {seed}").gauss(0, 0.01)
    return {"loss": math.nan if depth == 8 else 1 + 0.3 * (not aug) - 0.2 * (dropout == 0.3) + noise}


def test_an_ablation_gives_each_change_against_the_baseline(run, report, tmp_path):
    sweep = run({"aug": [True, False], "dropout": [0.2, 0, 0.3], "depth": [4, 8, 9]}, objective=ablated, ablate=True)
    table = pd.read_csv(sweep.folder / "ablations.csv").set_index("change")
    assert table.index.tolist() == ["baseline", "aug=false", "dropout=0", "dropout=0.3", "depth=8", "depth=9"]
    assert table["verdict"].fillna("").tolist() == ["", "worse", "unclear", "better", "worse", ""]
    losses = sweep.trials["loss"].to_numpy().reshape(6, 4)
    interval = stats.ttest_rel(losses[1], losses[0]).confidence_interval(1 - 0.05 / 4)
    assert table.loc["aug=false", ["effect_low", "effect_high"]].tolist() == pytest.approx(interval)
    assert sweep.findings[0].startswith("The baseline is aug=true dropout=0.2 depth=4.")
    (advice,) = [finding for finding in sweep.findings if "seeds='auto'" in finding]
    assert "'dropout': [0.2, 0, 0.3]" in advice
    assert "ablate=True" in advice
    saved = read_sweep(sweep.folder)
    assert [picture.name for picture in draw_all(report_on_sweep(saved, saved.runs))] == ["ablations"]

    report(sweep.trials.dropna(subset="loss")[::-1], "--factors aug,dropout,depth --metric loss --ablate")
    imported = pd.read_csv(tmp_path / "runs_report/ablations.csv").set_index("change")["effect"]
    assert imported["dropout=0.3"] == pytest.approx(table["effect"]["dropout=0.3"])
