"""Keeps a running sweep's status file up to date, from a thread that only looks on."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from experiments.core.background import alongside
from experiments.core.status import MOST_FAILURES, SweepStatus, failure, leaders_of, named
from experiments.core.strategy import Strategy
from experiments.core.trial import FinishedTrial, Settings, TrialRow
from experiments.executors.runner import Runner
from experiments.storage.status_file import SILENCE, StatusFile
from mlpcore.errors import InputError

PAUSE = 1.0  # seconds between looks
REST = 100  # a look at a large sweep is followed by a pause this many times as long


@contextmanager
def beacon(strategy: Strategy, runner: Runner) -> Iterator[None]:
    """While it lasts, `mlp-sweep ui` and `mlp-sweep history` show the sweep as running."""
    plan = strategy.plan
    file, onlooker = StatusFile(plan.options.root, plan.command), Onlooker(strategy, runner)

    def keep_writing(stop: threading.Event) -> None:
        pause = PAUSE
        while not stop.wait(pause):
            began = time.thread_time()
            with suppress(InputError):  # a metric that is missing: the sweep is about to say so itself
                file.write(onlooker.look())
            pause = min(max(PAUSE, REST * (time.thread_time() - began)), SILENCE / 2)

    try:
        file.write(onlooker.standing)
        with alongside(keep_writing):
            yield
    finally:
        file.remove()


class Onlooker:
    """Reads the strategy and the runner without a lock, so it copies what they may change meanwhile."""

    def __init__(self, strategy: Strategy, runner: Runner) -> None:
        self.strategy, self.runner, self.plan = strategy, runner, strategy.plan
        self.standing = SweepStatus(self.plan.command, self.plan.options.name, time.time())
        self.began = time.monotonic()
        self.first_seen: tuple[float, int] | None = None  # when trials were first found trained, and how many
        self.last_seen = (0.0, 0)

    def look(self) -> SweepStatus:
        rows, results = list(self.strategy.rows), dict(self.runner.results)
        results |= {finished.trial.key: finished.result for finished in self._on_their_way()}
        planned = len({row.trial.key for row in rows})
        total, options = max(planned, self.strategy.fewest_trials()), self.plan.options
        finished = [(row, results[row.trial.key]) for row in rows if row.trial.key in results]
        failed = [(row, result) for row, result in finished if result.error]
        metric = self.plan.objective.metric(results.values())
        latest = {row.tags.get("step"): row.settings for row, _ in finished}
        ranked = [(row, result) for row, result in finished if not result.error and not _outlived(row, latest)]
        scores = [(named(self._swept(row)), metric.of(result)) for row, result in ranked]
        return replace(
            self.standing,
            done=len(results),
            total=total or None,
            open_ended=options.search != "grid" or options.seeds == "auto",
            seconds_left=self._seconds_left(total - len(results)),
            note=self.strategy.note,
            metric=metric,
            leaders=leaders_of(scores, metric),
            failures=[
                failure(self._swept(row) | {"seed": row.trial.seed}, str(result.error), result.log)
                for row, result in failed[:MOST_FAILURES]
            ],
            n_failed=len({row.trial.key for row, _ in failed}),
        )

    def _swept(self, row: TrialRow) -> dict[str, object]:
        text = self.plan.objective.text
        return {name: row.tags[name] if name in row.tags else text(row.settings[name]) for name in self.plan.axes}

    def _on_their_way(self) -> list[FinishedTrial]:
        """A launcher gives the runner nothing until its last job ends."""
        launcher = self.plan.objective.launcher
        return list(launcher.arrived) if launcher else []

    def _seconds_left(self, to_do: int) -> float | None:
        """At the pace since the first trials ended, which leaves out the workers' start and what was stored."""
        now, trained = time.monotonic(), self.runner.n_trained + len(self._on_their_way())
        if not trained:
            return None
        if trained > self.last_seen[1]:
            self.last_seen = now, trained
        self.first_seen = self.first_seen or self.last_seen
        (start, before), (end, _) = self.first_seen, self.last_seen
        if trained == before:  # too early for that
            start, before = self.began, 0
        each = (end - start) / (trained - before)
        return max(0.0, to_do * each - min(now - end, each))


def _outlived(row: TrialRow, latest: dict[object, Settings]) -> bool:
    """Whether a search has since run the same configuration for longer."""
    step = row.tags.get("step")
    return step is not None and row.settings != latest[step]
