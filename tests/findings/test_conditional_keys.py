"""`when` and `skip`, from the sweep to its tables, findings and suggested commands."""

import random
from functools import partial

import pytest

from experiments import run_sweep
from experiments.analysis.key_effects import tuned_costs
from experiments.sweeping.build_report import report_on_folder

GRID = {"optim": ["sgd", "adam"], "momentum": [0.1, 0.5, 0.9], "beta": [0.9, 0.99]}
WHEN = {"momentum": {"optim": "sgd"}, "beta": {"optim": "adam"}}


def train(optim, seed, momentum=0.0, beta=0.0, lr=1):
    """SGD scores its momentum, and Adam 0.7 whatever its beta."""
    return (momentum if optim == "sgd" else 0.7) + random.Random(f"{optim}{momentum}{beta}{lr}{seed}").gauss(0, 0.002)


@pytest.fixture
def swept(tmp_path):
    return partial(run_sweep, objective=train, when=WHEN, results=tmp_path, n_jobs=1, report=False, seeds=4)


@pytest.mark.parametrize("seeds", [4, "auto"])
def test_a_key_is_judged_only_where_it_applies(swept, seeds):
    sweep = swept(GRID, seeds=seeds, margin=0.02)
    for table in (sweep.trials, sweep.summary):
        assert (table["momentum"].isna() == (table["optim"] == "adam")).all()
        assert (table["beta"].isna() == (table["optim"] == "sgd")).all()
    assert sweep.best_params == {"optim": "sgd", "momentum": 0.9}
    rows = sweep.comparisons
    assert rows["factor"].tolist() == ["optim", *["momentum"] * 3, "beta"]
    assert rows["diff"].tolist() == pytest.approx([0.2, -0.4, -0.8, -0.4, 0], abs=0.01)
    assert rows["verdict"].tolist()[:4] == ["better", "worse", "worse", "worse"]
    assert rows["verdict"][4] in ("equivalent", "unclear")
    assert rows["b_at"][3] == "optim=sgd momentum=0.9"
    shares = sweep.importance.set_index("term")["share"]
    assert shares["beta"] == 0
    assert shares["momentum"] > 0.8  # of 0.368 in squares over the five configurations, momentum has 0.32
    text = " ".join(sweep.findings)
    assert "Where optim=sgd, momentum=0.9 beats momentum=0.5 and momentum=0.1" in text
    assert "Where optim=adam, beta has no clear effect" in text
    assert "–" not in text
    assert list(map(str, report_on_folder(sweep.folder, None).findings)) == sweep.findings


def test_a_suggested_command_trains_the_same_configurations(swept):
    sweep = swept(GRID, seeds=1, skip=[{"momentum": 0.9}])
    assert sweep.best_params.keys() == {"optim", "beta"}
    call = next(finding for finding in sweep.findings if "add seeds:" in finding).partition(": ")[2]
    again = eval(call, {"run_sweep": partial(run_sweep, report=False), "train": train})
    keys = list(GRID)
    assert sorted(map(str, again.summary[keys].values)) == sorted(map(str, sweep.summary[keys].values))
    assert len(again.summary) == 4


def test_a_long_list_is_not_taken_for_a_sample(swept):
    sweep = swept(GRID | {"lr": list(range(9))}, seeds=1)
    assert len(sweep.comparisons.query("factor == 'lr'")) == 36


def test_a_search_credits_a_key_only_where_it_applies(swept):
    ranges = {"momentum": "interval(0,1)", "beta": "interval(0,1)"}
    sweep = swept(GRID | ranges, search="random", budget=30, seeds=2)
    shares = sweep.importance.set_index("term")["share"]
    assert (shares["beta"], shares["momentum"] > 0.5) == (0, True)
    assert sweep.best_params["momentum"] > 0.7


def test_methods_are_each_tuned_on_their_own_keys(swept):
    sweep = swept(GRID, compare="optim")
    methods = sweep._table("methods.csv").set_index("method")
    assert methods["momentum"].fillna(0).to_dict() == {"sgd": 0.9, "adam": 0}
    assert any("The highest momentum tried was best for sgd" in finding for finding in sweep.findings)


def test_a_conditional_key_that_acts_through_another_is_no_noise(swept):
    def crossed(optim, lr, seed, momentum=0.0):
        if (optim, lr) == ("adam", 3):
            raise MemoryError
        return 0.5 + 0.3 * (optim == "sgd") * (-1) ** (lr + (momentum > 0.5)) + seed / 1000

    grid = {"optim": ["sgd", "adam"], "lr": [1, 2, 3], "momentum": [0.1, 0.9]}
    sweep = swept(grid, objective=crossed, when={"momentum": {"optim": "sgd"}})
    shares = sweep.importance.set_index("term")["share"]
    assert shares["noise"] < 0.001
    assert shares["lr:momentum"] + shares["momentum"] > 0.99
    report = report_on_folder(sweep.folder, None)
    assert tuned_costs(report.subsets[0].compared) == pytest.approx({"optim": 0.3, "lr": 0})
    assert "4 of 36 trials crashed, all with optim=adam lr=3." in " ".join(map(str, report.short_answer))
