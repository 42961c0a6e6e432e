"""Workers compute what the calling process would."""

import importlib
import sys
import threading
from functools import partial

import pytest

from experiments import run_sweep
from mlpcore.errors import InputError

MODULE = """
import threading
from numpy.random import rand
SCALE, TABLE = 1, {"shift": 0}
CLIENT = {"lock": threading.Lock(), "retries": 0}
CONNECTION = None
class Sizes:
    width = 0
def total(table=TABLE):
    return SCALE + table["shift"] + Sizes.width + CLIENT["retries"]
"""
SCRIPT = """
import functools, multiprocessing
POWER = 2
@functools.cache
def power():
    return POWER
def helper(x):
    return x**power()
def train(method, seed):
    with multiprocessing.get_context(method).Pool(1) as pool:
        return sum(pool.map(helper, [1, 2, 3]))
"""


@pytest.fixture
def sweep(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return partial(run_sweep, n_jobs=2, report=False, seeds=1)


@pytest.fixture
def settings(tmp_path, monkeypatch):
    (tmp_path / "my_settings.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("my_settings")
    del sys.modules["my_settings"]


def cell(source):
    exec(source, names := {"__name__": "__main__"})
    return names["train"]


def test_workers_see_what_the_caller_changed_in_a_module(sweep, settings):
    settings.SCALE, settings.TABLE["shift"], settings.Sizes.width = 4, 20, 300
    settings.CLIENT["retries"] = 5000
    train = cell(
        "import my_settings\ndef train():\n    return {'score': my_settings.total(), 'draw': my_settings.rand()}"
    )
    trials = sweep(objective=train).trials
    assert trials["score"].tolist() == [5324]
    assert trials["draw"].tolist() == pytest.approx([0.5488135])  # numpy's first for the seed 0


def test_a_change_to_a_module_that_is_imported_inside_the_function_retrains(sweep, settings):
    train = cell("def train():\n    from my_settings import total\n    return total()")
    assert sweep(objective=train, n_jobs=1).trials["score"].tolist() == [1]
    settings.SCALE = 4
    assert sweep(objective=train).trials["score"].tolist() == [4]


def test_a_module_whose_code_was_edited_after_its_import_is_refused(sweep, settings, tmp_path):
    (tmp_path / "my_settings.py").write_text(MODULE.replace("SCALE +", "SCALE -"))
    with pytest.raises(InputError, match="was edited after it was imported"):
        sweep(objective=settings.total)


def test_what_the_caller_put_in_a_module_and_cannot_be_sent_is_refused(sweep, settings):
    settings.CONNECTION = threading.Lock()
    with pytest.raises(InputError, match=r"my_settings\.CONNECTION cannot be pickled"):
        sweep(objective=settings.total)


def test_a_trial_can_start_processes_on_a_helper_of_its_script(sweep, monkeypatch):
    script = type(sys)("__main__")
    monkeypatch.setitem(sys.modules, "__main__", script)
    exec(SCRIPT, vars(script))
    found = sweep({"method": ["fork", "spawn", "forkserver"]}, objective=script.train, timeout=30)
    assert found.trials["score"].tolist() == [14] * 3
