import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hydra.core.global_hydra import GlobalHydra
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from experiments import run_sweep
from experiments.data.loading import load
from experiments.hydra import composition
from experiments.hydra.composition import new_loader
from experiments.hydra.overrides import quote_text_values
from experiments.hydra.planning import plan_sweep
from mlpcore.errors import InputError
from tests.helpers import customers


def plan(*arguments):
    return plan_sweep(new_loader(), [quote_text_values(argument) for argument in arguments], "").plan


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("act=sigmod", r"act=sigmod.*Did you mean sigmoid\?\nact takes sigmoid, tanh"),
        ("lrr=0.1", r"Did you mean lr\?"),
        ("+lrr=0.1", r"Did you mean lr\?"),
        ("lr=abc", "lr takes a number above 0"),
        ("lr=0.1,-1", "lr=-1"),
        ("lr=nan", "lr takes"),
        ("hidden=0", "hidden takes a width"),
        ("epochs=1.5", "whole number"),
        ("loss=cross_entropy out_act=relu", "out_act=softmax"),
        ("target=scalar", "out_act=identity"),
        ("recipe=modren", "Did you mean modern"),
        ("seeds=2,3", "seed=1,2,3"),
        ("name=../up", "no slash"),
        ("lr=0.1,", "Cannot understand"),
        ("lr=range(1,1)", "no values"),
        ("lr=range(1,1e12)", "limit is 100,000"),
        ("lr=range(1,200) hidden=range(1,200)", "limit is 100,000"),
        ("seeds=1000000000000", "limit is 100,000"),
        ("lr=interval(0.1,1)", r"-m search=bayes 'lr=interval\(0.1,1\)'"),
        ("search=tpe lr=interval(0,1)", "lr=0 is not allowed"),
        ("search=tpe", "needs a range"),
    ],
)
def test_bad_overrides_are_explained(arguments, words):
    with pytest.raises(InputError, match=words) as caught:
        _ = plan(*arguments.split()).configurations
    assert len(str(caught.value).splitlines()) <= 3


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"hidden": 10**9}, "GB of memory"),
        ({"augment": "affine"}, "holds none"),
        ({"data": "mnsit"}, "Did you mean mnist"),
    ],
)
def test_what_cannot_be_trained_is_refused_before_anything_is_written(sweep, tmp_path, keys, words):
    with pytest.raises(InputError, match=words):
        sweep(**keys)
    assert not (tmp_path / "results").exists()


def test_hydras_syntax():
    found = plan(
        "lr=range(0.1,0.35,0.1)",
        "act=Sigmoid,'LeakyReLU'",
        "hidden=[],8,[8],[8,4]",
        "seed=1,2",
        "init_scale=${lr}",
        "name=1.10",
    )
    assert found.space.values == {"lr": [0.1, 0.2, 0.3], "act": ["sigmoid", "leaky_relu"], "hidden": [(), (8,), (8, 4)]}
    assert (found.seeds, found.options.name) == ([1, 2], "1.10")
    assert all(one["init_scale"] == one["lr"] for one in found.configurations)


def test_recipes_can_be_swept_and_overridden():
    found = plan("recipe=three_layer,modern", "hidden=7")
    assert [
        (choice["recipe"], one["optimizer"], one["hidden"])
        for choice, one in zip(found.points, found.configurations, strict=True)
    ] == [
        ("three_layer", "sgd", (7,)),
        ("modern", "adam", (7,)),
    ]


def test_overrides_win_over_a_study_and_a_study_can_be_ones_own(tmp_path):
    found = plan("study=dying_relu", "lr=0.5", "epochs=2")
    assert list(found.space.values) == ["act", "out_act", "init"]
    assert {(one["lr"], one["epochs"], one["hidden"]) for one in found.configurations} == {(0.5, 2, (100,))}
    own = tmp_path / "my study.yaml"
    own.write_text("defaults: [{override /recipe: modern}]\nquestion: Why?\nhydra: {sweeper: {params: {batch: '1,2'}}}")
    found = plan(f"study={own}")
    assert ([one["batch"] for one in found.configurations], found.configurations[0]["act"], found.options.question) == (
        [1, 2],
        "relu",
        "Why?",
    )
    own.write_text("epoch: 3")
    with pytest.raises(InputError, match="Did you mean epochs"):
        plan(f"study={own}")


def test_run_sweep_takes_objects_and_leaves_no_trace(tmp_path):
    before, table = Path.cwd(), customers()
    common = {"results": tmp_path, "n_jobs": 1, "seeds": 2}
    framed = run_sweep({"lr": np.array([0.1, 0.5]), "hidden": [[], [4, 4]]}, data=table, label="churn", **common)
    arrays = run_sweep(
        {"epochs": range(1, 3)}, data=(table[["age"]].to_numpy(), table["churn"]), report=False, **common
    )
    assert (len(framed.trials), len(arrays.summary), arrays.best.classes) == (8, 2, ("no", "yes"))
    assert framed._repr_html_().count("data:image/png") >= 5
    assert "Winner" in framed._repr_html_()
    assert Path.cwd() == before
    assert not GlobalHydra.instance().is_initialized()
    advice = next(finding[finding.index("run_sweep(") :] for finding in framed.findings if "run_sweep(" in finding)
    assert len(
        eval(advice, {"run_sweep": lambda *a, **k: run_sweep(*a, **k, n_jobs=1, report=False), "data": table}).trials
    )


@pytest.mark.parametrize("loader", [load_iris, load_wine, load_breast_cancer])
def test_the_modern_recipe_keeps_up_with_logistic_regression_on_small_tables(sweep, loader):
    frame = loader(as_frame=True).frame
    source = load(frame)
    peer = make_pipeline(StandardScaler(), LogisticRegression())
    peer.fit(source.raw[: -source.n_test], source.labels[: -source.n_test])
    assert sweep(data=frame, recipe="modern").summary["test_acc_mean"][0] > peer.score(*source.test_rows) - 0.04


def test_an_edited_recipe_is_seen_by_the_next_sweep_of_the_same_process(tmp_path, monkeypatch):
    conf = shutil.copytree(composition.CONF, tmp_path / "conf")
    monkeypatch.setattr(composition, "CONF", conf)
    for version, epochs in enumerate((3, 4)):
        (conf / "recipe/mine.yaml").write_text(f"# @package _global_\nepochs: {epochs}")
        os.utime(conf / "recipe/mine.yaml", (version, version))
        assert plan_sweep(new_loader(), ["recipe=mine"], "").plan.configurations[0]["epochs"] == epochs
