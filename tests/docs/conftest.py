import shlex
import sys
from importlib import import_module

import pytest

import experiments
from experiments import run_sweep
from experiments.cli.command_names import COMMANDS
from tests.hydra.conftest import in_hydra  # noqa: F401


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    """A folder to work in, so that the tutorial, the README and the notebook share their trials."""
    return tmp_path_factory.mktemp("manual")


@pytest.fixture
def in_store(in_hydra, store, monkeypatch):  # noqa: F811
    monkeypatch.chdir(store)


@pytest.fixture
def shell(in_store, monkeypatch, capsys):
    """Runs a line that starts with mlp-sweep, in this process. It gives what was printed."""

    def run(line, *more_keys):
        script, *words = shlex.split(line, comments=True)
        assert script == "mlp-sweep"
        command = words.pop(0) if words[0] in COMMANDS else "sweep"
        monkeypatch.setattr("experiments.cli.command_names._started_by_script", True)
        monkeypatch.setattr(sys, "argv", [script, *words, *(["n_jobs=1", *more_keys] if command == "sweep" else [])])
        import_module(f"experiments.cli.{command}").main()
        return capsys.readouterr().out

    return run


@pytest.fixture
def shrink(in_store, monkeypatch):
    """Gives these keys to every later `run_sweep`, which runs in this process and draws nothing."""

    def with_keys(**small):
        def small_sweep(grid=None, **keys):
            return run_sweep(grid, **keys | {"n_jobs": 1, "report": False} | small)

        monkeypatch.setattr(experiments, "run_sweep", small_sweep)

    return with_keys
