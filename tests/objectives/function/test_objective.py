import random
import re
import shlex
import textwrap
import threading
from functools import partial

import numpy as np
import pandas as pd
import pytest

from experiments import run_sweep
from experiments.hydra.composition import new_loader
from experiments.hydra.overrides import quote_text_values
from experiments.hydra.planning import plan_sweep
from experiments.sweeping.run import run_plan
from mlpcore.errors import InputError


@pytest.fixture
def sweep(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return partial(run_sweep, n_jobs=1, report=False, seeds=3)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text))


def command(line):
    return run_plan(*plan_sweep(new_loader(), [quote_text_values(word) for word in shlex.split(line)], line))


def bowl(lr, depth=2, seed=0):
    return {"loss": (np.log10(lr) + 2) ** 2 + depth + seed / 100, "size": 7 * depth}


def test_a_loss_is_ranked_in_its_own_units_and_direction(sweep):
    found = sweep({"lr": [0.1, 0.01, 0.0001]}, objective=bowl, depth=40, metric="loss", minimize=True, report=True)
    assert found.summary["lr"].tolist() == [0.01, 0.1, 0.0001]
    assert found.summary["loss_mean"].tolist() == pytest.approx([40.01, 41.01, 44.01])
    assert set(found.trials["size"]) == {280}
    assert found.best is None
    assert "40.01" in found.findings[0]
    assert "%" not in found.findings[0].replace("95%", "")
    assert (found.folder / "plots/by_lr.png").exists()
    lenient = sweep({"lr": [0.1, 0.01]}, objective=bowl, minimize=True, margin=50)
    assert lenient.comparisons["verdict"].tolist() == ["equivalent"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"lr": 1, "dept": 3}, r"no key dept\. Did you mean depth\?"),
        ({"depth": 3}, "bowl needs lr"),
        ({"lr": 1, "label": "y"}, "label does not apply"),
        ({"lr": 1, "recipe": "modern"}, "built-in network"),
        ({"lr": 1, "objective": "nowhere.py:train"}, "no file nowhere.py"),
        ({"lr": 1, "objective": "json"}, "FILE.py:NAME"),
        ({"lr": 1, "objective": "json:JSONDecodr"}, r"Did you mean JSONDecoder\?"),
        ({"lr": 1, "objective": 3}, "neither"),
    ],
)
def test_what_a_signature_rules_out_is_refused_before_anything_runs(sweep, tmp_path, keys, words):
    with pytest.raises(InputError, match=words):
        sweep(**{"objective": bowl} | keys)
    assert not list(tmp_path.iterdir())


def test_a_misspelt_metric_stops_at_the_first_trial(sweep, tmp_path):
    def train(seed):
        (tmp_path / f"ran{seed}").touch()
        return {"accuracy": 1}

    with pytest.raises(InputError, match=r"Did you mean accuracy\?"):
        sweep(objective=train, metric="acuracy")
    assert [path.name for path in tmp_path.glob("ran*")] == ["ran0"]


def test_a_generator_gives_curves_and_nan_is_a_divergence(sweep):
    def train(lr, seed):
        for epoch in range(3):
            yield {"epoch": epoch, "loss": np.nan if lr > 1 and epoch else lr / (1 + epoch) + seed}

    found = sweep({"lr": [0.6, 0.3, 2]}, objective=train, minimize=True, report=True)
    first = found.curves.query("lr == 0.6 and seed == 0")
    assert first[["epoch", "loss"]].to_numpy().tolist() == [[1, 0.6], [2, 0.3], [3, 0.2]]
    assert found.trials.groupby("lr")["status"].first().to_dict() == {0.3: "ok", 0.6: "ok", 2: "diverged"}
    assert found.summary["loss_mean"].tolist() == pytest.approx([1.1, 1.2, 2.2])  # the worst that was seen
    assert (found.folder / "plots/curves.png").exists()


def test_without_a_seed_parameter_the_global_generators_are_seeded(sweep):
    found = sweep(objective=lambda: random.random() + np.random.rand())  # noqa: NPY002
    expected = [random.Random(seed).random() + np.random.RandomState(seed).rand() for seed in range(3)]
    assert found.trials["score"].tolist() == pytest.approx(expected)
    assert "no parameter seed" in str(found)
    assert "never varies" not in str(found)
    assert "never varies with the seed" in str(sweep({"x": [1, 2]}, objective=lambda x, seed: x))


def test_values_keep_their_types_and_a_run_keys_name_goes_under_params(sweep):
    def train(size=1, name="a", shape=(1,), seed=0, **more):
        return {
            "kind": [int, float, str, type(None)].index(type(size)),
            "long": len(name + more["tail"]),
            "tuple": type(shape) is tuple,
        }

    grid = {"size": [1, 1.0, "1", None], "params.name": ["abc"]}
    found = sweep(grid, objective=train, shape=[2, 3], tail="d", name="mine", seeds=1)
    assert found.trials[["kind", "long", "tuple"]].to_numpy().tolist() == [[kind, 4, 1] for kind in range(4)]
    assert found.folder.name == "mine"
    with pytest.raises(InputError, match=r"params\.name"):
        sweep({"name": ["a", "b"]}, objective=train)


def test_a_crash_a_death_and_a_timeout_each_cost_one_trial(sweep, tmp_path):
    write(tmp_path / "train.py", """
        import os, time
        def main(fate, seed):
            os.system(f"echo from a shell: {fate}")
            if fate == "raise":
                raise ValueError("bad luck")
            if fate == "die":
                os._exit(3)
            while fate == "hang":
                time.sleep(1)
            return None if fate == "nothing" else 1
    """)  # fmt: skip
    found = sweep({"fate": ["raise", "die", "hang", "nothing", "fine"]}, objective="train.py:main", seeds=1, timeout=2)
    trials = found.trials.set_index("fate")
    logs = {fate: (found.folder / name).read_text() for fate, name in trials["log"].items()}
    assert trials["status"].tolist() == ["failed"] * 4 + ["ok"]
    for fate, words in {
        "raise": "ValueError: bad luck",
        "die": "status 3",
        "hang": "timeout=2",
        "nothing": "None",
    }.items():
        assert words in trials["evidence"][fate]
        assert logs[fate].startswith(f"from a shell: {fate}\n")
    assert 'train.py", line 6' in logs["raise"]
    assert re.search(r'train.py", line (9|10)', logs["hang"])
    assert logs["fine"] == "from a shell: fine\n"


def test_editing_the_code_retrains_and_editing_a_comment_does_not(sweep, tmp_path):
    def outcome(more=""):
        found = command(f"objective=src/train.py:main seed=0 n_jobs=1 report=false {more}")
        return found.n_trained, found.report.summary["score_mean"][0]

    script = "def main():\n    from lib.deep import value\n    return value + {}\n"
    write(tmp_path / "src/train.py", script.format(1))
    write(tmp_path / "src/lib/deep.py", "from .deeper import value")
    write(tmp_path / "src/lib/deeper.py", "value = 10")
    assert outcome() == (1, 11)
    write(tmp_path / "src/train.py", "# a remark\n" + script.format(1))
    assert outcome() == (0, 11)
    write(tmp_path / "src/lib/deeper.py", "value = 20")  # the same size, within a second: bytecode would be stale
    assert outcome() == (1, 21)
    assert outcome("version=2") == (1, 21)


def test_a_closure_reaches_the_workers_and_retrains_when_what_it_holds_changes(sweep):
    def holding(rows):
        class Scale:
            def of(self, x):
                return x * rows.sum()

        return lambda x, extra, seed: Scale().of(x) + extra(seed)

    def run(rows, extra=abs, **keys):
        return sweep({"x": [1, 2]}, objective=holding(np.array(rows)), extra=extra, **keys).trials

    first = run([1, 2], n_jobs=2)
    assert first["score"].tolist() == [3, 4, 5, 6, 7, 8]
    pd.testing.assert_frame_equal(run([1, 2]), first)  # the times too, so nothing ran
    assert run([1, 3])["score"].tolist() == [4, 5, 6, 8, 9, 10]
    assert run([1, 2], lambda seed: 0)["score"].tolist() == [3, 3, 3, 6, 6, 6]
    lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be sent to a worker"):
        sweep(objective=lambda: lock.locked(), n_jobs=2)


def test_suggested_commands_run_in_the_form_that_the_sweep_had(sweep, tmp_path):
    write(
        tmp_path / "my code.py",
        "def main(lr, width=8, margin=0, text='', seed=0):\n    return lr + width + margin + len(text) + seed / 99",
    )
    words = "'objective=my code.py:main' lr=1.0,2.0 params.margin=0.5 'text=\"a, b\"' seeds=3 n_jobs=1 report=false"
    advice = next(finding.command for finding in command(words).report.findings if finding.topic == "Next")
    further = command(advice.partition(" -m ")[2].partition(" -m ")[2] + " report=false")
    assert further.report.summary["score_mean"].max() == pytest.approx(8 + 8 + 0.5 + 4 + 1 / 99)
    assert further.n_trials - further.n_trained == 6

    def unclearly_named(lr, depth, seed):
        return {"myloss": bowl(lr, depth=depth, seed=seed)["loss"]}

    found = sweep({"lr": [0.1, 1], "depth": [1, 2]}, objective=unclearly_named, zip=["lr", "depth"])
    assert found.trials[["lr", "depth"]].drop_duplicates().to_numpy().tolist() == [[0.1, 1], [1, 2]]
    assert set(found.comparisons["factor"]) == {"lr/depth"}
    call = next(finding[finding.index("run_sweep(") :] for finding in found.findings if "minimize=True" in finding)
    turned = eval(call, {"run_sweep": partial(run_sweep, report=False), "unclearly_named": unclearly_named})
    assert turned.summary["lr/depth"].tolist() == ["0.1/1", "1/2"]


@pytest.mark.parametrize("search", ["random", "tpe"])
def test_a_search_follows_the_metrics_direction(sweep, search):
    found = sweep({"lr": "tag(log,interval(1e-6,100))"}, objective=bowl, minimize=True, search=search, budget=24)
    assert 0.003 < found.summary["lr"][0] < 0.03


def test_even_noise_round_a_score_near_zero_is_no_collapse(sweep):
    found = sweep({"x": [0, 1]}, objective=lambda x, seed: x + seed / 1e5, minimize=True, seeds="auto")
    assert found.summary["n"].tolist() == [10, 3]
    assert "collapses" not in str(found)
