import signal

import pytest

from experiments import run_sweep
from experiments.core import interrupts
from tests.helpers import stored


def test_a_trial_that_swallows_ctrl_c_is_not_stored_as_finished(tmp_path):
    def train(seed):
        try:
            if seed == 2:
                signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            return 0.0
        return 1.0

    with pytest.raises(KeyboardInterrupt, match=r"Finished trials \(2\)"):
        run_sweep(objective=train, results=tmp_path / "results", n_jobs=1)
    assert stored(tmp_path) == 2


@pytest.mark.parametrize("presses", [1, 3])
def test_only_a_first_ctrl_c_is_deferred(presses):
    done = []
    with pytest.raises(KeyboardInterrupt), interrupts.deferred():
        for step in range(presses):
            signal.raise_signal(signal.SIGINT)
            done.append(step)
    assert done == [0]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
