import re

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

from experiments.core.run_keys import RUN_KEYS
from experiments.hydra.composition import CONF
from experiments.objectives.mlp import trainer
from experiments.sweeping import drawing_ahead
from mlpcore.errors import InputError
from mlpcore.spec import DEFAULTS
from tests.helpers import run, trials_of

STUDIES = sorted(path.stem for path in (CONF / "study").glob("*.yaml"))


def test_the_main_job_its_report_and_its_network(tmp_path):
    out = run("sweep", "lr=0.2,0.004", "-m", "act=sigmoid,tanh", "n_jobs=2", cwd=tmp_path)
    (folder,) = [path for path in (tmp_path / "results").iterdir() if path.is_dir()]
    assert [path.name for path in tmp_path.iterdir()] == ["results"]
    trials, summary = pd.read_csv(folder / "trials.csv"), pd.read_csv(folder / "summary.csv")
    assert set(DEFAULTS) < set(trials)
    assert len(trials) == 40
    assert set(trials["status"]) == {"ok"}
    # An independent implementation's means and deviations over seeds.
    independent = {
        (0.2, "sigmoid"): (91.0, 0.5),
        (0.004, "sigmoid"): (55, 5),
        (0.2, "tanh"): (32, 11),
        (0.004, "tanh"): (62, 11),
    }
    for row in summary.itertuples():
        mean, deviation = independent[row.lr, row.act]
        assert 100 * row.test_acc_mean == pytest.approx(mean, abs=deviation)
    assert summary["val_acc_mean"].is_monotonic_decreasing
    assert len(pd.read_csv(folder / "curves.csv")) == 400
    assert set(pd.read_csv(folder / "importance.csv")["term"]) == {"lr", "act", "act:lr", "noise"}
    assert pd.read_csv(folder / "comparisons.csv").set_index("a")["verdict"].to_dict() == {
        "0.004": "worse",
        "sigmoid": "better",
    }
    data = yaml.safe_load((folder / "config.yaml").read_bytes())["data"]
    assert (data["n_rows"], data["n_features"], data["n_classes"]) == (70_000, 784, 10)
    for name in ("by_lr", "by_act", "heatmap", "curves", "importance", "confusion", "mistakes", "weights"):
        assert np.asarray(Image.open(folder / f"plots/{name}.png").convert("L")).std() > 10
    findings = (folder / "findings.md").read_text("utf-8")
    for words in (
        "Best: lr=0.2 act=sigmoid",
        "best lr depends on act",
        "had saturated units",
        "lr=0.1,0.2,0.4,0.8",
    ):
        assert words in findings
        assert words in " ".join(out.split())
    assert "act=sigmoid was still improving" in findings
    assert len(out.partition("could be the best.")[2].partition("Trained")[0].split()) <= 150

    written = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    for name in ("report.html", "findings.md", "summary.csv"):
        (folder / name).unlink()
    (tmp_path / "results/trials.db").unlink()
    run("report", folder, cwd=tmp_path)
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == written

    drawn = run("predict", folder / "best.npz", "--index", 0, cwd=tmp_path)
    assert "prediction: 7" in drawn
    assert "label: 7 (right)" in drawn
    assert drawn.count("@") > 50
    best = trials.sort_values("val_acc").iloc[-1]
    assert f"gets {round(10_000 * (1 - best['test_acc']))} of" in run("predict", folder, "--mistakes", cwd=tmp_path)


def test_one_worker_and_two_give_the_same_trials(sweep, digits, tmp_path):
    one, two = (
        sweep({"act": ["sigmoid", "tanh"], "batch": [1, 32]}, data=digits, n_jobs=n, results=tmp_path / str(n))
        for n in (1, 2)
    )
    pd.testing.assert_frame_equal(trials_of(one.folder), trials_of(two.folder), check_exact=True)


@pytest.mark.parametrize("study", STUDIES)
def test_every_study_runs(study, sweep, digits, table):
    fewer = {"train_rows": "10,30,100,300", "min_rows": 1} if study == "overfitting" else {}
    found = sweep(fewer, study=study, data=table if study == "tabular" else digits, seeds=2, epochs=1)
    declared = yaml.safe_load((CONF / f"study/{study}.yaml").read_bytes())
    sizes = [len(yaml.safe_load(f"[{values}]")) for values in declared["hydra"]["sweeper"]["params"].values()]
    assert len(found.summary) == (sizes[0] if "zip" in declared else np.prod(sizes))
    assert (found.folder / "findings.md").read_text("utf-8").startswith(f"# {declared['question']}")


def test_a_tables_scaling_is_refused_for_images_before_training(sweep, digits, tmp_path):
    with pytest.raises(InputError, match="holds images"):
        sweep(study="tabular", data=digits)
    assert not (tmp_path / "results").exists()


def test_help_and_the_resolved_config(tmp_path):
    shown = run("sweep", "--help", cwd=tmp_path)
    assert all(
        re.search(rf"^  {word}\b", shown, re.MULTILINE)
        for word in (*DEFAULTS, *(key.removeprefix("run.") for key in RUN_KEYS), *STUDIES, "dense100", "three_layer")
    )
    config = yaml.safe_load(run("sweep", "recipe=dense100", "--cfg", "job", "lr=0.5", cwd=tmp_path))
    assert (config["hidden"], config["lr"], config["seeds"]) == (100, 0.5, 10)


def test_a_single_run_with_an_awkward_path_and_a_study_in_the_users_own_conf(table, tmp_path):
    table.rename(tmp_path / "mes données #1.csv")
    (tmp_path / "conf/study").mkdir(parents=True)
    (tmp_path / "conf/study/mine.yaml").write_text("# @package _global_\nepochs: 2\n")
    words = ["data=mes données #1.csv", "--config-dir", "conf", "study=mine", "seed=4", "n_jobs=1", "name=a"]
    assert "ran once" in " ".join(run("sweep", *words, cwd=tmp_path).split())
    assert trials_of(tmp_path / "results/a")[["seed", "epochs"]].to_numpy().tolist() == [[4, 2]]


@pytest.mark.parametrize("launcher", ["basic", "joblib"])
def test_the_stock_sweeper_trains_and_stores(sweep, table, tmp_path, launcher, monkeypatch):
    words = [
        "-m",
        "hydra/sweeper=basic",
        f"hydra/launcher={launcher}",
        f"data={table}",
        "lr=0.1,0.3",
        "seeds=3",
        "n_jobs=1",
    ]
    out = run("sweep", *words, cwd=tmp_path)
    calls, train = [], trainer.train
    monkeypatch.setattr(trainer, "train", lambda *given: calls.append(1) or train(*given))
    summary = sweep({"lr": [0.1, 0.3]}).summary
    assert all(f"{mean:.2%} mean validation" in out for mean in summary["val_acc_mean"])
    assert len(calls) == 1


@pytest.mark.parametrize(
    "words",
    ["act=sigmod", "-m +lrr=0.1", "-m loss=cross_entropy out_act=auto,relu", "hydra/launcher=none", "lr=${oops}"],
)
def test_bad_input_gets_a_few_lines_and_trains_nothing(tmp_path, words):
    message = run("sweep", *words.split(), cwd=tmp_path, status=2)
    assert message.startswith("Error: ")
    assert len(message.splitlines()) <= 4
    assert not list(tmp_path.iterdir())


def test_a_repeat_takes_the_earlier_figures_unless_they_were_touched(sweep, monkeypatch):
    drawn, draw = [], drawing_ahead.figure_files
    monkeypatch.setattr(drawing_ahead, "figure_files", lambda report: drawn.append(1) or draw(report))
    first, second = (sweep(report=True).folder for _ in range(2))
    assert len(drawn) == 1
    assert first != second
    assert (second / "report.html").read_bytes() == (first / "report.html").read_bytes()
    for folder in (first, second):
        (folder / "plots/curves.png").write_text("scribbled on")
    assert (sweep(report=True).folder / "plots/curves.png").read_bytes().startswith(b"\x89PNG")
