"""A suggestion is planned again, as its user would run it."""

import shlex

import pandas as pd
import pytest

from experiments.core.metric import Metric
from experiments.core.space import INACTIVE
from experiments.findings.suggested_commands import Commands
from experiments.hydra.composition import new_loader
from experiments.hydra.planning import plan_sweep
from experiments.hydra.run_sweep_arguments import as_overrides
from experiments.storage.sweep_config import sweep_config

GRID = {"optim": ["sgd", "adam", "lion"], "lr": [1, 2], "momentum": [0.5, 0.9]}
RULES = {
    "when": {"momentum": {"optim": ["sgd", "lion"]}, "nesterov": {"momentum": 0.9}},
    "skip": [{"optim": "sgd", "lr": 1}],
    "nesterov": True,
}
SOURCE = "def train(optim, lr, momentum=0.0, nesterov=False, pick=None, seed=0):\n    return lr + momentum + seed / 9"
ADAM = {"optim": "adam", "lr": "2", "momentum": "nan", "nesterov": "nan"}
SGD = {"optim": "sgd", "lr": "2", "momentum": "0.9", "nesterov": "true"}


@pytest.fixture(scope="module", params=["shell", "python"])
def suggest(request, tmp_path_factory):
    """Gives the plan of the command that `Commands.repeat` writes."""
    file = tmp_path_factory.mktemp("code") / "rules.py"
    file.write_text(SOURCE)
    exec(SOURCE, names := {"run_sweep": lambda grid, **keys: as_overrides(grid, keys)})
    objective = names["train"] if request.param == "python" else f"{file}:train"
    keys = RULES | {"watch": [str(file), "$A"], "run.pick": "best"}
    objective, plan = plan_sweep(new_loader(), as_overrides(GRID, keys | {"objective": objective}), "")
    objective.prepare(plan)
    config = sweep_config(objective, plan, Metric("score", "score"), pd.DataFrame())

    def planned(settings, changes, other_metrics=(), **options):
        changed = config | {"options": config["options"] | options, "other_metrics": other_metrics}
        line = Commands(changed, config["objective"]["defaults"]).repeat(settings, changes)
        arguments = eval(line, names) if request.param == "python" else shlex.split(line)[4:]
        return plan_sweep(new_loader(), arguments, line)[1]

    return planned


def trained(plan):
    return {tuple(settings[key] for key in SGD) for settings in plan.configurations}


def test_the_whole_grid_keeps_its_rules(suggest):
    plan = suggest(ADAM, {"optim": ["sgd", "adam", "lion"], "lr": ["1", "2"], "momentum": [INACTIVE, "0.5", "0.9"]})
    with_momentum = {
        (optim, lr, m, m == 0.9) for optim, lr in [("sgd", 2), ("lion", 1), ("lion", 2)] for m in (0.5, 0.9)
    }
    assert trained(plan) == with_momentum | {("adam", 1, 0, False), ("adam", 2, 0, False)}


@pytest.mark.parametrize(
    ("winner", "changes", "expected"),
    [
        (ADAM, {"lr": ["1", "4"]}, {("adam", 1, 0, False), ("adam", 4, 0, False)}),
        (SGD, {"lr": ["2", "4"]}, {("sgd", 2, 0.9, True), ("sgd", 4, 0.9, True)}),
        (SGD, {"lr": ["1", "2"]}, {("sgd", 2, 0.9, True)}),
        (SGD, {"momentum": ["0.95", "0.99"]}, {("sgd", 2, 0.95, False), ("sgd", 2, 0.99, False)}),
        (
            SGD,
            {"optim": ["sgd", "adam"], "momentum": ["0.5", INACTIVE], "zip": ["[optim,momentum]"]},
            {("sgd", 2, 0.5, False), ("adam", 2, 0, False)},
        ),
    ],
)
def test_rules_shrink_to_the_values_that_are_left(suggest, winner, changes, expected):
    assert trained(suggest(winner, changes)) == expected


def test_the_run_keys_of_a_users_code_are_carried(suggest):
    keys = {"metric": "score", "require": {"ms": {"max": 5.0}}, "gpus": [0, 2], "per_gpu": 2}
    plan = suggest(SGD, {}, other_metrics=[{"name": "ms", "title": "ms", "minimize": True}], **keys)
    options = plan.options
    assert (options.watch[1], options.pick, options.gpus, options.per_gpu) == ("$A", "best", (0, 2), 2)
    assert (options.metric, options.minimize, plan.other_metrics) == ("score", False, {"ms": True})
    assert options.require == keys["require"]
