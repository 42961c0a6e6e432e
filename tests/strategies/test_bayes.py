from random import Random

import pandas as pd
import pytest

from experiments.executors.runner import Runner
from mlpcore.errors import InputError
from tests.helpers import sql, stored, trials_of
from tests.strategies.made_up import SQUARE, exact, learning, noisy, truth


def test_it_finds_the_best_of_a_noisy_function_and_scores_it_on_fresh_seeds(search):
    found = search(SQUARE | {"kind": ["a", "b", "c"]}, objective=noisy, compute=60)
    trials, best = found.trials, found.summary.iloc[0]
    assert truth(**found.best_params) > 0.97
    assert len(trials) == trials["compute"].sum() == 60
    explored, confirmed = trials.query("stage == 'explore'"), trials.query("stage == 'confirm'")
    assert explored["step"].duplicated().any()
    assert confirmed["seed"].tolist() == [0, 1, 2]
    assert explored["seed"].min() >= 10**6
    assert best["expected"] == pytest.approx(confirmed["score"].mean())
    assert best["expected_low"] < truth(**found.best_params) < best["expected_high"]


def test_without_noise_it_hardly_repeats(search):
    trials = search(SQUARE, objective=exact, compute=40).trials
    assert trials["score"].max() > 0.999
    assert trials.duplicated(["x", "y"]).sum() <= len(trials) / 10


def test_a_small_space_is_tried_once_each_and_budget_caps_the_configurations(search, tmp_path):
    trials = search({"x": [0.1, 0.7, 0.4], "kind": ["a", "b"]}, objective=exact).trials
    assert len(trials.drop_duplicates(["x", "kind"])) == 6
    assert len(trials) <= 10
    capped = search(SQUARE, objective=noisy, compute=20, budget=5, results=tmp_path / "other").trials
    assert (capped["step"].nunique(), len(capped)) == (5, 20)


def test_failures_steer_it_away(search):
    def fragile(x, y, seed):
        if x < 0.25:
            raise MemoryError
        return float("nan") if x < 0.5 else noisy(x, seed, y)

    trials = search(SQUARE, objective=fragile, compute=50).trials
    assert (trials["status"][:12] != "ok").mean() == 0.5
    assert (trials["status"][20:] != "ok").mean() < 0.15


def test_workers_and_interruptions_change_nothing(search, tmp_path, monkeypatch):
    keys = {"objective": learning, "compute": 24}
    undisturbed = search(SQUARE, **keys, n_jobs=2, results=tmp_path / "undisturbed")
    assert "pruned" in set(undisturbed.trials["status"])
    record = Runner._record

    def interrupting(runner, finished):
        record(runner, finished)
        if runner.n_trained == 8:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Runner, "_record", interrupting)
        for _ in range(2):
            with pytest.raises(KeyboardInterrupt):
                search(SQUARE, **keys)
    pd.testing.assert_frame_equal(trials_of(search(SQUARE, **keys).folder), trials_of(undisturbed.folder))


def test_more_compute_reuses_all_that_was_trained(search, tmp_path):
    short = search(SQUARE, objective=noisy, compute=15)
    longer = search(SQUARE, objective=noisy, compute=25)
    assert stored(tmp_path) == len(longer.trials) == 25
    same = ["x", "y", "seed", "score"]
    pd.testing.assert_frame_equal(longer.trials[same][:15], short.trials[same])
    assert not longer.trials.duplicated(["x", "y", "seed"]).any()
    for compute, before in ((15, short), (25, longer)):
        pd.testing.assert_frame_equal(search(SQUARE, objective=noisy, compute=compute).trials, before.trials)
    assert stored(tmp_path) == 25


def test_it_learns_from_the_trials_inside_its_space_that_were_stored_when_it_began(search, tmp_path):
    search({"x": [0.1, 0.7, 2.0], "kind": ["a", "b", "z"]}, objective=noisy, search="grid", seeds=2)
    search({"x": [0.3]}, objective=exact, search="grid", seeds=2)
    space = {"x": "interval(0.0,1.0)", "kind": ["a", "b", "c"]}
    found = search(space, objective=noisy, compute=10)
    earlier = found.trials.query("stage == 'earlier'")
    assert sorted(zip(earlier["x"], earlier["kind"], strict=True)) == sorted(
        2 * [(0.1, "a"), (0.1, "b"), (0.7, "a"), (0.7, "b")]
    )
    assert found.trials["compute"].sum() == stored(tmp_path) - 20 == 10
    assert not found.trials.duplicated(["x", "kind", "seed"]).any()
    assert any("8 trials from earlier sweeps" in finding for finding in found.findings)
    search({"x": [0.5]}, objective=noisy, search="grid", seeds=2)
    pd.testing.assert_frame_equal(search(space, objective=noisy, compute=10).trials, found.trials)


def test_it_learns_from_a_networks_trials_whose_values_are_not_stored_as_typed(sweep):
    sweep({"hidden": [3, 20, 50], "recipe": ["three_layer"]}, seeds=1)
    sweep({"hidden": [4], "act": ["tanh"]}, seeds=1)
    space = {"hidden": "int(interval(2,30))", "act": ["sigmoid", "tanh"], "leak": "interval(0.1,0.2)"}
    earlier = sweep(space, search="bayes", compute=6).trials.query("stage == 'earlier'")
    assert (4, "tanh") in set(zip(earlier["hidden"], earlier["act"], strict=True))
    assert 50 not in set(earlier["hidden"])


def test_a_damaged_record_of_its_rounds_costs_no_training(search, tmp_path):
    before = search(SQUARE, objective=noisy, compute=15).trials
    sql(tmp_path / "results/trials.db", "UPDATE search_rounds SET content = '[' WHERE number = 2")
    pd.testing.assert_frame_equal(search(SQUARE, objective=noisy, compute=15).trials, before)
    assert stored(tmp_path) == 15


@pytest.mark.parametrize("method", ["bayes", "tpe"])
def test_first_comes_first(search, method):
    first = [{"x": 0.123456, "y": 1, "kind": "c"}, {"x": 0.9}]
    trials = search(SQUARE | {"kind": ["a", "b", "c"]}, objective=exact, search=method, first=first, compute=12).trials
    assert trials.drop_duplicates("step")[["x", "y", "kind"]][:2].to_numpy().tolist() == [
        [0.123456, 1, "c"],
        [0.9, 0.5, "b"],
    ]


@pytest.mark.parametrize("method", ["bayes", "random"])
def test_conditions_and_exclusions_hold_in_a_search(search, method):
    rules = {"when": {"y": {"kind": "a"}}, "skip": [{"kind": "c"}]}
    trials = search(SQUARE | {"kind": ["a", "b", "c"]}, objective=exact, search=method, compute=24, **rules).trials
    assert set(trials["kind"]) == {"a", "b"}
    assert (trials["y"].isna() == (trials["kind"] == "b")).all()
    assert trials["score"].tolist() == pytest.approx(
        list(map(truth, trials["x"], trials["y"].fillna(0.2), trials["kind"]))
    )


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"first": [{"x": 2}]}, "x=2, which is not among the values"),
        ({"first": [{"kind": "a"}]}, "kind, which is not swept"),
        ({"first": [{"x": 0.1}, {"x": 0.2}], "budget": 1}, "budget=1 is too few"),
        ({"compute": 10, "seeds": 10}, "needs 12"),
        ({"compute": 10**6}, "limit is 100,000"),
        ({"search": "tpe", "compute": 50, "seeds": "auto"}, "Leave out one"),
        ({"search": "grid", "prune": True}, "prune is for a search"),
        ({"search": "optuna"}, "given from Python"),
        ({"max_time": "soon"}, "90s, 30m or 8h"),
    ],
)
def test_what_cannot_be_done_is_refused_before_training(search, tmp_path, keys, words):
    with pytest.raises(InputError, match=words):
        search(SQUARE, objective=noisy, **keys)
    assert not stored(tmp_path)


def test_it_takes_twenty_keys_and_no_more(search):
    def many(seed, **keys):
        return -sum(keys.values())

    space = {f"k{index}": "interval(0.0,1.0)" for index in range(21)}
    with pytest.raises(InputError, match="up to 20 keys"):
        search(space, objective=many)
    del space["k20"]
    assert len(search(space, objective=many, **{"run.compute": 10}).best_params) == 20


def test_a_parameter_or_score_keeps_the_name_of_a_new_key_or_column(search):
    def train(x, compute, prune, seed):
        return {"score": x, "got": compute + prune}

    trials = search({"x": "interval(0.0,1.0)"}, objective=train, compute=2, prune=3, **{"run.compute": 6}).trials
    assert set(trials["got"]) == {5}
    assert (set(trials["compute"]), set(trials["run.compute"])) == ({2}, {1})


@pytest.mark.parametrize("method", ["bayes", "tpe"])
def test_each_method_and_problem_is_tuned_with_equal_compute(search, method):
    def train(x, kind, problem, seed):
        return noisy(x, seed, kind=kind) + problem

    space = {"x": "interval(0.0,1.0)", "kind": ["a", "b"], "problem": [0, 5]}
    trials = search(space, objective=train, search=method, compute=48, across="problem", compare="kind").trials
    assert trials.groupby(["kind", "problem"])["compute"].sum().tolist() == [12] * 4


def test_across_alone_trains_each_problems_winner_on_every_problem(search):
    trials = search({"x": "interval(0.0,1.0)", "y": [0.2, 0.9]}, objective=noisy, compute=30, across="y").trials
    assert len(trials) <= 30
    assert (trials.query("stage == 'confirm'").groupby("x")["y"].nunique() == 2).all()


def test_a_steady_top_is_resolved_although_most_of_the_space_is_far_worse(search):
    def cliff(x, y, seed):
        return 0.95 - 0.02 * (1 - y) - 0.8 * min(1, 25 * (x - 0.6) ** 4 / 0.1) + Random(seed).gauss(0, 0.0005)

    found = search(SQUARE, objective=cliff, compute=40)
    assert cliff(**found.best_params, seed=0) > 0.948
    model = pd.read_csv(found.folder / "model.csv")
    assert model["mean"].max() == pytest.approx(0.95, abs=0.005)


def test_an_earlier_grids_erratic_losers_do_not_widen_the_winners_interval(search):
    def erratic_when_low(x, seed):
        return x + Random(f"{x} {seed}").gauss(0, 0.1 if x < 0.15 else 0.001)

    search({"x": [0.0, 0.1]}, objective=erratic_when_low, search="grid", seeds=10)
    best = search({"x": "interval(0.0,1.0)"}, objective=erratic_when_low, compute=15).summary.iloc[0]
    assert best["expected_high"] - best["expected_low"] < 0.02
