"""A quoted command gives its program the same words, in every shell that is installed."""

import json
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiments.core import shell
from experiments.data.tables.column_types import list_argument
from experiments.findings.command_syntax import format_sweep

WORDS = [
    "lr=0.1,0.2", "hidden=[30,30]", "lr=tag(log,interval(0.001,2))", "when={momentum:{optimizer:[sgd,lion]}}",
    'drop=["zip code","a&b"]', "label=it's", "watch=[$PATH]", "label=%PATH%", "label=5%", "=ls", "~key", "a|b>c^d",
    "data=C:\\my data\\", 'label="a \\"b\\""', "*", "`ls`", "#1", "{seed}", "a;b", "café", "",
]  # fmt: skip


@pytest.fixture(params=["cmd"] if sys.platform == "win32" else ["bash", "zsh"])
def typed(request, tmp_path):
    """Gives the words that a program gets when a line of arguments is typed after it."""
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    (tmp_path / "echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    (tmp_path / "drop=i").touch()  # bash would put this in place of an unquoted drop=[id]

    def words(line):
        line = f"{shell.quote(sys.executable)} -S echo.py {line}"
        command = f'cmd /s /c "{line}"' if request.param == "cmd" else [request.param, "-c", line]
        return json.loads(subprocess.check_output(command, cwd=tmp_path))

    return words


def test_any_word_arrives_unchanged(typed):
    assert typed(shell.join(WORDS)) == WORDS


def test_suggestions_arrive_unchanged(typed):
    config = {"objective": {"command": ["./train", "{lr}"]}, "in_memory": [], "program": ["mlp-sweep"]}
    sweep = format_sweep({"hidden": ["[30,30]", "[]"], "label": ["a, b"]}, config, {"run.when": {"a": {"b": ["1"]}}})
    assert typed(f"{list_argument('drop', ['id'])} {list_argument('dates', ['day 1'])} {sweep}") == [
        "drop=[id]", 'dates=["day 1"]',
        "mlp-sweep", "-m", "hidden=[30,30],[]", 'label="a, b"', "when={a:{b:1}}", "--", "./train", "{lr}",
    ]  # fmt: skip


def test_windows_gets_double_quotes(monkeypatch):
    monkeypatch.setattr(shell, "IS_WINDOWS", True)
    line = shell.join(["lr=0.1,0.2", "drop=[id]", 'label="a"', "C:\\data\\", "%A%"])
    assert line == 'lr=0.1,0.2 "drop=[id]" "label=""a""" "C:\\data\\\\" ""%"A"%""'


@pytest.mark.parametrize("is_windows", [False, True])
@given(words=st.lists(st.text("a= %^'\"\\")))
def test_split_undoes_join(is_windows, words):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shell, "IS_WINDOWS", is_windows)
        assert shell.split(shell.join(words + WORDS)) == words + WORDS
