"""Most of these commands are shell scripts, which start much sooner than Python."""

import re
import shlex
import sys
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import psutil
import pytest

from experiments import run_sweep
from experiments.core.trial import StopRule, TrialRow
from experiments.executors.runner import Runner
from experiments.hydra.composition import new_loader
from experiments.hydra.planning import plan_sweep
from experiments.objectives.command.objective import CommandObjective
from mlpcore.errors import InputError
from tests.helpers import gone, needs_unix, wait_for

pytestmark = needs_unix


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


sweep = partial(run_sweep, n_jobs=1, report=False, seeds=1)


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    Path(name).chmod(0o755)


def prepared(line):
    keys, words = map(shlex.split, line.split(" -- "))
    objective, plan = plan_sweep(new_loader(), keys, line, objective=CommandObjective(words))
    objective.prepare(plan)
    return objective, plan


def trials(objective, plan):
    return [objective.trials(settings, [0])[0] for settings in plan.configurations]


def test_values_are_arguments_and_scores_come_from_the_output():
    script = 'printf "%s\\n" "$@" > "$MLP_SWEEP_TRIAL_DIR/args"; test $6 = 3 && echo bad lr && exit 7\n'
    write("train", f'#!/bin/sh\n{script}echo "loss=9 acc=$8"; echo "val_acc: 1$6"; echo "loss: $6.$8" >&2')
    text = "a b; touch $(echo x) *"
    run = partial(sweep, command=["./train"], text=text, seeds=2, **{"params.gpus": 4})
    found = run({"lr": [1, 2, 3]}, metric="loss")
    assert found.trials["loss"][:4].tolist() == [1.0, 1.1, 2.0, 2.1]
    assert found.trials["evidence"][4] == "exit status 7: bad lr"
    assert found.curves["loss"][:2].tolist() == [9, 1]
    assert (found.best_dir / "args").read_text().splitlines() == [
        "--text",
        text,
        "--gpus",
        "4",
        "--lr",
        "1",
        "--seed",
        "0",
    ]
    assert "val_acc: 11" in (found.folder / found.trials["log"][0]).read_text()
    assert found.best_params == {"lr": 1}

    again = run({"lr": [1, 2]}, metric="val_acc")
    assert (again.best_params, again._finished.n_trained) == ({"lr": 2}, 0)
    suggested = re.search(r"experiments.sweep -m (.*lr=.*)", str(again))[1]
    assert suggested.endswith(" -- ./train")
    assert prepared(suggested)[1].configurations[0].items() >= {"text": text, "params.gpus": 4}.items()


def test_the_digest_covers_the_code_that_a_command_reaches_and_no_more():
    files = {
        "run.sh": "python src/train.py",
        "src/train.py": "import model",
        "src/model.py": "def f():\n    from experiments import layers",
        "src/experiments/layers.py": "N = 1",
        "a.yaml": "n: 1",
        "b.yaml": "n: 2",
        "flat.ini": "n = 1",
        "out.txt": "",
        "unused.py": "",
    }
    for name, text in files.items():
        write(name, text)

    planned = cache(lambda line: prepared(line)[1])

    def digests(line):
        (objective := CommandObjective(line.partition(" -- ")[2].split())).prepare(planned(line))
        return [trial.digest for trial in trials(objective, planned(line))]

    def changed_by(name, more="\nM = 2", line="size=a,b -- sh run.sh {size}.yaml --ini=flat.ini --out out.txt"):
        before = digests(line)
        write(name, Path(name).read_text() + more)
        return list(map(str.__ne__, before, digests(line)))

    for name in ("run.sh", "src/train.py", "src/experiments/layers.py", "flat.ini"):
        assert changed_by(name) == [True, True], name
    assert changed_by("b.yaml") == [False, True]
    assert changed_by("out.txt") == changed_by("unused.py") == changed_by("src/model.py", " # why") == [False, False]
    assert changed_by("src/model.py", line=f"x=1 -- {sys.executable} -m src.model") == [True]
    assert changed_by("unused.py", line="watch=[unused.py] -- sh run.sh") == [True]


def test_a_script_that_is_edited_during_the_sweep_leaves_no_result_under_its_old_digest():
    write("train.sh", original := 'test $2 = 2 && echo "echo score=99" >> train.sh\necho score=$2\n')
    found = sweep({"x": [1, 2, 3]}, command=["sh", "train.sh"])
    assert found.trials["status"].tolist() == ["ok", "failed", "failed"]
    assert set(found.trials["evidence"][1:]) == {"train.sh changed during the sweep"}
    write("train.sh", original)
    objective, plan = prepared("x=1,2,3 -- sh train.sh")
    with Runner(objective, plan.options) as runner:
        assert [bool(runner.store.result(trial)) for trial in trials(objective, plan)] == [True, False, False]


def test_pruning_and_a_timeout_end_every_child():
    # One child has a session of its own, as torchrun's workers do, and another has lost its parent.
    write("train.sh", "setsid sleep 60 & echo $! >> pids; (sleep 60 & echo $! >> pids); echo acc=1; echo acc=2; wait")
    objective, plan = prepared("metric=acc timeout=0.3 n_jobs=1 -- sh train.sh")
    (whole,) = trials(objective, plan)
    with Runner(objective, plan.options) as runner:
        for trial in (pruned := replace(whole, stop_rule=StopRule("acc", 1, [(2, 5)])), whole):
            runner.run([TrialRow({}, trial, {})])
            pids = map(int, Path("pids").read_text().split())
            children = [psutil.Process(pid) for pid in pids if psutil.pid_exists(pid)]
            wait_for(partial(gone, children), seconds=5)
    assert len(Path("pids").read_text().split()) == 4
    assert (runner.results[pruned.digest].status, runner.results[pruned.digest].curve["acc"]) == ("pruned", [1, 2])
    assert "timeout" in runner.results[whole.digest].error
    assert "acc=2" in runner.results[whole.digest].log


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (
            "echo val_loss=1 acc=2; echo done",
            r"(?s)no val_los\. Did you mean val_loss\?.*  done\n.*names: val_loss, acc",
        ),
        ("echo error: unrecognized arguments: $3 $4; exit 2", r"(?s)does not take --seed.*-- sh t.sh --lr \{lr\}$"),
    ],
)
def test_a_command_that_does_not_fit_stops_the_sweep(script, words):
    write("t.sh", script)
    with pytest.raises(InputError, match=words):
        sweep({"lr": [1, 2]}, command=["sh", "t.sh"], metric="val_los")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"command": "sh t.py"}, "list of words"),
        ({"command": []}, "empty"),
        ({"command": ["no-such-program"]}, "no program"),
        ({"command": ["t.py"]}, "-- python t.py"),
        ({"objective": "t.py"}, "-- python t.py"),
        ({"command": ["sh", "{rl}"], "lr": 1}, "no key fills"),
        ({"command": ["sh", "{seed}"], "lr": 1}, "never see lr"),
        ({"command": ["sh"], "lr": object()}, "cannot be an argument"),
        ({"command": ["sh"], "data": ([[1]], [1])}, "object as data"),
        ({"command": ["sh"], "label": "y"}, "params.label"),
        ({"command": ["sh"], "pick": "top"}, "last"),
    ],
)
def test_what_cannot_work_is_refused_before_training(keys, words):
    Path("t.py").touch()
    with pytest.raises(InputError, match=words):
        sweep(**keys)
    assert not Path("results").exists()


def test_beside_an_objective_command_is_a_parameter():
    assert sweep(objective=lambda command: len(command), command=["a", "b"]).trials["score"].tolist() == [2]
