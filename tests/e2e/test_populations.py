import numpy as np

from tests.e2e.populations import noise_by_patient, verdicts


def test_verdicts_over_folds_hold_on_fresh_rows():
    found = [*verdicts(0, "curved", folds=5), *verdicts(2, "curved", True, folds=5)]
    assert len(found) >= 2
    assert all(holds for _, holds in found)


def test_a_label_that_is_noise_scores_at_chance_under_group():
    assert noise_by_patient(0, drop="patient").min() > 0.9
    grouped = [noise_by_patient(number, group="patient", folds=5) for number in range(2)]
    assert np.abs(np.mean(grouped, axis=0) - 0.5).max() < 0.1  # nearly three standard errors, for 180 test patients
