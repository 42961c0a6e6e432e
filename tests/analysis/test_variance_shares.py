"""Only a key with an effect gets credit or advice, whatever chose the configurations."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from experiments import run_sweep
from experiments.analysis.factor_levels import as_factor
from experiments.analysis.runs import Runs
from experiments.analysis.variance_shares import variance_shares
from experiments.core.metric import Metric
from experiments.findings.imported_report import table_report
from experiments.storage.folder_reader import read_sweep
from experiments.sweeping.build_report import report_on_sweep

KEYS = ["lr", "a", "b", "c"]
GRID = np.array(list(itertools.product([0.1, 0.5, 0.9], *[[0.1, 0.9]] * 3)))


def score(points):
    return -4 * (points[..., 0] - 0.6) ** 2


def adaptive(rng):
    """A search that crowds around its best points, and gives some of them another seed."""
    points = rng.random((12, 4))
    for _ in range(38):
        leader = points[np.argsort(score(points))[-rng.integers(1, 4)]]
        points = np.vstack([points, (leader + (rng.random() > 0.25) * rng.normal(0, 0.12, 4)).clip(0, 1)])
    return points


def confounded(rng):
    """An incomplete grid, in which the idle key `a` was mostly tried with the best lr."""
    return GRID[rng.random(len(GRID)) < np.where((GRID[:, 0] == 0.5) == (GRID[:, 1] == 0.9), 0.9, 0.3)].repeat(3, 0)


def runs_at(points, scores):
    table = pd.DataFrame(points.round(3).astype(str), columns=KEYS).apply(as_factor)
    return Runs(table.assign(seed=table.groupby(KEYS).cumcount(), y=scores), KEYS, Metric("y", "y"))


@pytest.mark.parametrize(
    "design",
    [adaptive, confounded, lambda _: GRID, lambda _: GRID.repeat(3, 0)],
    ids=["search", "part", "once", "grid"],
)
def test_idle_keys_seldom_get_a_share(design):
    rng, credited = np.random.default_rng(0), []
    for _ in range(7):
        points = design(rng)
        shares = variance_shares(runs_at(points, score(points) + rng.normal(0, 0.05, len(points)))).shares
        assert shares["share"].sum() == pytest.approx(1)
        credited.append(set(shares.query("share > 0")["term"]) - {"noise"})
    assert all("lr" in terms for terms in credited)
    assert credited.count({"lr"}) >= 6


def test_a_key_that_matters_only_with_another_is_credited():
    points = np.random.default_rng(0).random((500, 4))
    scores = points[:, 0] + 4 * (points[:, 0] - 0.5) * (points[:, 1] - 0.5)
    shares = variance_shares(runs_at(points, scores)).shares.set_index("term")["share"]
    assert shares[["lr", "a:lr", "b", "c"]].tolist() == pytest.approx([3 / 7, 4 / 7, 0, 0], abs=0.08)


def test_an_imported_search_has_no_verdict_on_an_idle_key_that_went_with_a_real_one():
    rng = np.random.default_rng(0)
    points = rng.random((80, 4))
    points[:, 1] = points[:, 0] + rng.normal(0, 0.2, 80)
    report = table_report(runs_at(points, points[:, 0] + rng.normal(0, 0.05, 80)), "", [])
    assert set(report.comparisons.query("verdict != 'unclear'")["factor"]) == {"lr"}


def lr_alone(lr, a, b, c, d, seed):
    return math.log10(lr) + np.random.default_rng([seed, int(1e6 * (a + b + c + d))]).normal(0, 0.05)


def test_a_search_credits_and_extends_only_the_key_that_matters(tmp_path):
    grid = {"lr": "tag(log,interval(1e-4,1))"} | dict.fromkeys("abcd", "interval(0.1,1)")
    keys = {"search": "tpe", "budget": 30, "seeds": 2, "n_jobs": 1, "report": False}
    sweep = run_sweep(grid, objective=lr_alone, results=tmp_path, **keys)
    shares = sweep.importance.set_index("term")["share"]
    assert shares["lr"] > 0.9
    assert not shares[list("abcd")].any()
    assert any("a, b, c and d had no clear effect" in finding for finding in sweep.findings)
    (advice,) = [finding.partition("Try")[0] for finding in sweep.findings if "value tried" in finding]
    assert advice.count("=") == advice.count("lr=") == 1

    saved = read_sweep(sweep.folder)  # as if all but two of its configurations came from an earlier sweep
    stages = saved.recorded["stage"].mask(saved.recorded["step"] > 2, "earlier")
    continued = replace(saved, recorded=saved.recorded.assign(stage=stages))
    assert report_on_sweep(continued, continued.runs).importance.credited == ["lr"]
