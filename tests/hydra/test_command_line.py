import copy
import os
import subprocess
import sys

import pytest
import yaml
from hydra.core.config_store import ConfigStore

from experiments.cli.tab_completion import completions
from experiments.hydra.composition import CONF, new_loader
from experiments.hydra.overrides import Assignment
from experiments.hydra.planning import plan_sweep
from mlpcore.errors import InputError
from tests.helpers import environment

GLOBAL = "# @package _global_\n"


@pytest.fixture(autouse=True)
def files(write):
    write("own/bare.yaml", "lr: 0.5\nepochs: 3\n")
    write("own/built.yaml", "defaults: [config, {override recipe: modern}, _self_]\nlr: 0.5\n")
    write("own/size/wide.yaml", GLOBAL + "hidden: 300\n")
    write("own/size/thin.yaml", GLOBAL + "hidden: 3\n")
    write("own/recipe/mine.yaml", GLOBAL + "lr: 0.7\n")
    write("alone/config.yaml", "defaults: [{override recipe: mine}]\nhydra: {searchpath: ['file://own']}")
    write("messy/data/table.csv", "")
    grid = "hydra: {sweeper: {params: {epochs: '2,${batch}'}}}"
    write("both.yaml", "defaults: [{override /recipe: modern}]\nbatch: 5\nleak: ${lr}\n" + grid)
    write("launched.yaml", "defaults: [{override /hydra/launcher: joblib}]")


@pytest.mark.parametrize(
    ("line", "key", "values"),
    [
        ("-cd own -cn bare recipe=modern lr=1,2", "epochs", [3, 3]),
        ("-m -cd own -cn built.yaml", "optimizer", ["adam"]),
        ("-cp alone act=tanh,relu", "lr", [0.7, 0.7]),
        ("-cd own +size=glob(*)", "hidden", [(3,), (300,)]),
        ("hydra.searchpath=[file://own] recipe=mine", "lr", [0.7]),
        ("""-m '++hydra.sweeper.params.lr="0.1,0.2"'""", "lr", [0.1, 0.2]),
        ("hidden=[${epochs},4] epochs=2,3", "hidden", [(2, 4), (3, 4)]),
        ("recipe=modern ~optimizer +lr=0.3", "optimizer", ["sgd"]),
        ("-cd own -cn built recipe=null ~study", "optimizer", ["sgd"]),
        ("study=both.yaml", "epochs", [2, 5]),
        ("study=both.yaml lr=0.5 epochs=1", "leak", [0.5]),
    ],
)
def test_hydras_ways_to_set_a_key(planned, line, key, values):
    assert [settings[key] for settings in planned(line).configurations] == values


def test_a_glob_of_recipes_and_hydras_interpolations(planned, tmp_path):
    plan = planned("recipe=glob(*,exclude=tab*) results=${hydra:runtime.cwd}/out")
    assert {*plan.space.values["recipe"], "tabular"} == {path.stem for path in (CONF / "recipe").iterdir()}
    assert plan.options.root == tmp_path / "out"
    planned("hydra.run.dir=lr_${lr}")
    assert (tmp_path / "lr_0.2").is_dir()


def test_what_is_shown_is_what_is_trained(command, write):
    shown = yaml.safe_load(command("--cfg job -cd own -cn bare --resolve leak=${lr}"))
    assert (shown["lr"], shown["leak"], shown["act"]) == (0.5, 0.5, "sigmoid")
    write("train.py", "def main(rate, depth=2): ...")
    shown = yaml.safe_load(command("objective=train.py:main rate=1 --cfg job"))
    assert (shown["rate"], shown["depth"], "act" in shown) == (1, 2, False)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--lr 0.1", "no flag --lr"),
        ("-m --cfg job", "only one of"),
        ("--resolve", "goes with --cfg"),
        ("-cd own -cn other", "no config file other.yaml"),
        ("-cd nowhere", "no folder"),
        ("-cd messy data=a.csv", "hides the key"),
        ("act=glob(*)", "matches nothing"),
        ("lr=tag(log,range(1,9))", "only tag is log"),
        ("lr@x=1", "package"),
        ("lr=1,2 name=lr_${lr}", "cannot refer to the swept lr"),
        ("recipe=modern,three_layer leak=0,${lr}", "cannot refer to the swept lr"),
        ("hydra/sweeper=mlp_sweep", "app of your own"),
    ],
)
def test_what_cannot_work_is_refused(planned, line, words):
    with pytest.raises(InputError, match=words):
        planned(line)


def test_a_launcher_in_a_file_is_never_dropped(planned, sweep, capsys):
    with pytest.raises(SystemExit):
        planned("study=launched.yaml")
    assert "Add -m" in capsys.readouterr().err
    with pytest.raises(InputError, match="hydra/launcher works only on the command line"):
        sweep(study="launched.yaml")


def test_another_sweeper_cannot_race(command, capsys):
    with pytest.raises(SystemExit):
        command("hydra/sweeper=basic seeds=auto")
    assert "seeds=auto needs the project's own sweeper" in capsys.readouterr().err


def test_from_python_hydras_store_is_neither_written_nor_read(in_hydra):
    store = ConfigStore.instance()
    store.store("config", {"defaults": ["theirs"]})
    store.store("big", {}, group="hidden")
    before = copy.deepcopy(store.repo)
    assert plan_sweep(new_loader(), ["study=both.yaml", "hidden=7"], "").plan.configurations[0]["hidden"] == (7,)
    own_group = ["hydra.searchpath=[file://own]", Assignment("+size", ["thin"], swept=True)]
    assert plan_sweep(new_loader(), own_group, "").plan.configurations[0]["hidden"] == (3,)
    assert store.repo == before


def test_the_script_beside_a_users_own_packages_and_without_assertions(write, tmp_path):
    for package in ("experiments", "conf"):
        write(f"{package}/__init__.py", "raise SystemExit('ours was hidden')")
    write("bin/mlp-sweep", "from mlp_sweep_script import main; main()")

    def script(*words):
        env = environment(first_on_path=tmp_path, PYTHONOPTIMIZE="1")
        done = subprocess.run([sys.executable, "bin/mlp-sweep", *words], cwd=tmp_path, env=env, capture_output=True)
        return (done.stdout + done.stderr).decode()

    assert f"{os.linesep}mlp-sweep -m search=bayes 'hidden=range(1,3)'" in script(
        "hidden=range(1,3)", "lr=interval(1,2)"
    )
    assert "lr={'a': 1} is not allowed" in script("lr={a:1}")
    assert script("report", "--help").startswith("usage: mlp-sweep report")
    assert "Did you mean predict?" in script("predcit")


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("mlp-sweep repo", ["report", "report="]),
        ("mlp-sweep -m repo", ["report="]),
        ("mlp-sweep -m lr=1,2 act=tanh,sig", ["act=tanh,sigmoid"]),
        ("mlp-sweep recipe=mo", ["recipe=modern"]),
        ("mlp-sweep study=bo", ["study=both.yaml"]),
        ("mlp-sweep data=messy/d", ["data=messy/data/"]),
        ("mlp-sweep report al", ["alone/"]),
    ],
)
def test_completion(in_hydra, line, offers):
    assert completions(line) == offers
