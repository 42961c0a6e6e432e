import re
import runpy
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hydra_plugins.mlp_sweep import sweepers

from experiments.core.run_keys import RUN_KEYS, listed_name
from experiments.hydra.app.parameters import AppParameters
from tests.helpers import environment, needs_unix, stored

QUIET = "{override hydra/job_logging: none}, {override hydra/hydra_logging: none}"  # and so quicker to compose
CONFIG = f"defaults: [{{model: small}}, _self_, {QUIET}]\n"
CONFIG += "seed: 0\nname: plain\noptim: {lr: 1, twice: '${optim.lr}'}\n"
SCRIPT = """
import os, random, signal, hydra
from parts import BONUS

@hydra.main(config_path="conf", config_name="config", version_base=None)
def main(cfg):
    with open(hydra.utils.to_absolute_path("calls"), "a") as calls:
        calls.write(".")
    seed = cfg.get("seed", 0)
    if cfg.name == "raises":
        raise ValueError("no good")
    if cfg.name == "dies" or (seed == 2 and os.getenv("KILL")):
        os.kill(os.getpid(), signal.SIGKILL)
    if cfg.name == "edits":
        open("conf/model/small.yaml", "w").write("width: 7")
    luck = seed / 100 if "seed" in cfg else random.random()
    return cfg.model.width * cfg.optim.twice + cfg.get("extra", 0) + BONUS + luck

if __name__ == "__main__":
    main()
"""
OURS = "-m hydra/sweeper=mlp_sweep hydra.sweeper.report=false hydra.sweeper.name=a hydra.sweeper.seeds=2"


@pytest.fixture(autouse=True)
def project(write):
    write("conf/config.yaml", CONFIG)
    write("conf/model/small.yaml", "width: 10")
    write("conf/model/big.yaml", "width: 100")
    write("parts.py", "BONUS = 0")
    write("train.py", SCRIPT)


@pytest.fixture
def app(in_hydra, tmp_path, monkeypatch):
    """`python train.py`, in this process. It gives trials.csv, and how many jobs ran."""

    def run(line, before=OURS):
        words = ["train.py", *shlex.split(f"{before} {line}")]
        monkeypatch.setattr(sys, "argv", words)
        monkeypatch.setattr(sys, "orig_argv", ["python3", *words])
        monkeypatch.setattr(sys, "dont_write_bytecode", True)
        monkeypatch.syspath_prepend(tmp_path)
        Path("calls").write_text("")
        try:
            runpy.run_path("train.py", run_name="__main__")
        finally:
            sys.modules.pop("parts", None)
        return pd.read_csv("results/a/trials.csv"), len(Path("calls").read_text())

    return run


def python(line, cwd, **variables):
    words = [sys.executable, *shlex.split(line)]
    return subprocess.run(words, cwd=cwd, env=environment(**variables), capture_output=True, text=True, timeout=240)


def test_groups_nested_and_added_keys_and_a_grid_in_the_config(app, write):
    write("conf/config.yaml", CONFIG + "hydra: {job: {chdir: true}, sweeper: {params: {model: 'glob(*)'}}}")
    trials, _ = app("optim.lr=1,2 +extra=0.5 name=other")
    assert sorted(trials["score"]) == pytest.approx(
        [base + luck for base in (10.5, 20.5, 100.5, 200.5) for luck in (0, 0.01)]
    )
    assert set(trials["params.name"]) == {"other"}
    assert trials["job_dir"].nunique() == 8
    last = trials.iloc[-1]
    overrides = Path(last["job_dir"], ".hydra/overrides.yaml").read_text().split()[1::2]
    assert overrides == [f"model={last['model']}", "+extra=0.5", "name=other", "optim.lr=2", "seed=1"]


def test_a_suggested_command_runs_and_reuses_what_is_stored(app, write):
    write("conf/config.yaml", CONFIG + "hydra: {sweeper: {question: Why}}")
    app("optim.lr=0.5,1.0 +extra=3 'name=\"a, b\"' hydra.sweeper.version=v1")
    findings = Path("results/a/findings.md").read_text("utf-8")
    suggested = re.search(r"python train\.py (-m .*optim\.lr=0\.5,1\.0,2\.0,4\.0[^`\n]*)", findings)[1]
    trials, n_jobs = app("hydra.sweeper.report=false hydra.sweeper.name=a", before=suggested)
    assert (len(trials), n_jobs, set(trials["params.name"])) == (8, 4, {"a, b"})
    assert "Why" in findings
    assert "Why" not in Path("results/a/findings.md").read_text("utf-8")


def test_what_changes_a_result_retrains_and_nothing_else_does(app, write, monkeypatch):
    write("conf/model/small.yaml", "width: ${oc.decode:${oc.env:WIDTH}}\npart: {_target_: layers.Dense}")
    write("layers.py", "Dense = 1")
    monkeypatch.setenv("WIDTH", "10")
    assert app("seed=5")[1] == 1
    write("conf/model/big.yaml", "width: 200")
    write("parts.py", "BONUS = 0  # a comment")
    assert app("seed=5 optim.lr=1")[1] == 0
    edits = {
        "parts.py": "BONUS = 1",
        "train.py": SCRIPT + "x = 1",
        "layers.py": "",
        "conf/config.yaml": CONFIG + "x: 1",
    }
    for name, text in edits.items():
        write(name, text)
        assert app("seed=5")[1] == 1
    monkeypatch.setenv("WIDTH", "20")
    assert app("seed=5")[0]["score"].tolist() == [21.05]


def test_zip_a_race_and_a_search(app):
    trials, _ = app("optim.lr=1,2 model=big,small hydra.sweeper.zip=[optim.lr,model] hydra.sweeper.seeds=auto")
    assert trials[trials["seed"] == 0]["score"].tolist() == [100, 20]
    trials, _ = app("optim.lr=interval(1,2) hydra.sweeper.search=random hydra.sweeper.budget=1 seed=0")
    assert (trials["score"] - trials["seed"] / 100).tolist() == pytest.approx(10 * trials["optim.lr"])
    assert set(trials["stage"]) == {"explore", "confirm"}


def test_an_app_with_no_seed_gets_the_global_generators_seeded(app, write):
    write("conf/config.yaml", CONFIG.replace("seed: 0\n", ""))
    assert app("")[0]["score"].tolist() == pytest.approx([10.8444218, 10.1343642])


@pytest.mark.parametrize(
    ("name", "evidence"), [("raises", "ValueError: no good"), ("edits", "config was edited during the sweep")]
)
def test_a_job_fails_alone(app, name, evidence):
    with pytest.raises(SystemExit, match=evidence):
        app(f"name=plain,{name}")
    trials = pd.read_csv("results/a/trials.csv")
    assert trials["status"].tolist()[:2] == ["ok", "ok"]
    assert trials["status"].iloc[-1] == "failed"


@pytest.mark.parametrize(
    ("line", "edit", "words"),
    [
        ("optim.lrr=1,2", {}, "optim.lrr"),
        ("model=small,bog", {}, "model/bog"),
        ("hydra.sweeper.n_jobs=2", {}, "hydra/launcher=joblib"),
        ("+hydra.sweeper.metrik=a", {}, "Did you mean metric"),
        ("hydra.sweeper.seed_key=sed", {}, "Did you mean seed"),
        ("optim.lr=interval(1,2)", {}, r"python train.py -m .* hydra.sweeper.search=bayes"),
        ("", {"conf/config.yaml": CONFIG.replace("seed: 0", "run: {seed: 0}")}, "seed_key=run.seed"),
        ("", {"train.py": SCRIPT.replace("return ", "")}, "returns nothing"),
        ("", {"parts.py": "BONUS = 0\ndef f(): import experiments", "experiments/__init__.py": ""}, "same name"),
    ],
)
def test_what_cannot_work_is_refused_before_any_job(app, write, capsys, line, edit, words):
    for name, text in edit.items():
        write(name, text)
    with pytest.raises(SystemExit, match="2"):
        app(line)
    assert re.search(words, capsys.readouterr().err)
    assert not Path("calls").read_text()


def test_the_plugin_lists_every_run_key_that_works():
    refused = set(AppParameters.refused)
    assert set(map(listed_name, sweepers.RUN_KEYS)) - refused == RUN_KEYS.keys() - refused


@needs_unix
def test_a_killed_sweep_keeps_its_jobs_beside_a_users_own_package(app, write, tmp_path):
    write("experiments/__init__.py", "")
    assert python(f"train.py {OURS} hydra.sweeper.seeds=4", tmp_path, KILL="1").returncode == -signal.SIGKILL
    trials, n_jobs = app("hydra.sweeper.seeds=4")
    assert (len(trials), n_jobs) == (4, 2)


@pytest.mark.parametrize("launcher", ["joblib hydra.launcher.n_jobs=2", "submitit_local"])
@needs_unix
def test_a_job_whose_process_dies_fails_alone(write, tmp_path, launcher):
    write("experiments/__init__.py", "")
    done = python(f"train.py {OURS} name=dies,plain seed=0 hydra/launcher={launcher}", tmp_path)
    assert done.returncode == 1, done.stderr
    assert pd.read_csv(tmp_path / "results/a/trials.csv")["status"].tolist() == ["failed", "ok"]


@needs_unix
def test_a_preempted_job_exits_and_its_trial_has_not_failed(app, write, tmp_path):
    write("train.py", SCRIPT.replace('raise ValueError("no good")', "signal.raise_signal(signal.SIGUSR2)"))
    before = signal.signal(signal.SIGUSR2, lambda *_: sys.exit(-1))  # as submitit does once it has requeued the job
    try:
        with pytest.raises(SystemExit, match="-1"):
            app("name=raises")
    finally:
        signal.signal(signal.SIGUSR2, before)
    assert stored(tmp_path) == 0


def test_being_installed_disturbs_no_other_app(write, tmp_path):
    write("parts.py", "import atexit, sys\nBONUS = 0\natexit.register(lambda: print(*sys.modules))")
    loaded = python("train.py", tmp_path).stdout.split()
    assert "hydra_plugins.mlp_sweep.sweepers" in loaded
    assert not {"experiments", "mlpcore", "numpy"} & set(loaded)
    write("experiments/mine.py", "BONUS = 0")
    write("parts.py", "from experiments.mine import BONUS")
    assert python("train.py", tmp_path).returncode == 0


def test_jobs_folders_can_be_named_after_their_overrides(app):
    trials, _ = app("optim.lr=1,2 'hydra.sweep.subdir=${hydra.job.override_dirname}'")
    names = [Path(folder).name for folder in trials["job_dir"]]
    assert names == [f"optim.lr={lr},seed={seed}" for lr in (1, 2) for seed in (0, 1)]


def test_a_key_of_one_choice_points_to_when_which_works_with_skip_and_ablate(app, write, capsys):
    write("conf/model/big.yaml", "{width: 100, depth: 1}")
    grid = "model=small,big model.depth=2,3 hydra.sweeper.seeds=1"
    with pytest.raises(SystemExit):
        app(grid)
    when = re.search(r"model=small has no model\.depth.*\nadd ('.*?')", capsys.readouterr().err)[1]
    trials, _ = app(f"{grid} {when} 'hydra.sweeper.skip=[{{model.depth:3}}]'")
    assert (trials["model"].tolist(), trials["model.depth"].fillna(0).tolist()) == (["small", "big"], [0, 2])
    trials, n_jobs = app(f"model=big,small model.depth=2,3 hydra.sweeper.seeds=1 {when} hydra.sweeper.ablate=true")
    assert (trials["model.depth"].fillna(0).tolist(), n_jobs) == ([2, 0, 3], 1)


def test_tuples_make_a_front_and_another_pick_runs_no_job(app, write):
    returns = 'return cfg.model.width * cfg.optim.twice + cfg.get("extra", 0) + BONUS + luck'
    write("train.py", SCRIPT.replace(returns, "return iter([(cfg.model.width, 1), (5, cfg.model.width)])"))
    line = "model=small,big hydra.sweeper.seeds=1 'hydra.sweeper.metric=[acc,ms]' 'hydra.sweeper.minimize=[false,true]'"
    assert app(line)[0][["acc", "ms"]].values.tolist() == [[5, 10], [5, 100]]
    assert pd.read_csv("results/a/summary.csv").query("pareto")["model"].tolist() == ["small"]
    trials, n_jobs = app(f"{line} hydra.sweeper.pick=best")
    assert (trials[["acc", "ms"]].values.tolist(), n_jobs) == ([[10, 1], [100, 1]], 0)
