"""Gradients, train_rows and a user's activation, through whole sweeps."""

import shlex
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from experiments.cli import predict
from experiments.objectives.mlp import layer_table, training_figures
from experiments.reporting.ranking_table import ranking
from experiments.sweeping.build_report import report_on_folder, report_on_folders
from mlpcore import custom_activations, training
from mlpcore.dataset import subsample
from mlpcore.errors import InputError
from mlpcore.exporting import to_onnx
from mlpcore.model import Model

DEEP = {"hidden": [30] * 8, "init": "glorot", "loss": "cross_entropy", "batch": 16, "epochs": 20, "seeds": 2}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"lr": 0.5}, "vanishing_gradients"),
        ({"act": "relu", "init": "normal", "init_scale": 0.05}, "vanishing_gradients"),
        ({"act": "relu", "init": "normal", "init_scale": 1}, "exploding_gradients"),
    ],
)
def test_a_gradient_fault_is_named_and_its_remedy_works(sweep, keys, cause):
    found = sweep(**DEEP | keys)
    assert set(found.trials["diagnosis"]) == {cause}
    (command,) = [finding.command for finding in report_on_folder(found.folder, None).findings if finding.command]
    typed = dict(word.split("=") for word in shlex.split(command) if "=" in word)
    cured = sweep({key: typed[key] for key in typed.keys() - {"data", "results", "seeds"}}, seeds=1)
    assert cured.summary["val_acc_mean"][0] > 0.9


def test_a_trial_that_was_stored_without_gradients_still_reports(sweep, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(training, "DEEP", 99)
        sweep(**DEEP)
    found = sweep(**DEEP)
    assert found.trials["evidence"].str.contains("add monitor=true").all()
    assert not (found.folder / "layers.csv").exists()
    assert set(sweep(**DEEP, monitor=True).trials["diagnosis"]) == {"vanishing_gradients"}


def test_the_figures_show_what_the_tables_hold(sweep):
    found = sweep({"train_rows": [10, 40, None]}, act="tanh", init_scale=3, epochs=3, monitor=True, seeds=1)
    report = report_on_folder(found.folder, None)
    figures = {name: figure for name, *_, figure in training_figures.training_figures(report)}
    held_out, trained = figures["learning_curve"].axes[0].lines
    assert list(held_out.get_xdata()) == [10, 40, 173]
    assert list(held_out.get_ydata()) == list(found.trials["val_acc"])
    assert list(trained.get_ydata()) == list(found.trials["train_acc"])
    layers = pd.read_csv(found.folder / "layers.csv").query("train_rows == 40")
    after, saturated = (
        next(line for line in figures[name].axes[1].lines if line.get_label() == " train_rows=40")
        for name in ("gradients", "units")
    )
    assert list(after.get_ydata()) == list(layers.query("examples == 120")["gradient"])
    assert list(saturated.get_xdata()) == [0, 40, 80, 120]
    assert list(saturated.get_ydata()) == list(layers.groupby("examples")["saturated"].max())
    with pytest.raises(InputError, match=r"layers\.csv is damaged"):
        layer_table.read_layers(report.runs, b"train_rows,seed\n10,0\n")


def test_the_ranking_names_what_ailed_the_other_trials(sweep):
    folder = sweep(seeds=5).folder
    trials = pd.read_csv(folder / "trials.csv", dtype=str, keep_default_na=False)
    trials.assign(diagnosis=["healthy"] * 3 + ["overfit", "unstable"]).to_csv(folder / "trials.csv", index=False)
    assert ranking(report_on_folder(folder, None), 1)[1][0][-1] == ("healthy", "(3/5, 1 overfit, 1 unstable)")


def test_samples_are_nested_and_have_every_class():
    labels = np.repeat([0, 2, 3], [300, 98, 2])
    samples = [subsample(labels, n) for n in (3, 100, 400)]
    assert [np.bincount(labels[sample]).tolist() for sample in samples] == [
        [1, 0, 1, 1],
        [74, 0, 25, 1],
        [300, 0, 98, 2],
    ]
    assert set(samples[0]) < set(samples[1])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"train_rows": 174}, "It takes 2 to 173"),
        ({"train_rows": 160, "folds": 4}, "It takes 2 to 144"),
        ({"train_rows": 50, "baselines": True}, "baselines=false"),
        ({"act": "absent.py:f"}, "needs absent.py"),
        ({"act": "absent.py:f", "engine": "compiled"}, "Leave engine out"),
        ({"plot_format": "svg"}, "report=false"),
    ],
)
def test_what_cannot_be_done_is_refused_before_training(sweep, tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        sweep(**keys)
    assert not (tmp_path / "results").exists()


def test_an_activation_is_retrained_when_edited_and_run_only_when_asked(sweep, tmp_path, table, monkeypatch):
    file, ran = tmp_path / "own.py", tmp_path / "ran"
    code = f"import numpy, pathlib\npathlib.Path({str(ran)!r}).touch()\ndef f(z): return numpy.tanh(z)\n"
    keys = {"act": f"{file}:f", "batch": 16, "seeds": 1}
    file.write_text(code.replace("tanh", "sin"))
    earlier = sweep(**keys)
    file.write_text(code)
    found = sweep(**keys)
    assert found.trials["engine"][0] == "numpy"
    assert found.trials["val_loss"][0] == pytest.approx(sweep(**keys | {"act": "tanh"}).trials["val_loss"][0], rel=1e-4)
    with pytest.raises(InputError, match="different code"):
        report_on_folders([earlier.folder, found.folder], [], None, None, "")

    expected = found.predict(pd.read_csv(table))
    monkeypatch.setattr(custom_activations, "_LOADED", {})  # as in a new process
    ran.unlink()
    model = Model.load(found.folder / "best.npz")
    by_path = replace(model, network=replace(model.network, spec=replace(model.network.spec, act=keys["act"])))
    for saved in (model, Model.from_bytes(by_path.to_bytes(), "")):
        with pytest.raises(InputError, match=r"--act FILE\.py:f"):
            saved.predict(np.zeros((1, model.n_features)))
    with pytest.raises(InputError, match="ONNX cannot hold Python code"):
        to_onnx(model)
    assert not ran.exists()
    out = tmp_path / "out.csv"
    monkeypatch.setattr(
        sys, "argv", ["predict", str(found.folder), str(table), "--act", keys["act"], "--out", str(out)]
    )
    predict.main()
    assert pd.read_csv(out)["prediction"].tolist() == expected
