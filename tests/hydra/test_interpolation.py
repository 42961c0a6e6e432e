import shlex
from functools import partial

import pytest

from experiments import run_sweep
from mlpcore.errors import InputError


@pytest.fixture
def sweep(tmp_path):
    return partial(run_sweep, objective=lambda prompt, x=None: len(prompt), results=tmp_path, n_jobs=1, report=False)


@pytest.mark.parametrize("prompt", ["Hello ${name}", "${name}", "Hi ${x}", "Hi ${nobody}", ["Hi ${oc.select:nobody}"]])
def test_an_interpolation_of_nothing_is_refused(sweep, prompt):
    for arguments in ({"grid": {"prompt": [prompt]}}, {"prompt": prompt}):
        with pytest.raises(InputError, match="put a backslash before it"):
            sweep(**arguments)


def test_a_backslash_makes_it_text(sweep):
    for arguments in ({"grid": {"prompt": [r"Hello \${name}"]}}, {"prompt": r"Hello \${name}"}):
        trial = sweep(**arguments, seeds=1).trials.loc[0]
        assert (trial["prompt"], trial["score"]) == ("Hello ${name}", 13)


def test_a_suggested_command_keeps_it_text(command, write):
    write("train.py", "def main(prompt, seed): return len(prompt)")
    out = command(r"""objective=train.py:main 'prompt="a \${name}",b' seeds=1 n_jobs=1 report=false""")
    suggested = next(line for line in out.splitlines() if "seeds=auto" in line)
    assert r'prompt="a \${name}",b' in shlex.split(suggested)


def test_the_folder_of_a_job_can_be_shown(command):
    assert command("--cfg hydra -p hydra.sweep.subdir").strip() == "0"
