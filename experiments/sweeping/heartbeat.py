"""A thread that keeps rewriting a running sweep's status file, for `mlp-sweep ui` and `mlp-sweep history`."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from experiments.core.strategy import Strategy
from experiments.core.sweep_id import sweep_id
from experiments.core.threads import background_thread
from experiments.executors.runner import Runner
from experiments.storage.status_file import STALE_SECONDS, StatusFile
from experiments.sweeping.monitor import Monitor
from mlpcore.errors import InputError

PAUSE_SECONDS = 1.0  # between updates
PAUSE_RATIO = 100  # a slow update is followed by a pause this many times as long, to keep its cost to 1%


@contextmanager
def heartbeat(strategy: Strategy, runner: Runner) -> Iterator[None]:
    """While the block lasts, the sweep shows as running."""
    plan = strategy.plan
    file = StatusFile(plan.options.root.absolute(), sweep_id(strategy.objective, plan))  # a trial may change folder
    monitor = Monitor(strategy, runner)

    def keep_writing(stop: threading.Event) -> None:
        pause = PAUSE_SECONDS
        while not stop.wait(pause):
            began = time.thread_time()
            with suppress(InputError):  # the metric is missing, which the sweep is about to report itself
                file.write(monitor.status())
            pause = min(max(PAUSE_SECONDS, PAUSE_RATIO * (time.thread_time() - began)), STALE_SECONDS / 2)

    stays = False
    try:
        file.write(monitor.at_start)
        file.remove_resumed(plan.command)
        with background_thread(keep_writing):
            yield
    except KeyboardInterrupt:
        stays = not runner.results  # there is then no folder to say that it was stopped
        raise
    finally:
        if stays:
            file.write(monitor.status(), stopped=True)
        else:
            file.remove()
