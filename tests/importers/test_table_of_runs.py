"""Tables of runs from other tools."""

import numpy as np
import pandas as pd
import pytest

from experiments.analysis.factor_levels import numeric_values
from experiments.findings.import_notes import read_runs
from experiments.findings.imported_report import table_report
from experiments.reporting.plots.report_figures import draw_all
from mlpcore.errors import InputError
from tests.helpers import ROOT

EXPORTS = ROOT / "tests" / "fixtures" / "exports"
GRID = pd.DataFrame({"lr": np.repeat([0.01, 0.1], 3), "seed": [0, 1, 2] * 2, "loss": [0.5, 0.6, 0.7, 0.2, 0.3, 0.4]})


def roles(runs):
    return runs.factors, runs.metric.name, runs.metric.minimize, runs.replicate, len(runs.table)


def means(runs):
    return runs.table.groupby(runs.factors, observed=True)[runs.metric.name].mean().round(6).to_dict()


@pytest.mark.parametrize(
    ("file", "expected", "words"),
    [
        (
            "optuna.csv",
            (["params_lr", "params_momentum", "params_optimizer"], "value", True, None, 22),
            ["Optuna", "lower is better", "Left out 3 of 25", "1 pruned", "1 failed", "luckiest runs"],
        ),
        ("grid_search.csv", (["param_C", "param_kernel", "param_gamma"], "mean_test_score", False, "fold", 30), []),
        ("mlflow.csv", (["params.lr"], "metrics.val_acc", False, "params.seed", 7), ["metrics.val_loss", "parent"]),
        ("ray.csv", (["config/lr"], "loss", True, "config/seed", 6), ["Ray Tune", "2 pruned"]),
    ],
)
def test_an_export_needs_no_flags(runs_of, file, expected, words):
    runs, notes = runs_of(file)
    assert roles(runs) == expected
    assert [word for word in words if word not in notes] == []


def test_the_folds_of_a_search_give_back_its_means(runs_of):
    runs, _ = runs_of("grid_search.csv", ["param_C", "param_kernel", "param_gamma"], "mean_test_score")
    assert runs.paired
    assert runs.folds == 5
    written = pd.read_csv(EXPORTS / "grid_search.csv")["mean_test_score"]
    assert sorted(runs.means) == pytest.approx(sorted(written), 1e-5)


def test_only_the_last_round_of_halving_counts_and_none_is_a_value(runs_of):
    runs, notes = runs_of("halving_search.csv", ["param_criterion", "param_max_depth"])
    assert set(runs.table["param_max_depth"]) == {"None"}
    assert len(runs.table) == 6
    assert "6 pruned" in notes


def test_the_download_from_mlflows_page(runs_of):
    own = {"Start Time": "2024-01-01 10:00:00", "Run ID": list("abcdef"), "Name": "run", "Status": "FINISHED"}
    table = pd.DataFrame(own | {"loss_weight": [1, 2] * 3}).join(GRID.drop(columns="loss"))
    runs, _ = runs_of(table.assign(reward=[f"'-{loss}" for loss in GRID["loss"]], owner=list("xyyxyy")))
    assert roles(runs) == (["loss_weight", "lr"], "reward", False, "seed", 6)
    assert runs.table["reward"].tolist() == (-GRID["loss"]).tolist()


def test_the_download_from_wandbs_page(runs_of):
    table = pd.DataFrame({"Name": list("abcdef"), "State": "finished", "Notes": "-", "Runtime": range(60, 66)})
    table = table.assign(lr=GRID["lr"], out=[f"runs/{n}" for n in range(6)], precision=16, seed=GRID["seed"])
    table = table.assign(**{"epoch": [9, 8, 9, 9, 7, 9], "train/loss": GRID["loss"] / 2, "val/loss": GRID["loss"]})
    table.loc[5, "State"] = "crashed"
    runs, notes = runs_of(table)
    assert roles(runs) == (["lr"], "val/loss", True, "seed", 5)
    assert "1 failed" in notes


def test_the_dictionaries_of_wandbs_api(runs_of):
    rows = [
        {"summary": {"_step": 9, "val_loss": loss, "grad": np.nan}, "config": {"opt": {"lr": lr}, "seed": int(seed)}}
        for lr, seed, loss in GRID.to_numpy().tolist()
    ]
    runs, notes = runs_of(pd.DataFrame(rows).assign(name="run"))
    assert roles(runs) == (["config.opt.lr"], "summary.val_loss", True, "config.seed", 6)
    assert "no State" in notes
    assert means(runs) == {"0.01": 0.6, "0.1": 0.3}


@pytest.mark.parametrize("state", ["PRUNED", "TrialState.FAIL", "Killed", "running"])
def test_an_unfinished_run_never_counts(runs_of, state):
    table = pd.concat([GRID.assign(state="COMPLETE"), GRID[:1].assign(seed=3, loss=9, state=state)])
    runs, notes = runs_of(table, ["lr"], "loss")
    assert means(runs) == {"0.01": 0.6, "0.1": 0.3}
    assert "Left out 1 of 7 runs" in notes


@pytest.mark.parametrize("step", ["epoch", "_step", "training_iteration"])
def test_a_log_of_epochs_counts_each_run_once(runs_of, step):
    log = pd.concat([GRID.assign(**{step: at}, loss=GRID["loss"] + 2 - at) for at in range(3)])
    runs, notes = runs_of(log, ["lr"], "loss")
    assert means(runs) == {"0.01": 0.6, "0.1": 0.3}
    assert "Left out 12 rows" in notes
    assert len(runs_of(log, ["lr", step], "loss")[0].table) == 18


def test_runs_of_different_lengths_are_all_runs(runs_of):
    assert len(runs_of(GRID.drop(columns="seed").assign(epoch=[7, 9, 4, 12, 5, 8]), ["lr"], "loss")[0].table) == 6
    lengths = [2, 2, 2, 8, 8, 8]
    ray = pd.DataFrame({"loss": GRID["loss"], "training_iteration": lengths, "config/epochs": lengths})
    assert len(runs_of(ray)[0].table) == 6


@pytest.mark.parametrize("name", ["params.seed", "config/random_seed", "param_model__random_state", "trainSeed"])
def test_a_seed_under_a_prefix_pairs_the_runs(runs_of, name):
    runs, _ = runs_of(GRID.rename(columns={"seed": name}), ["lr"], "loss")
    assert runs.paired
    assert runs.replicate == name


def test_a_totals_row_is_no_run_and_a_pooling_called_sum_is_one(runs_of):
    total = pd.DataFrame({"run": ["Total"], "lr": 0.33, "seed": 6, "loss": 2.7})
    runs, notes = runs_of(pd.concat([GRID.assign(run=list("abcdef")), total]), ["lr"], "loss")
    assert means(runs) == {"0.01": 0.6, "0.1": 0.3}
    assert "Skipped totals" in notes
    pooling = ["first", "last", "attention", "gem", "lse", "sum"]
    assert len(runs_of(pd.DataFrame({"pool": pooling, "loss": GRID["loss"]}), ["pool"], "loss")[0].table) == 6


def test_a_direction_is_read_from_pruning_or_else_called_a_guess(runs_of):
    table = pd.DataFrame({"value": [*range(20, 30), *range(10)], "params_x": [1, 2] * 10})
    table["state"] = ["COMPLETE"] * 10 + ["PRUNED"] * 10
    for sign in (1, -1):
        runs, notes = runs_of(table.assign(value=sign * table["value"]))
        assert runs.sign == sign
        assert "guess" not in notes
    assert "only a guess. If it is not, add --maximize" in runs_of(table[:10])[1]
    assert runs_of(table[:10], minimize=False)[0].sign == 1


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (GRID, "--factors lr --metric loss --minimize"),
        (pd.DataFrame({"values_0": [1, 2], "values_1": [3, 4], "params_x": [5, 6]}), "are values_0, values_1"),
        (pd.DataFrame({"value": [1, 2], "params_x": [5, 6], "state": "PRUNED"}), "no finished run.*2 pruned"),
    ],
    ids=["plain", "two objectives", "all pruned"],
)
def test_what_is_ambiguous_is_asked_with_the_candidates(runs_of, table, words):
    with pytest.raises(InputError, match=words):
        runs_of(table)


def verdicts(report):
    return {(row.factor, row.a, row.b): row.verdict for row in report.comparisons.itertuples()}


def test_a_parameter_counts_only_where_it_applies(runs_of):
    report = table_report(runs_of("conditional.csv", ["model", "depth", "C"], "value")[0], "", [])
    found, shares = verdicts(report), report.importance.shares.set_index("term")["share"]
    assert found["model", "forest", "bayes"] == found["model", "forest", "svm"] == "better"
    assert not {"null", "–"} & {value for key in found for value in key}
    assert shares["model"] > 0.95
    assert shares["depth"] + shares["C"] < 0.05
    assert shares.sum() == pytest.approx(1)
    assert "model=bayes" in report.runs.names
    assert set(report.summary.query("could_be_best")["model"]) == {"forest"}
    assert {"by_model", "by_depth", "by_C"} <= {picture.name for picture in draw_all(report)}
    assert any(note.text.startswith("Where model=forest") and note.topic == "Verdict" for note in report.findings)


def test_in_a_grid_a_value_is_taken_at_the_best_of_its_own_parameters(runs_of):
    report = table_report(runs_of("grid_search.csv")[0], "", [])
    assert set(verdicts(report)) == {
        ("param_C", "0.1", "1"),
        ("param_kernel", "linear", "rbf"),
        ("param_gamma", "0.0001", "0.1"),
    }
    assert report.comparisons.set_index("factor")["b_at"]["param_kernel"].endswith("param_gamma=0.0001")
    assert sum(note.topic == "Verdict" for note in report.findings) == 3


def test_an_empty_cell_that_no_other_setting_explains_is_a_value(runs_of):
    runs, _ = runs_of(pd.concat([GRID.assign(depth=None), GRID.assign(depth=5)]), ["lr", "depth"], "loss")
    assert set(runs.table["depth"]) == {"null", "5"}


def test_a_count_and_a_share_are_different_values(runs_of):
    runs, _ = runs_of("runs-mixed-types.csv")
    assert means(runs) == pytest.approx({"1": 0.629, "1.0": 0.786, "sqrt": 0.749}, abs=5e-4)


@pytest.mark.parametrize("name", ["max_features", "clf__anything"])
def test_a_search_that_wrote_1_as_a_float_is_read_from_its_params(runs_of, name):
    params = [f"{{'{name}': {value}}}" for value in ("1", "0.5", "np.float64(1.0)")]
    table = pd.DataFrame({f"param_{name}": [1, 0.5, 1], "params": params, "mean_test_score": [0.6, 0.7, 0.8]})
    runs, _ = runs_of(table)
    assert means(runs) == {"1": 0.6, "0.5": 0.7, "1.0": 0.8}
    assert numeric_values(runs.table[f"param_{name}"]) is None


def test_in_any_table_the_name_says_whether_1_differs_from_its_float(runs_of):
    table = pd.DataFrame({"params.max_samples": ["1", "1.0"], "params.C": ["1", "1.0"], "metrics.acc": [0.6, 0.8]})
    assert means(runs_of(table)[0]) == {"1": 0.6, "1.0": 0.8}
    runs, notes = runs_of(table, ["params.C"])
    assert means(runs) == {"1": 0.7}
    assert "1 and 1.0 were taken as the same params.C" in notes


def test_scores_on_rows_of_their_own(runs_of):
    log = pd.read_csv(EXPORTS / "runs-lightning.csv")
    only_the_winner_tested = log[log["test_acc"].isna() | (log["lr"] == 0.01)]
    one_epoch = only_the_winner_tested.query("epoch >= 5")
    for table in (log, only_the_winner_tested, one_epoch):
        runs, notes = runs_of(table, ["lr"], "val_acc")
        assert means(runs) == pytest.approx({"0.01": 0.9, "0.1": 0.85}, abs=0.005)
        assert runs.counts.tolist() == [3, 3]
        assert "Runs" not in notes
    assert "Runs with no test_acc (3)" in runs_of(only_the_winner_tested, ["lr"], "test_acc")[1]


def test_the_last_score_of_a_log(runs_of):
    log = pd.concat([GRID.assign(epoch=at // 2, step=at, loss=GRID["loss"] + 3 - at) for at in range(4)])
    assert means(runs_of(log, ["lr"], "loss")[0]) == {"0.01": 0.6, "0.1": 0.3}
    log = log.reset_index(drop=True).drop(columns="epoch")
    lost = log.assign(loss=log["loss"].mask(log.index == 23))
    assert "Runs with no loss (1)" in runs_of(lost, ["lr"], "loss")[1]
    now_and_then = log.assign(loss=log["loss"].mask(log["step"] % 2 == 1), state=["ok"] * 23 + ["failed"])
    assert means(runs_of(now_and_then, ["lr"], "loss")[0]) == {"0.01": 1.6, "0.1": 1.25}


def test_a_path_that_the_runs_wrote_is_no_factor(runs_of):
    runs, notes = runs_of("runs-checkpoint-path.csv")
    assert runs.factors == ["n_train"]
    assert runs.names[runs.ranking[0]] == "n_train=800"
    assert "checkpoint_path (a path that the runs wrote)" in notes


TRACKED = pd.DataFrame(
    [(lr, batch, seed) for lr in (0.01, 0.1) for batch in (16, 32) for seed in range(3)],
    columns=["lr", "batch", "seed"],
).assign(Name="run", State="finished")


@pytest.mark.parametrize(
    ("column", "is_factor"),
    [
        ({"steps_per_epoch": 640 // TRACKED["batch"]}, False),
        ({"scaled": TRACKED["lr"] * TRACKED["batch"]}, False),
        ({"exp": TRACKED["lr"].astype(str) + "_" + TRACKED["batch"].astype(str)}, False),
        ({"split": "s" + TRACKED["seed"].astype(str)}, False),
        ({"output_dir": list("aabababbbaab")}, False),
        ({"n_restarts": [1, 1, 2, 1, 2, 2, 3, 1, 1, 2, 1, 3]}, False),
        ({"data_path": ["data/a.csv", "data/b.csv"]}, True),
        ({"checkpoint": ["org/bert", "org/roberta"]}, True),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_only_what_was_varied_is_a_factor(runs_of, column, is_factor):
    table = TRACKED.merge(pd.DataFrame(column), how="cross") if is_factor else TRACKED.assign(**column)
    runs, _ = runs_of(table.assign(acc=np.linspace(0.5, 0.9, len(table))))
    assert runs.factors == ["lr", "batch", *(column if is_factor else [])]


def test_a_latin_square_keeps_its_factors(runs_of):
    rows = [(a, b, (a + b) % 3, a + b / 3) for a in range(3) for b in range(3)]
    table = pd.DataFrame(rows, columns=["params.a", "params.b", "params.c", "metrics.acc"])
    assert len(runs_of(table)[0].factors) == 3


def test_a_sampled_number_determines_nothing(runs_of):
    drawn = pd.DataFrame({"lr": np.geomspace(0.0011, 0.13, 6), "act": ["relu", "tanh"] * 3})
    table = drawn.merge(TRACKED[:3].drop(columns=["lr", "batch"]), how="cross")
    assert runs_of(table.assign(acc=np.linspace(0.5, 0.9, 18)))[0].factors == ["lr", "act"]


def test_a_number_computed_from_a_setting_is_no_factor(runs_of):
    rates = np.geomspace(0.0011, 0.13, 10)
    sampled = pd.DataFrame({"params.lr": rates, "params.floor": rates / 10, "params.x": np.sin(range(10))})
    assert runs_of(sampled.assign(**{"metrics.acc": rates}))[0].factors == ["params.lr", "params.x"]
    models = pd.DataFrame({"params.model": list("abc"), "params.n_params": [1, 2, 3], "metrics.acc": rates[:3]})
    assert runs_of(models)[0].factors == ["params.model"]


def test_a_column_that_may_be_an_output_is_asked_about(runs_of):
    table = TRACKED.drop(columns="seed").assign(ckpt=[f"e{n}.pt" for n in "112123231332"], acc=np.linspace(0, 1, 12))
    with pytest.raises(InputError, match="--factors lr,batch or --factors lr,batch,ckpt"):
        runs_of(table)


def test_ray_trials_that_stop_themselves_count(runs_of):
    table = GRID.add_prefix("config/").rename(columns={"config/loss": "loss"})
    scattered = table.assign(training_iteration=[31, 27, 22, 9, 12, 14])
    runs, notes = runs_of(scattered)
    assert means(runs) == {"0.01": 0.6, "0.1": 0.3}
    assert "--pruned drop" in notes
    assert len(runs_of(scattered, ["config/lr"], pruned="drop")[0].table) == 1
    assert len(runs_of(table.assign(training_iteration=[20, 20, 20, 5, 5, 10]))[0].table) == 6
    assert "--pruned keep" in runs_of("ray.csv")[1]
    assert len(runs_of("ray.csv", pruned="keep")[0].table) == 8


def test_the_download_from_optuna_dashboard_with_named_metrics(runs_of):
    table = pd.DataFrame({"Number": range(6), "State": "COMPLETE", "val loss": GRID["loss"], "Param lr": GRID["lr"]})
    assert roles(runs_of(table.assign(**{"UserAttribute acc": 0.5}))[0]) == (["Param lr"], "val loss", True, None, 6)
    table.insert(3, "latency", range(6))
    with pytest.raises(InputError, match="candidates are val loss, latency"):
        runs_of(table)


@pytest.mark.parametrize(("minimize", "winner"), [(None, "lr=0.1"), (False, "lr=0.2")])
def test_a_column_named_like_a_loss_is_minimised_unless_told_otherwise(tmp_path, minimize, winner):
    (tmp_path / "runs.csv").write_text("lr,val_loss\n0.1,0.3\n0.2,0.5\n")
    runs, notes = read_runs(tmp_path / "runs.csv", ["lr"], "val_loss", minimize=minimize)
    assert runs.names[runs.ranking[0]] == winner
    assert any("because of its name" in note.text for note in notes) == (minimize is None)
