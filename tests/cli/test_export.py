import json

import numpy as np
import onnxruntime
import pandas as pd
import pytest

from experiments import export
from mlpcore.errors import InputError
from tests.helpers import ROOT, customers


def test_the_file_says_enough_to_repeat_a_sweeps_predictions(sweep, call, tmp_path):
    swept = sweep(recipe="tabular", epochs=5, seeds=1)
    assert "age, spend, plan=" in call(export, swept.folder, "--out", tmp_path / "new" / "churn.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "new" / "churn.onnx")
    features = json.loads(session.get_modelmeta().custom_metadata_map["features"])
    rows = pd.get_dummies(customers(), prefix_sep="=")[features].to_numpy(np.float32)
    assert session.run(["prediction"], {"features": rows})[0].tolist() == swept.predict(customers())


def test_a_file_that_cannot_be_written_is_named_and_leaves_nothing(call, tmp_path):
    released = ROOT / "tests/fixtures/format1/sweep"
    (tmp_path / "taken.onnx").mkdir()
    for out in ("taken.onnx", "best.npz"):
        with pytest.raises(InputError, match=out):
            call(export, released, "--out", tmp_path / out)
    assert [path.name for path in tmp_path.iterdir()] == ["taken.onnx"]
