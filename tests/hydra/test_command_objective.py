"""What follows `--` on the sweep's command line."""

import pandas as pd
import pytest

from experiments.core.stderr import exit_on_error


def test_a_launcher_runs_the_command_with_flags_that_are_not_ours(command, write, tmp_path):
    write("t.sh", 'test "$1 $2 $3" = "--help -m --" && echo acc=$5')
    line = "x=1,2 seeds=1 name=a report=false hydra.job.chdir=true -- sh t.sh --help -m --"
    printed = command(line)
    assert pd.read_csv(tmp_path / "results/a/trials.csv")["acc"].tolist() == [1, 2]
    assert "hydra.job.chdir=true -- sh t.sh --help -m --\n" in printed


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("x=1,2 hydra/sweeper=basic", "own sweeper"),
        ("objective=a.py:f", "Leave out one"),
        ("'x=interval(0,1)'", "' -- sh t"),
    ],
)
def test_refusals(command, capsys, keys, words):
    with pytest.raises(SystemExit), exit_on_error():
        command(f"{keys} -- sh t")
    assert words in capsys.readouterr().err
