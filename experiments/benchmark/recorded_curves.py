"""How well each search does on recorded trainings, where the true mean of every configuration is known."""

import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from experiments.benchmark.rival_searches import Keys, Problem, searches
from experiments.benchmark.timing import Measurement
from mlpcore.arrays import Array
from mlpcore.errors import InputError


class Setting(NamedTuple):
    """What the searches may spend, and how often each is run.

    Attributes:
        compute: in whole trainings.
        n_idle_keys: keys that have no effect, which are searched too.
        share: of the repeats, which most searches get.
        pruners_share: the same for Optuna with a pruner, which makes many more trials and so is slow.
        smac_share: the same for SMAC3, which is slower still.
    """

    compute: int
    n_idle_keys: int = 0
    share: float = 1
    pruners_share: float = 1
    smac_share: float = 0

    def share_of(self, contender: str) -> float:
        if contender == "SMAC3":
            return self.smac_share
        return self.pruners_share if contender.endswith(("pruner", "Hyperband")) else self.share


SETTINGS = {
    "100 trainings": Setting(100, smac_share=0.1),
    "30 trainings": Setting(30, share=0.5, pruners_share=0.5),
    "300 trainings": Setting(300, share=0.25, pruners_share=0.1),
    "100 trainings, 5 idle keys": Setting(100, 5, share=0.5, pruners_share=0.15),
}


class Task(NamedTuple):
    """One file of recorded trainings. A point of the unit cube replays the nearest configuration.

    Attributes:
        name: the file's.
        points: (configurations, keys) from 0 to 1.
        curves: (configurations, seeds, steps), where higher is better.
    """

    name: str
    points: Array
    curves: Array

    def nearest(self, keys: Keys) -> int:
        position = [keys[f"x{index}"] for index in range(self.points.shape[1])]
        return int(np.linalg.norm(self.points - position, axis=1).argmin())


def read_tasks(folder: Path) -> list[Task]:
    try:
        tasks = [Task(file.stem, **_arrays(file)) for file in sorted(folder.glob("*.npz"))]
    except (KeyError, ValueError, OSError):
        tasks = []
    if not tasks:
        raise InputError(f"{folder} needs .npz files, each with the arrays points and curves. See docs/performance.md.")
    return tasks


def measure(folder: Path, repeats: int) -> list[Measurement]:
    """Each search's regret and bias in each setting, and how often its interval holds the truth."""
    tasks, outcomes = read_tasks(folder), []
    for setting, contender, n_repeats in schedule(repeats):
        print(f"Running {contender} at {setting}", file=sys.stderr)
        outcomes += [outcome(task, setting, contender, repeat) for task in tasks for repeat in range(n_repeats)]
    return summarised(pd.DataFrame(outcomes))


def schedule(repeats: int) -> Iterator[tuple[str, str, int]]:
    """Each setting and contender, with its repeats on each task."""
    for name, setting in SETTINGS.items():
        for contender in searches():
            if n_repeats := round(repeats * setting.share_of(contender)):
                yield name, contender, n_repeats


def outcome(task: Task, setting: str, contender: str, repeat: int) -> dict[str, object]:
    """Run one search. Regret is 0 for the best configuration and 1 for the median, and bias is in the same unit."""
    compute, n_idle_keys, *_ = SETTINGS[setting]
    _, n_seeds, n_steps = task.curves.shape
    stream = zlib.crc32(f"repeat {repeat} of {task.name}".encode())

    def train(seed: int, **keys: float) -> Iterator[float]:
        row = task.nearest(keys)
        yield from task.curves[row, np.random.default_rng([stream, row, seed]).integers(n_seeds)].tolist()

    keys = [f"x{index}" for index in range(task.points.shape[1] + n_idle_keys)]
    answer = searches()[contender](Problem(train, keys, n_steps, compute, stream % 2**30))
    means = task.curves[:, :, -1].mean(axis=1, dtype=float)
    truth, unit = means[task.nearest(answer.keys)], means.max() - np.median(means)
    scores = {"regret": (means.max() - truth) / unit, "bias": (answer.reported - truth) / unit}
    if answer.interval:
        scores["coverage"] = float(answer.interval[0] <= truth <= answer.interval[1])
    return {"setting": setting, "contender": contender, "task": task.name, **scores}


def summarised(outcomes: pd.DataFrame) -> list[Measurement]:
    """The mean over tasks of each score, with its standard error over the repeats."""
    measurements = []
    for setting, of_setting in outcomes.groupby("setting", sort=False, observed=True):
        for score in ("regret", "bias", "coverage"):
            for contender, runs in of_setting.dropna(subset=score).groupby("contender", sort=False, observed=True):
                by_task = runs.groupby("task", observed=True)[score]
                variances = by_task.var() if by_task.size().min() > 1 else runs[score].var()
                error = float(np.sqrt(np.mean(variances) / len(runs)))
                measurements.append(
                    Measurement(f"{score} at {setting}", contender, runs[score].mean(), "", error=error)
                )
    return measurements


def _arrays(file: Path) -> dict[str, Array]:
    with np.load(file) as stored:
        return {"points": stored["points"], "curves": stored["curves"]}
