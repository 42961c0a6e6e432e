"""`report A B`."""

import shutil
import sys

import pandas as pd
import pytest

from experiments import report, run_sweep
from experiments.sweeping.build_report import report_on_folders
from mlpcore.errors import InputError
from tests.helpers import ROOT, customers


def bowl(lr, seed, depth=1):
    yield {"score": depth - (lr - 2) ** 2 + seed / 100, "cost": lr}


def slope(lr, seed):
    return lr + seed / 100


@pytest.fixture
def own(tmp_path):
    def swept(name, grid, objective=bowl, seeds=3, **keys):
        return run_sweep(
            grid, objective=objective, name=name, results=tmp_path, n_jobs=1, report=False, seeds=seeds, **keys
        )

    return swept


def joined(*sweeps, factors=(), metric=None):
    return report_on_folders([sweep.folder for sweep in sweeps], list(factors), metric, None, "")


def test_overlapping_sweeps_give_the_report_of_their_union(own, tmp_path, monkeypatch, capsys):
    a, b, union = own("a", {"lr": [1, 2]}), own("b", {"lr": [2, 4]}), own("union", {"lr": [1, 2, 4]})
    monkeypatch.setattr(sys, "argv", ["report", str(a.folder), str(b.folder), str(a.folder)])
    report.main()
    for name in ("summary.csv", "comparisons.csv", "importance.csv"):
        assert (tmp_path / "a+b" / name).read_bytes() == (union.folder / name).read_bytes()
    assert "9 trials from a and b. That leaves out 3 duplicates" in capsys.readouterr().out
    assert len(joined(a, b).sweep.curves) == 9


def test_a_key_that_differs_between_sweeps_becomes_a_factor(own):
    both = joined(own("a", {"lr": [1, 2]}), own("b", {"lr": [3, 4]}, depth=5, seeds=2))
    means = both.summary.set_index(["lr", "depth"])[["n", "score_mean"]].round(6)
    assert means.T.to_dict("list") == {
        ("3", "5"): [2, 4.005],
        ("2", "1"): [3, 1.01],
        ("4", "5"): [2, 1.005],
        ("1", "1"): [3, 0.01],
    }
    assert "4 of the 8 combinations" in both.findings[2].text


def test_different_metrics_and_code_mix_only_when_asked(own):
    a, cheap, other = own("a", {"lr": [1, 2]}), own("b", {"lr": [3]}, metric="cost"), own("c", {"lr": [1, 3]}, slope)
    with pytest.raises(InputError, match=r"different metrics.*\n.*--metric score"):
        joined(a, cheap)
    assert list(joined(a, cheap, metric="cost").summary["cost_mean"]) == [1, 2, 3]
    with pytest.raises(InputError, match=r"different code.*\n.*--factors objective"):
        joined(a, other)
    summary = joined(a, other, factors=["objective"]).summary
    assert (len(summary), summary["objective"].nunique(), summary["score_mean"].iloc[0]) == (4, 2, pytest.approx(3.01))
    with pytest.raises(InputError, match=r"different code: (\S+) and \1 as in d"):
        joined(a, own("d", {"lr": [1]}, version="2"))


def test_different_data_under_one_name_mix_only_as_a_factor(sweep, table):
    a = sweep({"lr": [0.1, 0.2]}, name="a")
    customers(200).rename(columns={"churn": "label"}).to_csv(table, index=False)
    b = sweep({"lr": [0.1, 0.2]}, name="b")
    with pytest.raises(InputError, match=r"different data.*\n.*--factors data"):
        joined(a, b)
    assert set(joined(a, b, factors=["data"]).summary["data"]) == {str(table), f"{table} as in b"}


def test_a_recipe_is_one_factor_and_a_key_typed_over_it_another(sweep):
    plain, modern = sweep({"lr": [0.1]}, name="a", epochs=2), sweep({"lr": [0.1]}, name="b", epochs=3, recipe="modern")
    assert joined(plain, modern).runs.factors == ["recipe", "lr", "epochs"]


def test_a_folder_of_the_first_release_joins_a_new_one(tmp_path):
    old = shutil.copytree(ROOT / "tests/fixtures/format1", tmp_path / "old")
    keys = {"data": old / "flowers.csv", "hidden": 4, "epochs": 3, "seeds": 3, "n_jobs": 1, "report": False}
    new = run_sweep({"lr": [0.2, 0.5], "act": ["sigmoid", "tanh"]}, results=old, name="new", **keys)
    both = report_on_folders([old / "sweep", new.folder], [], None, None, "")
    assert (both.runs.factors, list(both.summary["n"])) == (["lr", "act"], [3] * 6)
    assert len(both.sweep.curves) == 1.5 * len(pd.read_csv(old / "sweep/curves.csv"))
