"""Stopping a sweep in which every trial is going to fail, such as one whose code has a bug."""

import random
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from experiments.core.failures import cause_of
from experiments.core.trial import FinishedTrial, Result
from experiments.executors.base import Task

MIN_PROBES = 4
MAX_PROBES = 20


class TaskQueue(Collection[Task]):
    """Tasks in their order, except that any put in `urgent` meanwhile come next."""

    def __init__(self, tasks: list[Task]) -> None:
        self.tasks = tasks
        self.urgent: deque[Task] = deque()

    def __len__(self) -> int:
        return len(self.tasks)

    def __contains__(self, task: object) -> bool:
        return task in self.tasks

    def __iter__(self) -> Iterator[Task]:
        given: set[str] = set()
        in_order = iter(self.tasks)
        while task := self.urgent.popleft() if self.urgent else next(in_order, None):
            if task.trial.digest not in given:
                given.add(task.trial.digest)
                yield task


class FailFast:
    """If the first trials fail, it moves a few varied ones to the front of the queue to see whether they fail too.

    Args:
        queue: the trials that are about to run.
        earlier: the results that the sweep has already.
    """

    def __init__(self, queue: TaskQueue, earlier: Iterable[Result]) -> None:
        self.queue = queue
        self.causes = set(map(_cause, earlier))
        self.finished: set[str] = set()
        self.probes: list[Task] | None = None

    def is_hopeless(self, batch: list[FinishedTrial]) -> bool:
        """Take in new results. True if no trial has succeeded, and every probe has failed in the same way."""
        self.causes.update(_cause(finished.result) for finished in batch)
        if None in self.causes or len(self.causes) > 1:
            return False
        self.finished.update(finished.trial.digest for finished in batch)
        if self.probes is None:
            self.probes = _varied(self.queue.tasks)
            self.queue.urgent.extend(self.probes)
        return bool(self.probes) and all(probe.trial.digest in self.finished for probe in self.probes)


def _cause(result: Result) -> str | None:
    """None if it did not fail."""
    return result.error and cause_of(result.error)


def _varied(tasks: list[Task]) -> list[Task]:
    """Tasks that between them have as many of each key's values, and as many seeds, as they can.

    So one bad value or one bad seed cannot stop a sweep. A sweep of one configuration gets none.
    """
    if len({replace(task.trial, seed=0).digest for task in tasks}) < 2:
        return []
    values = [{(key, repr(value)) for key, value in task.trial.parameters.items()} for task in tasks]
    keys = {key for own in values for key, _ in own}
    for own, task in zip(values, tasks, strict=True):  # a trial leaves out the keys that are at their defaults
        own.update((key, "") for key in keys - task.trial.parameters.keys())
    # Ties go to the first in a shuffled order, so that the probes of a long list of values spread over all of it.
    remaining = dict(random.Random(0).sample(list(enumerate(values)), len(values)))
    probes: list[Task] = []
    seen: set[tuple[str, str]] = set()
    while remaining and len(probes) < MAX_PROBES:
        seeds = {probe.trial.seed for probe in probes}
        index = max(remaining, key=lambda index: (len(remaining[index] - seen), tasks[index].trial.seed not in seeds))
        if len(probes) >= MIN_PROBES and remaining[index] <= seen:
            break
        seen |= remaining.pop(index)
        probes.append(tasks[index])
    return probes
