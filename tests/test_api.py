"""`Sweep.best_params`."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest

from experiments import run_sweep


@pytest.fixture
def own(tmp_path):
    return partial(run_sweep, results=tmp_path, n_jobs=1, report=False, seeds=1)


def test_the_winners_values_are_those_that_were_given(own):
    def train(act, rate, name, path, widths, fixed=0, seed=0):
        return act(-2) + rate + (name == "1") + len(str(path)) + sum(widths)

    grid = {
        "act": [np.negative, np.sign],
        "rate": np.array([1, 2], "f4"),
        "params.name": iter([1, "1"]),
        "path": [Path("a"), Path("bb")],
        "widths": [(1,), (1, 2)],
    }
    found = own(grid, objective=train, zip=["path", "widths"], fixed=3)
    best = found.best_params
    assert best == {"act": np.negative, "rate": 2, "name": "1", "path": Path("bb"), "widths": (1, 2)}
    assert type(best["rate"]) is np.float32
    assert train(**best) == found.summary["score_mean"][0]


def test_a_key_that_does_not_apply_is_left_out(own):
    def train(optim, momentum=0.0, seed=0):
        return (optim == "adam") + momentum

    grid = {"optim": ["sgd", "adam"], "momentum": [0.5, 0.9]}
    assert own(grid, objective=train, when={"momentum": {"optim": "sgd"}}).best_params == {"optim": "adam"}


def test_a_search_and_a_sweep_without_a_winner(own):
    found = own({"n": "int(interval(1,50))"}, objective=lambda n: n, search="random", budget=3)
    assert found.best_params == {"n": found.trials["params.n"].max()}
    assert type(found.best_params["n"]) is int
    assert own({"n": [1, 2]}, objective=lambda n: np.nan).best_params is None


def test_the_networks_keys_and_a_config_group(sweep):
    found = sweep({"hidden": "4,[3,2]", "lr": [1], "recipe": ["modern", "tabular"]}, epochs=1, seeds=1)
    first = found.summary.iloc[0]
    hidden = {"4": 4, "[3,2]": [3, 2]}[first["hidden"]]
    assert repr(found.best_params) == repr({"hidden": hidden, "lr": 1, "recipe": first["recipe"]})


def test_under_across_the_best_params_do_best_over_all_problems(tmp_path):
    def score(task, x, seed):
        return {"a": [1, 0.9, 0], "b": [0, 0.9, 1]}[task][x] + seed / 100

    keys = {"objective": score, "results": tmp_path, "n_jobs": 1, "report": False, "seeds": 2}
    grid = {"params.task": ["a", "b"], "x": [0, 1, 2]}
    assert run_sweep(grid, across="params.task", **keys).best_params == {"x": 1}
    assert run_sweep(grid, across="params.task", compare="x", **keys).best_params is None
