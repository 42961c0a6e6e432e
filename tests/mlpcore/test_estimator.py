import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from mlpcore.estimator import MLPClassifier, MLPRegressor
from mlpcore.spec import DEFAULTS, Spec


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [MLPClassifier(), MLPRegressor()])
def test_it_passes_scikit_learns_checks(estimator):
    checks = check_estimator(estimator, on_fail=None)
    assert {check["check_name"]: check["exception"] for check in checks if check["status"] == "failed"} == {}
    assert sum(check["status"] == "passed" for check in checks) > 40


def test_it_has_every_key_of_a_sweep_with_the_same_default():
    parameters = MLPClassifier(epochs=1).get_params()
    assert set(parameters) - {"seed", "random_state", "metric"} == set(DEFAULTS) - {"data"}
    assert Spec(**{name: parameters[name] for name in parameters if name in DEFAULTS}) == Spec()


def test_a_grid_search_over_a_pipeline_with_a_data_frame_and_words():
    features, numbers = load_wine(return_X_y=True, as_frame=True)
    words = np.array(["barolo", "grignolino", "barbera"])[numbers]
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), MLPClassifier(epochs=10))
    search = GridSearchCV(pipeline, {"mlpclassifier__lr": [1e-5, 0.2]}, cv=3).fit(features, words)
    assert search.best_params_ == {"mlpclassifier__lr": 0.2}
    assert search.best_score_ > 0.9
    assert search.predict(features.head(1)).tolist() == ["barolo"]
