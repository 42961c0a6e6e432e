import json

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from experiments import export, predict
from experiments.core.plan import Plan
from experiments.objectives.sklearn.reporter import EstimatorReporter
from experiments.sweeping import after_training
from mlpcore.errors import InputError
from tests.cli.conftest import call  # noqa: F401
from tests.helpers import customers, sql, stored

CALLS = []


def halved(rows):
    CALLS.append(len(rows))
    return rows / 2


@pytest.fixture
def predicted(call, table, tmp_path):  # noqa: F811
    def predicted(folder, *flags):
        call(predict, folder, table, "--out", tmp_path / "out.csv", *flags)
        return pd.read_csv(tmp_path / "out.csv")

    return predicted


def test_the_saved_estimator_has_the_seed_that_was_asked_for(sweep, predicted):
    found = sweep(objective=RandomForestClassifier(3), seed=7)
    assert found.estimator[-1].random_state == 7
    probabilities = found.estimator.predict_proba(customers())[:, 1]
    np.testing.assert_allclose(predicted(found.folder)["p_yes"], probabilities, atol=1e-6)


def test_a_saved_forest_answers_as_the_sweeps_estimator_does(sweep, predicted, call):  # noqa: F811
    found = sweep(objective=RandomForestClassifier(3), seeds=1, threshold=0.9)
    out = predicted(found.folder)
    np.testing.assert_allclose(out["p_yes"], found.estimator.predict_proba(customers())[:, 1], atol=1e-6)
    assert (
        out["prediction"].tolist() == found.predict(customers()) == np.where(out["p_yes"] >= 0.9, "yes", "no").tolist()
    )
    assert (predicted(found.folder, "--threshold", 0.1)["prediction"] == "yes").sum() == (out["p_yes"] > 0.1).sum()
    drawn = EstimatorReporter().figures(found._finished.report)
    assert [name for name, *_ in drawn] == ["columns", "confusion", "roc", "precision_recall"]
    with pytest.raises(InputError, match=r"winner is .*best\.skops"):
        predicted(found.folder / "best.npz")
    with pytest.raises(InputError, match="export writes networks"):
        call(export, found.folder, "--out", "model.onnx")
    (found.folder / "best.skops").write_bytes((found.folder / "best.skops").read_bytes()[:-99])
    with pytest.raises(InputError, match="damaged"):
        predicted(found.folder)


def test_a_pipeline_on_raw_columns_gets_them_again_with_its_dates(sweep, predicted, table, call):  # noqa: F811
    days = pd.to_datetime(pd.read_csv(table)["age"] * 50, unit="D").dt.strftime("%d.%m.%Y")
    pd.read_csv(table).drop(columns="age").assign(born=days).to_csv(table, index=False)
    columns = make_column_transformer((OneHotEncoder(), ["plan"]), (StandardScaler(), ["born"]))
    found = sweep(objective=make_pipeline(columns, LogisticRegression()), dates="born", seeds=1)
    out = predicted(found.folder)
    assert (out["prediction"] == customers()["churn"]).mean() > 0.9
    assert out["prediction"].tolist() == found.predict(pd.read_csv(table))
    confusion = json.loads((found.folder / "inspection.json").read_text())["confusion"]
    n_wrong = sum(count for label, guess, count in confusion if label != guess)
    assert f"gets {n_wrong} of 48 test examples wrong" in call(predict, found.folder, "--mistakes")


def test_a_users_function_runs_only_once_it_is_trusted(sweep, predicted):
    found = sweep(
        objective=make_pipeline(FunctionTransformer(halved), Ridge()), label="spend", drop=["plan", "label"], seeds=1
    )
    CALLS.clear()
    with pytest.raises(InputError, match=f"--trust {__name__}.halved"):
        predicted(found.folder)
    assert not CALLS
    assert predicted(found.folder, "--trust", f"{__name__}.halved")["prediction"].between(30, 70).all()


@pytest.mark.parametrize("objective", [None, LogisticRegression(max_iter=500)])
def test_what_max_time_leaves_out_after_training_is_named(sweep, monkeypatch, tmp_path, objective):
    keys = {"objective": objective, "seeds": 1}
    sweep(**keys)
    sql(tmp_path / "results/trials.db", "DELETE FROM winners")
    finish = after_training.tables_and_findings

    def finish_late(*arguments):
        monkeypatch.setattr(Plan, "deadline", 0.0)
        return finish(*arguments)

    monkeypatch.setattr(after_training, "tables_and_findings", finish_late)
    found = sweep(**keys, baselines=True, max_time=100)
    assert not list(found.folder.glob("best.*"))
    assert stored(tmp_path) == 1
    assert "The winner is not saved, since max_time ran out" in str(found)
    assert "boosted trees could not be fitted: max_time ran out" in str(found)
