import pytest

from experiments import run_sweep

GRID = {"a": [1, 2, 3], "b": ["x", "y"]}


@pytest.fixture
def statuses(tmp_path):
    def run(objective, n_jobs=1, **keys):
        sweep = run_sweep(GRID, objective=objective, results=tmp_path, n_jobs=n_jobs, report=False, seeds=10, **keys)
        return sweep.trials["status"].value_counts().to_dict()

    return run


def broken(a, b, seed):
    raise ValueError(f"no good at {a}")


def test_a_sweep_that_can_only_fail_stops_and_says_how_to_go_on(statuses, capsys):
    assert statuses(broken) == {"failed": 5}
    assert "To run the rest anyway, add keep_going=true." in capsys.readouterr().err
    assert statuses(broken, keep_going=True) == {"failed": 60}


def test_a_search_stops_after_its_first_round(tmp_path):
    sweep = run_sweep({"a": "interval(0,1.0)"}, objective=broken, b=1, search="tpe", results=tmp_path, n_jobs=1)
    assert len(sweep.trials) <= 8


def test_workers_stop_too(statuses):
    assert statuses(lambda a, b: __import__("time").sleep(0.02) or 1 / 0, n_jobs=2)["failed"] < 30


@pytest.mark.parametrize(
    ("objective", "n_failed"),
    [(lambda a, b, seed: 1 / (a == 3), 40), (lambda a, b, seed: 1 / (b == "y"), 30), (lambda a, b, seed: 1 / seed, 6)],
)
def test_bad_values_and_a_bad_seed_stop_nothing(statuses, objective, n_failed):
    assert statuses(objective) == {"failed": n_failed, "ok": 60 - n_failed}


def test_different_errors_stop_nothing(statuses):
    assert statuses(lambda a, b: 1 / 0 if b == "x" else int(b)) == {"failed": 60}


def test_a_parameter_named_keep_going_stays_the_users(statuses, capsys):
    def train(a, b, keep_going=0):
        return 1 / keep_going

    assert statuses(train, keep_going=2) == {"ok": 60}
    assert statuses(train) == {"failed": 5}
    assert "add run.keep_going=true" in capsys.readouterr().err
    assert statuses(train, **{"run.keep_going": True}) == {"failed": 60}
