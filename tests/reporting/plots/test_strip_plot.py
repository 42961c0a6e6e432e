import pandas as pd

from experiments.analysis.factor_levels import as_factor
from experiments.analysis.runs import Runs
from experiments.core.metric import Metric
from experiments.reporting.plots.strip_plot import by_key


def test_a_filled_in_score_is_not_drawn_as_a_measured_one():
    table = pd.DataFrame({"lr": as_factor(pd.Series(["1", "1", "2", "2"])), "seed": [0, 1, 0, 1], "y": [5, 6, 4, 4]})
    runs = Runs(table.assign(status=["ok", "ok", "ok", "diverged"]), ["lr"], Metric("y", "y"))
    (axes,) = by_key(runs, "lr", "lr").axes
    assert [points.get_offsets()[:, 1].tolist() for points in axes.collections] == [[5, 6, 4], [4]]
    assert "filled in" in axes.get_xlabel()
