"""Working out a running sweep's status from its strategy and its runner."""

import math
import time
from dataclasses import replace

from experiments.core.failures import FailureGroup, group_failures
from experiments.core.formatting import configuration_name
from experiments.core.metric import Metric
from experiments.core.status import Progress, ShownTrial, SweepStatus, Timing, design_of, is_open_ended, leaders_of
from experiments.core.steps import RunningTrial, thinned
from experiments.core.strategy import Strategy
from experiments.core.trial import Result, TrialRow
from experiments.executors.runner import Runner
from experiments.sweeping.time_left import Pace

MAX_SHOWN = 8  # running trials. The page has so many colours
MAX_CHARTS = 4  # scores whose curves are shown

Finished = list[tuple[TrialRow, Result]]


class Monitor:
    """Reads the strategy and the runner without a lock, so it copies whatever they may change meanwhile."""

    def __init__(self, strategy: Strategy, runner: Runner) -> None:
        self.strategy = strategy
        self.runner = runner
        self.plan = plan = strategy.plan
        self.at_start = SweepStatus(plan.command, plan.options.name, time.time(), design=design_of(vars(plan.options)))
        self.pace = Pace(self.at_start.started)
        self.colours: dict[str, int] = {}  # of the trials that are shown, by digest

    def status(self) -> SweepStatus:
        running = self.runner.running()
        # A launcher gives the runner nothing until its last job ends.
        held = self.runner.launcher.not_yet_yielded() if self.runner.launcher else []
        self.pace.note(time.time(), self.runner.n_trained + len(held))
        results = self.runner.results | {finished.trial.digest: finished.result for finished in held}
        running = sorted((trial for trial in running if trial.digest not in results), key=lambda trial: trial.began)
        all_rows = list(self.strategy.rows)
        rows = {row.trial.digest: row for row in all_rows}
        distinct = [(row, results[digest]) for digest, row in rows.items() if digest in results]
        progress = self._progress(len(rows), [result for _, result in distinct])
        metric = self.strategy.objective.metric(results.values())
        ranked = self._ranked([(row, results[row.trial.digest]) for row in all_rows if row.trial.digest in results])
        names = [configuration_name(self._swept_values(row)) for row, _ in ranked]
        charted = _charted_scores(running[:MAX_SHOWN], metric)
        best = _best_curve(ranked, metric) if charted else {}
        return replace(
            self.at_start,
            progress=progress,
            timing=self._timing(progress, running),
            note=self.strategy.note,
            metric=metric,
            leaders=leaders_of(names, [metric.score_of(result) for _, result in ranked], metric),
            failure_groups=self._failure_groups([(row, result) for row, result in distinct if result.error]),
            n_running=len(running),
            running=self._shown(running[:MAX_SHOWN], rows, charted),
            best_curves={name: thinned(best[name]) for name in charted if name in best},
        )

    def _progress(self, n_asked: int, results: list[Result]) -> Progress:
        options = self.plan.options
        open_ended = is_open_ended(vars(options))
        total = max(n_asked, self.strategy.fewest_trials())
        return Progress(
            done=len(results),
            total=None if open_ended and options.max_time else total or None,  # time may end it before any number
            open_ended=open_ended,
            n_failed=sum(bool(result.error) for result in results),
            n_pruned=sum(result.pruned for result in results),
        )

    def _timing(self, progress: Progress, running: list[RunningTrial]) -> Timing:
        max_time = self.plan.options.max_time
        return Timing(
            active_at=max([self.pace.latest.time, *(trial.active_at for trial in running)]),
            expected_end=progress.total and self.pace.expected_end(time.time(), progress.total - progress.done),
            overdue_at=self.pace.overdue_at,
            deadline=max_time and self.plan.started + max_time,
        )

    def _ranked(self, finished: Finished) -> Finished:
        if self.plan.options.across:  # problems are never ranked
            return []
        return [(row, result) for row, result in _longest_runs(finished) if not (result.error or result.pruned)]

    def _failure_groups(self, failed: Finished) -> list[FailureGroup]:
        errors = [str(result.error) for _, result in failed]
        return group_failures(errors, lambda at: self._trial_name(failed[at][0]), lambda at: failed[at][1].log)

    def _shown(self, running: list[RunningTrial], rows: dict[str, TrialRow], charted: list[str]) -> list[ShownTrial]:
        kept = {trial.digest: self.colours[trial.digest] for trial in running if trial.digest in self.colours}
        free = (colour for colour in range(MAX_SHOWN) if colour not in kept.values())
        self.colours = {trial.digest: kept[trial.digest] if trial.digest in kept else next(free) for trial in running}
        return [
            ShownTrial(
                self._trial_name(rows[trial.digest]) if trial.digest in rows else "a baseline",
                self.colours[trial.digest],
                trial.began,
                trial.active_at,
                trial.n_steps,
                {name: trial.curves[name] for name in charted if name in trial.curves},
            )
            for trial in running
        ]

    def _trial_name(self, row: TrialRow) -> str:
        return configuration_name(self._swept_values(row) | {"seed": row.trial.seed})

    def _swept_values(self, row: TrialRow) -> dict[str, object]:
        return {
            factor: row.tags[factor] if factor in row.tags else self.plan.parameters.format(row.settings[factor])
            for factor in self.plan.space.factors
            if row.tags.get(factor, factor) is not None
        }


def _longest_runs(finished: Finished) -> Finished:
    """Leave out a search's short runs of a configuration that it has since trained for longer."""
    latest = {row.tags.get("step"): row.settings for row, _ in finished}
    return [
        (row, result)
        for row, result in finished
        if row.tags.get("stage") != "rung" or row.settings == latest[row.tags["step"]]
    ]


def _charted_scores(running: list[RunningTrial], metric: Metric) -> list[str]:
    """The ranking metric, and then the others in the order in which they were reported."""
    names = dict.fromkeys(name for trial in running for name in trial.curves)
    return sorted(names, key=lambda name: name != metric.name)[:MAX_CHARTS]


def _best_curve(ranked: Finished, metric: Metric) -> dict[str, list[float]]:
    scored = (result for _, result in ranked if not math.isnan(metric.score_of(result)))
    return max(scored, key=lambda result: metric.sign * metric.score_of(result), default=Result()).curve
