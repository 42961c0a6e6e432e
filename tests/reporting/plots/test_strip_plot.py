import pandas as pd

from experiments import run_sweep
from experiments.analysis.factor_levels import as_factor
from experiments.analysis.runs import Runs
from experiments.core.metric import Metric
from experiments.reporting.plots.strip_plot import by_key
from experiments.storage.folder_reader import read_sweep


def test_a_filled_in_score_is_not_drawn_as_a_measured_one():
    table = pd.DataFrame({"lr": as_factor(pd.Series(["1", "1", "2", "2"])), "seed": [0, 1, 0, 1], "y": [5, 6, 4, 4]})
    runs = Runs(table.assign(status=["ok", "ok", "ok", "diverged"]), ["lr"], Metric("y", "y"))
    (axes,) = by_key(runs, "lr", "lr").axes
    assert [points.get_offsets()[:, 1].tolist() for points in axes.collections] == [[5, 6, 4], [4]]
    assert "filled in" in axes.get_xlabel()


def test_a_few_sampled_values_that_lie_close_together_are_drawn_where_they_are(tmp_path):
    first = [{"x": x} for x in (0.5, 0.501, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99)]
    keys = {"search": "bayes", "first": first, "compute": 10, "seeds": 1, "n_jobs": 1, "report": False}
    sweep = run_sweep({"x": "interval(0.5,1.0)"}, objective=lambda x: x, results=tmp_path, **keys)
    dots = by_key(read_sweep(sweep.folder).explored, "x", "x").axes[0].collections[0].get_offsets()
    assert dots[:, 0].tolist() == dots[:, 1].tolist()
