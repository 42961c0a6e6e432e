"""A thread that keeps rewriting a running sweep's status file, for `mlp-sweep ui` and `mlp-sweep history`."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from experiments.core.formatting import configuration_name
from experiments.core.status import MAX_FAILURES, Failure, SweepStatus, leaders_of
from experiments.core.strategy import Strategy
from experiments.core.threads import background_thread
from experiments.core.trial import FinishedTrial, Result, TrialRow
from experiments.executors.runner import Runner
from experiments.storage.status_file import STALE_SECONDS, StatusFile
from mlpcore.errors import InputError

PAUSE_SECONDS = 1.0  # between updates
PAUSE_RATIO = 100  # a slow update is followed by a pause this many times as long, to keep its cost to 1%


@contextmanager
def heartbeat(strategy: Strategy, runner: Runner) -> Iterator[None]:
    """While the block lasts, the sweep shows as running."""
    file = StatusFile(strategy.plan.options.root.absolute(), strategy.plan.command)  # a trial may change the folder
    monitor = _Monitor(strategy, runner)

    def keep_writing(stop: threading.Event) -> None:
        pause = PAUSE_SECONDS
        while not stop.wait(pause):
            began = time.thread_time()
            with suppress(InputError):  # the metric is missing, which the sweep is about to report itself
                file.write(monitor.status())
            pause = min(max(PAUSE_SECONDS, PAUSE_RATIO * (time.thread_time() - began)), STALE_SECONDS / 2)

    try:
        file.write(monitor.at_start)
        with background_thread(keep_writing):
            yield
    finally:
        file.remove()


class _Count(NamedTuple):
    time: float
    n_trained: int


class _Monitor:
    """Reads the strategy and the runner without a lock, so it copies whatever they may change meanwhile."""

    def __init__(self, strategy: Strategy, runner: Runner) -> None:
        self.strategy = strategy
        self.runner = runner
        self.plan = strategy.plan
        self.at_start = SweepStatus(self.plan.command, self.plan.options.name, time.time())
        self.start = _Count(time.monotonic(), 0)
        self.first: _Count | None = None  # when some trials were first seen to be trained
        self.latest = self.start  # when their number last rose

    def status(self) -> SweepStatus:
        rows, results = list(self.strategy.rows), dict(self.runner.results)
        results |= {finished.trial.digest: finished.result for finished in self._held_by_launcher()}
        total = max(len({row.trial.digest for row in rows}), self.strategy.fewest_trials())
        finished = [(row, results[row.trial.digest]) for row in rows if row.trial.digest in results]
        failed = [(row, result) for row, result in finished if result.error]
        metric = self.strategy.objective.metric(results.values())
        ranked = [(row, result) for row, result in _longest_runs(finished) if not (result.error or result.pruned)]
        ranked = [] if self.plan.options.across else ranked  # problems are never ranked
        names = [configuration_name(self._swept_values(row)) for row, _ in ranked]
        return replace(
            self.at_start,
            done=len(results),
            total=total or None,
            open_ended=self.plan.options.search != "grid" or self.plan.options.seeds == "auto",
            seconds_left=self._seconds_left(total - len(results)),
            note=self.strategy.note,
            metric=metric,
            leaders=leaders_of(names, [metric.score_of(result) for _, result in ranked], metric),
            failures=[
                Failure.of(self._swept_values(row) | {"seed": row.trial.seed}, str(result.error), result.log)
                for row, result in failed[:MAX_FAILURES]
            ],
            n_failed=len({row.trial.digest for row, _ in failed}),
        )

    def _swept_values(self, row: TrialRow) -> dict[str, object]:
        return {
            factor: row.tags[factor] if factor in row.tags else self.plan.parameters.format(row.settings[factor])
            for factor in self.plan.space.factors
            if row.tags.get(factor, factor) is not None
        }

    def _held_by_launcher(self) -> list[FinishedTrial]:
        """A launcher gives the runner nothing until its last job ends."""
        return self.runner.launcher.not_yet_yielded() if self.runner.launcher else []

    def _seconds_left(self, n_left: int) -> float | None:
        """Use the pace since the first trials ended. That leaves out the workers' start, and stored trials."""
        now, n_trained = time.monotonic(), self.runner.n_trained + len(self._held_by_launcher())
        if not n_trained:
            return None
        if n_trained > self.latest.n_trained:
            self.latest = _Count(now, n_trained)
        self.first = self.first or self.latest
        since = self.first if n_trained != self.first.n_trained else self.start
        seconds_each = (self.latest.time - since.time) / (n_trained - since.n_trained)
        seconds_left = n_left * seconds_each - min(now - self.latest.time, seconds_each)
        return max(0.0, min(seconds_left, self.plan.deadline - time.time()))


def _longest_runs(finished: list[tuple[TrialRow, Result]]) -> list[tuple[TrialRow, Result]]:
    """Leave out a search's short runs of a configuration that it has since trained for longer."""
    latest = {row.tags.get("step"): row.settings for row, _ in finished}
    return [
        (row, result)
        for row, result in finished
        if row.tags.get("stage") != "rung" or row.settings == latest[row.tags["step"]]
    ]
