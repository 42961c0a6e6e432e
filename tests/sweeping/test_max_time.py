"""Time is not measured here. A trial that is to outlast the deadline puts the clock forward, and hangs."""

import time
from functools import partial

import pytest

from experiments import run_sweep
from experiments.core.run_keys import Options
from experiments.core.trial import Result
from experiments.strategies.pace import Pace
from mlpcore.errors import InputError
from tests.helpers import stored


@pytest.fixture
def timed(tmp_path, late):
    def train(x, seed, hangs_from=0):
        while hangs_from <= seed < hangs_from + 1000 and not (tmp_path / "go").exists():
            late.touch()
            time.sleep(0.02)
        return x + seed % 7 / 100

    return partial(run_sweep, objective=train, results=tmp_path / "results", n_jobs=1, report=False, max_time="1h")


@pytest.mark.parametrize(("typed", "seconds"), [(90, 90), ("90s", 90), ("1.5m", 90), ("8H", 28800), ("2 min", 120)])
def test_a_time_is_read_in_its_unit(typed, seconds):
    assert Options(max_time=typed).max_time == seconds


def test_a_grid_spreads_its_seeds_says_what_is_left_and_goes_on(timed, tmp_path):
    cut = timed({"x": [1, 2, 3]}, seeds=5, hangs_from=3)
    assert cut.trials.groupby("x")["seed"].apply(list).tolist() == [[0, 1, 2]] * 3
    assert any("6 trials" in finding and "max_time" in finding for finding in cut.findings)
    (tmp_path / "go").touch()
    (tmp_path / "late").unlink()
    whole = timed({"x": [1, 2, 3]}, seeds=5, hangs_from=3)
    assert (len(whole.trials), stored(tmp_path)) == (15, 15)
    assert not any("max_time" in finding for finding in whole.findings)


def test_a_search_that_is_cut_short_still_scores_its_winner_and_goes_on(timed, tmp_path):
    keys = {"search": "bayes", "compute": 20, "hangs_from": 10**6 + 4}
    cut = timed({"x": "interval(0.0,1.0)"}, **keys | {"max_time": 10_000})
    assert cut.trials["stage"].tolist() == ["explore"] * 4 + ["confirm"] * 3
    (tmp_path / "go").touch()
    assert len(timed({"x": "interval(0.0,1.0)"}, **keys | {"max_time": None}).trials) == stored(tmp_path) == 20


def test_it_is_an_error_if_nothing_finished(timed):
    with pytest.raises(InputError, match="No trial finished within max_time=1"):
        timed({"x": [1]})


def test_enough_time_is_kept_for_the_winner():
    pace = Pace(deadline=time.time() + 1000, n_final_trials=6)
    assert pace.deadline - pace.exploring_deadline == pytest.approx(250, abs=1)
    pace.record([Result({"score": 1}, seconds=10)] * 4, elapsed=20)  # so two run at once, and six take 30 seconds
    assert pace.deadline - pace.exploring_deadline == pytest.approx(1.5 * (1 + 30))
    pace.record([Result({"score": 1}, seconds=10)] * 4, elapsed=10)  # in fact four do, and the workers took 10 to start
    assert pace.deadline - pace.exploring_deadline == pytest.approx(1.5 * (10 + 15))
