import sys

import pytest


@pytest.fixture
def call(monkeypatch, capsys):
    """Run a command's module in this process, and return what it printed."""

    def call(command, *words):
        monkeypatch.setattr(sys, "argv", [command.__file__, *map(str, words)])
        command.main()
        return capsys.readouterr().out

    return call
