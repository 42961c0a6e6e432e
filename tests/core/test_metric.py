import numpy as np
import pytest

from experiments.core.metric import Metric

NAN = np.nan
ACCURACY = Metric("val_acc", "accuracy", percent=True, diverged=0.1)
RMSE = Metric("val_rmse", "RMSE", minimize=True)


@pytest.mark.parametrize(
    ("metric", "scores", "chance", "expected"),
    [
        (ACCURACY, [0.05, NAN], None, [0.05, 0.1]),  # guessing, even if a trial did worse
        (ACCURACY, [0.9, NAN, NAN], [0.5, 0.5, 0.25], [0.9, 0.5, 0.25]),  # each on its own data
        (RMSE, [3, 5, NAN], None, [3, 5, 5]),
        (RMSE, [3, 5, NAN], [8, 8, 8], [3, 5, 8]),
        (RMSE, [3, 9, NAN], [8, 8, 8], [3, 9, 9]),
        (RMSE, [NAN], [8], [8]),
        (Metric("score", "score"), [-2, 1, NAN], None, [-2, 1, -2]),
    ],
)
def test_the_score_of_a_diverged_trial(metric, scores, chance, expected):
    assert metric.impute(scores, chance=chance).tolist() == expected


def test_a_failed_trial_is_not_filled_in():
    np.testing.assert_array_equal(RMSE.impute([3, NAN, NAN], np.array([False, True, False])), [3, 3, NAN])
