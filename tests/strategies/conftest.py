from functools import partial

import pytest

from experiments import run_sweep


@pytest.fixture
def search(tmp_path):
    """`run_sweep` for a function, in this process. It searches with bayes unless told otherwise."""
    return partial(run_sweep, results=tmp_path / "results", n_jobs=1, report=False, search="bayes")
