import numpy as np
import pandas as pd
import pytest

from experiments.benchmark import bayes_checks, plot, recorded_curves
from mlpcore.errors import InputError


def test_regret_and_bias_are_measured_against_the_recorded_truth(tmp_path, monkeypatch):
    # The true means are 0, 1 and 3, so the unit is 2. A seed scores 1 above or below its mean.
    finals = np.array([[-1, 1], [0, 2], [2, 4]], float)
    np.savez(tmp_path / "task.npz", points=[[0.1], [0.5], [0.9]], curves=np.stack([finals / 2, finals], axis=2))
    monkeypatch.setattr(recorded_curves, "SETTINGS", {"100 trainings": recorded_curves.Setting(24)})
    table = pd.DataFrame(recorded_curves.measure(tmp_path, repeats=1))
    figures = table.set_index(["work", "contender"])["value"]
    assert figures["regret at 100 trainings"][["search=bayes", "random search", "Optuna TPE"]].tolist() == [0, 0, 0]
    assert figures["bias at 100 trainings", "random search"] == 0.5
    assert plot.plot_searches(table).startswith(b"\x89PNG")


def test_a_folder_without_curves_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"needs \.npz files"):
        recorded_curves.measure(tmp_path, 1)


def test_the_test_functions_are_zero_at_their_published_minima():
    assert bayes_checks.branin([(np.pi + 5) / 15, 2.275 / 15]) == pytest.approx(0, abs=1e-5)
    best = [0.20169, 0.150011, 0.476874, 0.275332, 0.311652, 0.6573]
    assert bayes_checks.hartmann(best) == pytest.approx(0, abs=1e-5)
