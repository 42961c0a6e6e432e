"""The data of a supervised objective: its rows, their splits, and the metric that scores them."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from experiments.core.metric import Metric
from experiments.core.plan import IN_MEMORY, Plan
from experiments.core.trial import Result, Settings
from experiments.data.loading import is_named, load
from experiments.data.raw_data import RawData
from experiments.data.splits import Splitter
from experiments.objectives.supervised import metric_definitions
from experiments.objectives.supervised.data_checks import check_metric, check_splits, check_threshold
from experiments.objectives.supervised.data_summary import data_facts, describe_data
from mlpcore import metrics
from mlpcore.errors import InputError

READ_KEYS = ("label", "encoding", "decimal", "task", "test", "group", "drop", "time", "dates")  # `load` takes them


class SupervisedData:
    """Reads a plan's data. Raises InputError if the data cannot be split or scored as the plan asks.

    Args:
        plan: its configurations must have the keys `data` and `val`.
        as_frame: whether a table also keeps its original columns, in `RawData.frame`.

    Attributes:
        sources: each data set, by its value of the key `data`.
        val_shares: the swept values of `val`, in ascending order.
        regression: whether the labels are amounts rather than classes.
        measure: the metric without its split, such as `auc`.
        split: the rows that are ranked on, `val` or `test`.
    """

    def __init__(self, plan: Plan, as_frame: bool = False) -> None:
        self.options = options = plan.options
        self.seeds = plan.seeds
        self.val_shares = sorted({settings["val"] for settings in plan.configurations})
        self.split = "val" if options.folds or all(self.val_shares) else "test"
        if options.folds and "val" in plan.overridden:
            raise InputError(f"folds={options.folds} takes the place of val. Leave val out, or use folds=null.")
        reading = {key: getattr(options, key) for key in READ_KEYS}
        test_data = plan.objects.get("test_data", options.test_data)
        self.sources = {
            name: load(plan.objects.get("data", name), test_data=test_data, as_frame=as_frame, **reading)
            for name in dict.fromkeys(settings["data"] for settings in plan.configurations)
        }
        tasks = {not source.classes for source in self.sources.values()}
        if len(tasks) > 1:
            raise InputError("data has both classes and a regression, whose scores cannot be ranked together. Use one.")
        self.regression = tasks.pop()
        self.measure = metrics.choose(options.metric, self.regression)
        check_metric(self.metric, self.measure, options)
        for name, source in self.sources.items():
            check_splits(name, source, self.val_shares, options.folds, self.measure)
            check_threshold(name, source, options.threshold, validates=self.split == "val")

    @cached_property
    def metric(self) -> Metric:
        return metric_definitions.metric_of(self.measure, self.split, list(self.sources.values()), self.options.margin)

    def splitter(self, source: RawData, val: float) -> Splitter:
        """What chooses each seed's validation rows among the first `source.n_fit`. It can be sent to a worker."""
        return source.splitter(val, self.options.folds)

    def identity(self) -> dict[str, Any]:
        """Entries for `Trial.objective`. With the data's fingerprint and `val`, they determine a seed's rows."""
        return {"folds": self.options.folds} if self.options.folds else {}

    def trial_parameters(self, settings: Settings) -> Settings:
        """Entries for an estimator's `Trial.parameters`: the data's fingerprint, and `val` unless there are folds."""
        parameters = {"data": self.sources[settings["data"]].fingerprint}
        return parameters if self.options.folds else parameters | {"val": settings["val"]}

    def with_fingerprint(self, fingerprint: str) -> RawData:
        """The data set that has this fingerprint. A trial names its data that way."""
        return next(source for source in self.sources.values() if source.fingerprint == fingerprint)

    def n_validating(self, source: RawData, val: float) -> int:
        """The approximate number of validation rows of one seed."""
        folds = self.options.folds
        share = 1 / (folds + (source.times is not None)) if folds else val  # the first period only trains
        return max(1, round(share * source.n_fit)) if share else 0

    def describe(self) -> list[str]:
        """What to print before training."""
        return [
            describe_data(name, source, self.measure, self.options, self.seeds) for name, source in self.sources.items()
        ]

    def columns(self, seed: int, result: Result, also: Collection[str] = ()) -> dict[str, Any]:
        """A trial's cells of trials.csv: its fold, and on each split the metric and the measures named in `also`."""
        measured = dict.fromkeys([*also, self.measure])
        names = [f"{split}_{measure}" for split in ("train", "val", "test") for measure in measured]
        scores = {name: float(f"{result.scores.get(name, np.nan):.7g}") for name in names}
        return {"fold": seed % self.options.folds if self.options.folds else None, **scores}

    def chance(self, data: str) -> float:
        """The score that stands in for a diverged trial on this data set."""
        return self._chances[data]

    def config_entries(self) -> dict[str, Any]:
        """The entries of config.yaml that `SupervisedAdvisor` reads."""
        facts = {}
        for name, source in self.sources.items():
            facts[name] = data_facts(name, source, self.measure, self.splitter(source, self.val_shares[0]))
        first = facts.pop(next(iter(facts)))
        return {"data": first, "other_data": facts} if facts else {"data": first}

    def origin(self, data: str) -> dict[str, Any]:
        """What a saved model keeps of this data set, so that `predict` can prepare new rows and find the test rows."""
        source, options = self.sources[data], self.options
        paths = {"data": _absolute(data), "test_data": options.test_data and _absolute(options.test_data)}
        class_values = [value if isinstance(value, int | float | str) else str(value) for value in source.class_values]
        return {
            "fingerprint": source.fingerprint,
            "table": source.table,
            "class_values": class_values,
            "brightest": float(source.raw.max()) if source.image_shape else None,
            "source": paths | {key: getattr(options, key) for key in READ_KEYS},
        } | ({"positive": metrics.positive_class(source.labels)} if len(source.classes) == 2 else {})

    @cached_property
    def _chances(self) -> dict[str, float]:
        return {name: metric_definitions.chance(self.measure, source) for name, source in self.sources.items()}


def _absolute(data: str) -> str:
    return data if is_named(data) or data == IN_MEMORY else str(Path(data).expanduser().resolve())
