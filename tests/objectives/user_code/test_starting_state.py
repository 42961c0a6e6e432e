"""Each trial starts from the same state, whatever the one before it did."""

import os
import random
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from omegaconf import OmegaConf
from sklearn.linear_model import SGDClassifier

from experiments import run_sweep


@pytest.fixture
def scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def scores(objective, n_jobs=1, **keys):
        found = run_sweep(objective=objective, n_jobs=n_jobs, report=False, seeds=4, **keys)
        assert set(found.trials["status"]) == {"ok"}, found.trials["evidence"][0]
        assert found.folder.resolve().is_relative_to(tmp_path)
        return found.trials["score"].tolist()

    return scores


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_arguments_defaults_closures_the_folder_and_the_environment_are_restored(scores, tmp_path, n_jobs):
    settings, steps = OmegaConf.create({"rate": 8}), 0

    def train(box, seed, layers=[8], *, seen={}):  # noqa: B006
        nonlocal steps
        steps += 1
        box.sizes.append(1)
        layers.append(1)
        seen[seed] = 1
        settings["rate"] /= 2
        os.environ["TRIAL_MARKS"] = os.environ.get("TRIAL_MARKS", "") + "x"
        moved = Path.cwd() != tmp_path
        os.chdir("..")
        counts = [steps, len(box.sizes), len(layers), len(seen), len(os.environ["TRIAL_MARKS"])]
        return sum(counts) + settings["rate"] + moved

    assert scores(train, n_jobs, box=SimpleNamespace(sizes=[])) == [10] * 4
    assert Path.cwd() == tmp_path
    assert "TRIAL_MARKS" not in os.environ


def test_a_model_starts_unfitted_as_an_argument_and_in_a_closure(scores):
    outer = SGDClassifier()

    def train(model, seed):
        return sum(one.partial_fit([[0], [1]], [0, 1], classes=[0, 1]).t_ for one in (model, outer))

    assert scores(train, model=SGDClassifier()) == [6] * 4


@pytest.mark.parametrize(
    ("given", "change"),
    [
        (np.ones(3), lambda rows: np.add(rows, 1, out=rows).sum()),
        (np.ones(10**6), lambda rows: np.add(rows, 1, out=rows).sum()),
        (pd.DataFrame({"x": [1.0], "y": [2.0]}), lambda table: table.pop("y").sum()),
        (pd.DataFrame({"x": [1.0]}), lambda table: table.loc.__setitem__((0, "x"), table["x"][0] + 1) or table["x"][0]),
        (pd.Series([1.0, 2.0]), lambda column: column.__imul__(2).sum()),
        (list(range(2000)), lambda rows: rows.pop()),
        (Counter(a=2), lambda counts: counts.update("a") or counts["a"]),
        (np.random.default_rng(0), lambda rng: rng.random()),
        (random.Random(0), lambda rng: rng.random()),
    ],
)
def test_data_that_a_trial_changes_is_restored(scores, given, change):
    assert len(set(scores(lambda given, seed: change(given), given=given))) == 1


def test_large_data_is_not_copied(scores):
    rows = np.ones(10**6)
    address = rows.ctypes.data
    assert scores(lambda given, seed: given.ctypes.data == address, given=rows) == [1] * 4
    assert rows.flags.writeable


def test_an_empty_variable_is_kept_as_a_cache_or_a_log_and_the_user_is_told(scores, capsys):
    seeds_so_far, loaded, size = [], None, 0

    def train(seed):
        nonlocal loaded, size
        if loaded is None:
            loaded, size = "rows", 7
        seeds_so_far.append(seed)
        return size

    assert scores(train) == [7] * 4
    assert seeds_so_far == [0, 1, 2, 3]
    assert "seeds_so_far carries data" in "".join(capsys.readouterr())


def test_an_iterator_cannot_be_restored_and_the_user_is_told(scores, capsys):
    scores(lambda rows, seed: next(rows), rows=iter(range(9)))
    assert "Give a list instead" in "".join(capsys.readouterr())


def test_modules_that_a_trial_imports_start_the_same_too(scores, tmp_path):
    (tmp_path / "grows.py").write_text("def size(layers=[8]):\n    layers.append(1)\n    return len(layers)")
    (tmp_path / "registry.py").write_text("MODELS = {'a': 1}")
    (tmp_path / "plugin.py").write_text("import os, registry\nregistry.MODELS['b'] = 10\nos.environ['PLUGIN'] = '100'")
    (tmp_path / "train.py").write_text(
        "import os, registry\ndef main(seed):\n    import grows, plugin\n"
        "    return grows.size() + registry.MODELS['b'] + int(os.environ['PLUGIN'])"
    )
    assert scores("train.py:main") == [112] * 4
