import copy
import logging
import shlex
import sys

import pytest
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins

from experiments import sweep
from experiments.hydra import task_function


@pytest.fixture
def in_hydra(tmp_path, monkeypatch):
    """An empty folder to work in. Afterwards, all that a Hydra app changes in its process is put back."""
    Plugins.instance()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HYDRA_FULL_ERROR", "1")
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(ConfigStore.instance(), "repo", copy.deepcopy(ConfigStore.instance().repo))
    monkeypatch.setattr(HydraConfig.instance(), "cfg", None)
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging.root, "level", logging.root.level)


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    return written


@pytest.fixture
def command(in_hydra, monkeypatch, capsys):
    """The sweep's command, in this process. It gives what was printed."""

    def run(line):
        monkeypatch.setattr(sys, "argv", ["sweep", *shlex.split(line)])
        sweep.main()
        return capsys.readouterr().out

    return run


@pytest.fixture
def planned(command, monkeypatch):
    """The plan that the command would run."""
    plans = []
    monkeypatch.setattr(task_function, "run_and_print", lambda objective, plan, launcher=None: plans.append(plan))
    return lambda line: command(line) or plans.pop()
