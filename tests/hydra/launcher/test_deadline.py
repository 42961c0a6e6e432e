import time

import pytest

from experiments.hydra.launcher.deadline import OutOfTime, ended_at
from tests.helpers import needs_unix


@needs_unix
def test_a_job_is_ended_even_if_it_catches_everything():
    def stubborn():
        with ended_at(time.time() + 0.05):
            try:
                time.sleep(60)
            except BaseException:
                return

    with pytest.raises(OutOfTime):
        stubborn()


def test_a_launched_sweep_reports_what_it_has_at_max_time(command, write, late):
    write("train.py", f"import time\ndef main(x, seed): seed and (open({str(late)!r}, 'w'), time.sleep(600)); return x")
    out = command("objective=train.py:main x=1,2 seeds=2 n_jobs=1 report=false max_time=1h hydra.output_subdir=.h")
    assert "2 trials did not run" in " ".join(out.split())
