import numpy as np
import pandas as pd
import pytest
from PIL import Image

from experiments import predict
from mlpcore.errors import InputError
from mlpcore.model import Model
from tests.helpers import customers


def test_new_rows_are_matched_by_name_and_prepared_alike(sweep, call, tmp_path):
    model, new = sweep(recipe="modern").folder / "best.npz", customers()
    shuffled = new[["plan", "spend", "age"]].rename(columns=str.upper).assign(note="x")
    shuffled.to_csv(tmp_path / "new.csv", sep=";", decimal=",", index=False, encoding="utf-16")
    call(predict, model, tmp_path / "new.csv", "--out", tmp_path / "out.csv")
    out = pd.read_csv(tmp_path / "out.csv")
    assert (out["prediction"] == new["churn"]).mean() > 0.93
    np.testing.assert_allclose(out["p_no"] + out["p_yes"], 1, atol=1e-6)
    new.drop(columns="churn").head(1).to_csv(tmp_path / "one.csv", index=False, header=False)
    call(predict, model, tmp_path / "one.csv", "--out", tmp_path / "out1.csv")
    assert pd.read_csv(tmp_path / "out1.csv")["p_yes"][0] == pytest.approx(out["p_yes"][0], abs=1e-5)
    new.drop(columns="age").to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(InputError, match="no column 'age'"):
        call(predict, model, tmp_path / "new.csv")
    with pytest.raises(InputError, match="would be lost"):
        call(predict, model, tmp_path / "new.csv", "--out", tmp_path / "new.csv")


def test_numbers_can_be_column_names(sweep, call, tmp_path):
    bands = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 2)).round(2), columns=["400", "410"])
    trained = sweep(data=bands.assign(label=np.where(bands["400"] > 0, "up", "down")), recipe="modern")
    bands[["410", "400"]].to_csv(tmp_path / "new.csv", index=False)
    call(predict, trained.folder, tmp_path / "new.csv", "--out", tmp_path / "out.csv")
    guesses = pd.read_csv(tmp_path / "out.csv")["prediction"]
    assert guesses.tolist() == trained.predict(bands)
    assert ((guesses == "up") == (bands["400"] > 0)).mean() > 0.9


def test_pictures_and_two_networks_side_by_side(sweep, call, digits, mnist, tmp_path):
    first, second = (sweep(data=digits, epochs=10, hidden=hidden, seeds=1).folder for hidden in (20, 30))
    Image.fromarray(255 - mnist.test_rows[0][0].reshape(28, 28)).resize((200, 200)).save(tmp_path / "seven.jpg")
    out = call(predict, first, tmp_path / "seven.jpg", "--versus", second)
    assert any(line.count("prediction: 7") == 2 for line in out.splitlines())
    assert "@" in out
    with pytest.raises(InputError, match="0 to 199"):
        call(predict, first, "--index", 200)


def test_a_model_that_cannot_be_used_says_why(sweep, tmp_path):
    content = (sweep().folder / "best.npz").read_bytes()
    np.savez(tmp_path / "foreign.npz", weights=np.ones(3))
    np.savez(tmp_path / "newer.npz", format=2)
    (tmp_path / "cut.npz").write_bytes(content[:-40])
    for name, words in (
        ("missing", "no model file"),
        ("foreign", "not a model"),
        ("cut", "damaged"),
        ("newer", "newer"),
    ):
        with pytest.raises(InputError, match=words):
            Model.load(tmp_path / f"{name}.npz")


def test_amounts_are_predicted_beside_their_ids(sweep, call, tmp_path):
    table = customers().assign(ticket=[f"{at:020}" for at in range(240)], note="x")
    table = table.assign(label=table["age"] / 1e6 + table["spend"] / 1e9)
    table.to_csv(tmp_path / "t.csv", index=False)
    folder = sweep(data=tmp_path / "t.csv", drop=["note"], recipe="modern", lr=0.01).folder
    table.drop(columns=["label", "note"]).assign(Id="007").to_csv(tmp_path / "new.csv", index=False)
    call(predict, folder, tmp_path / "new.csv", "--out", tmp_path / "out.csv")
    out = pd.read_csv(tmp_path / "out.csv", dtype={"ticket": str, "Id": str})
    assert list(out) == ["line", "ticket", "Id", "prediction"]
    assert out["ticket"].equals(table["ticket"])
    assert set(out["Id"]) == {"007"}
    assert np.abs(out["prediction"] - table["label"]).mean() < 0.2 * table["label"].std()
    assert call(predict, folder, "--mistakes", 2).count("off by") == 2
    with pytest.raises(InputError, match="no test rows"):
        call(predict, sweep(test=0).folder, "--index", 0)
