"""Folders that Lightning's CSVLogger wrote."""

import argparse
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
import pytest
import yaml

from experiments.cli import report
from experiments.findings.import_notes import read_runs
from experiments.importers.hparams_file import read_hparams
from mlpcore.errors import InputError
from tests.helpers import ROOT


@pytest.fixture
def logs(tmp_path):
    log = pd.read_csv(ROOT / "tests" / "fixtures" / "exports" / "runs-lightning.csv")
    for number, ((lr, seed), rows) in enumerate(log.groupby(["lr", "seed"])):
        run = tmp_path / "lightning_logs" / f"version_{number}"
        run.mkdir(parents=True)
        rows.drop(columns=["lr", "seed"]).to_csv(run / "metrics.csv", index=False)
        (run / "hparams.yaml").write_text(f"optimizer:\n  lr: {lr}\nseed: {seed}\nsave_dir: out/{number}\n")
    return tmp_path / "lightning_logs"


def test_a_folder_of_logs_needs_no_flags(logs, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["report", str(logs)])
    report.main()
    assert "Best: optimizer.lr=0.01" in capsys.readouterr().out
    assert (logs / "report" / "report.html").exists()
    runs, _ = read_runs(logs.parent)
    assert (runs.factors, runs.metric.name, runs.paired) == (["optimizer.lr"], "val_acc", True)
    assert runs.means == pytest.approx([0.9, 0.85], abs=0.005)


def test_runs_that_crashed_or_diverged_are_named(logs):
    (logs / "version_0" / "metrics.csv").unlink()
    (logs / "version_3" / "hparams.yaml").write_text("{}\n")
    with (logs / "version_4" / "metrics.csv").open("a") as file:
        file.write("7,350,nan,,\n")
    notes = " ".join(note.text for note in read_runs(logs)[1])
    expected = [
        "no val_acc (1)",
        "no settings in hparams.yaml: version_3",
        "Each diverged run (1 in all)",
        "epoch 5 to 7",
    ]
    assert [words for words in expected if words not in notes] == []


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("hparams.yaml", "{}", "save_hyperparameters"),
        ("hparams.yaml", "lr: [", "not valid YAML"),
        ("metrics.csv", "", "holds any scores"),
        ("metrics.csv", "epoch,val_acc,step\n0,0.", "line 2"),
    ],
)
def test_logs_that_cannot_be_read(logs, file, content, words):
    for run in logs.iterdir():
        (run / file).write_text(content)
    with pytest.raises(InputError, match=words):
        read_runs(logs)


def test_python_objects_are_described_and_never_built(tmp_path):
    args = argparse.Namespace(lr=np.float64(0.01), widths=(8, 4), act=np.ndarray, data=PurePosixPath("a"), cap=None)
    args.itself = args
    made = tmp_path / "made"
    path = tmp_path / "hparams.yaml"
    path.write_text(yaml.dump({"args": args}) + f"call: !!python/object/apply:os.mkdir ['{made}']\n")
    assert read_hparams(path) == {
        "args.lr": "0.01",
        "args.widths": "[8,4]",
        "args.act": "ndarray",
        "args.data": "PurePosixPath[a]",
        "args.cap": "null",
        "call": f"mkdir[{made}]",
    }
    assert not made.exists()
