"""All that the objectives which learn from `data` share: its rows, their splits, and the metric."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np

from experiments.core.formatting import format_number, printable
from experiments.core.limits import MAX_CLASSES
from experiments.core.metric import Metric
from experiments.core.plan import Plan
from experiments.core.trial import Result, Settings
from experiments.data.leakage import find_leaks
from experiments.data.loading import IMAGES, load
from experiments.data.raw_data import RawData
from experiments.data.splits import Splitter
from experiments.data.tables.number_parsing import is_number
from experiments.objectives.supervised import metric_definitions
from mlpcore import metrics
from mlpcore.errors import InputError

READ_KEYS = ("label", "encoding", "decimal", "task", "test", "group", "drop")  # the run keys that `load` takes


class SupervisedData:
    """Reads a plan's data, and refuses before training what cannot be split or scored as it asks.

    The plan's configurations have the keys `data` and `val`. With `as_frame`, a table keeps its `RawData.frame`.

    Attributes:
        sources: by the value of `data`.
        measure: the metric without its split, such as `auc`.
        split: the rows that are ranked on, `val` or `test`.
    """

    def __init__(self, plan: Plan, as_frame: bool = False) -> None:
        self.options = options = plan.options
        self.seeds = plan.seeds
        self.shares = sorted({settings["val"] for settings in plan.configurations})
        self.split = "val" if options.folds or all(self.shares) else "test"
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
        self._check_metric()
        for name, source in self.sources.items():
            self._check_splits(name, source)

    @cached_property
    def metric(self) -> Metric:
        return metric_definitions.metric_of(self.measure, self.split, list(self.sources.values()), self.options.margin)

    def splitter(self, source: RawData, val: float) -> Splitter:
        """Its `held(seed)` marks the validation rows among the first `source.n_fit`. It can go to a worker."""
        return source.splitter(val, self.options.folds)

    def identity(self) -> dict[str, Any]:
        """What `Trial.objective` needs, beside the source's fingerprint and `val`, to fix a seed's rows."""
        return {"folds": self.options.folds} if self.options.folds else {}

    def trial_parameters(self, settings: Settings) -> Settings:
        """What an estimator's `Trial.parameters` say of the data: its fingerprint, and `val` unless there are folds."""
        parameters = {"data": self.sources[settings["data"]].fingerprint}
        return parameters if self.options.folds else parameters | {"val": settings["val"]}

    def with_fingerprint(self, fingerprint: str) -> RawData:
        """The data that a trial names."""
        return next(source for source in self.sources.values() if source.fingerprint == fingerprint)

    def n_validating(self, source: RawData, val: float) -> int:
        """About how many rows validate one seed."""
        share = 1 / self.options.folds if self.options.folds else val
        return max(1, round(share * source.n_fit)) if share else 0

    def describe(self) -> list[str]:
        """What to print before training."""
        return [self._describe(name, source) for name, source in self.sources.items()]

    def columns(self, seed: int, result: Result, also: Collection[str] = ()) -> dict[str, Any]:
        """The fold, and the metric and the measures of `also` on each split, for trials.csv."""
        measured = dict.fromkeys([*also, self.measure])
        names = [f"{split}_{measure}" for split in ("train", "val", "test") for measure in measured]
        scores = {name: float(f"{result.scores.get(name, np.nan):.7g}") for name in names}
        return {"fold": seed % self.options.folds if self.options.folds else None, **scores}

    def chance(self, data: str) -> float:
        """What a diverged trial counts as."""
        return self._chances[data]

    def config_entries(self) -> dict[str, Any]:
        """The entries of config.yaml that `SupervisedAdvisor` reads."""
        (_, first), *others = [(name, self._facts(name, source)) for name, source in self.sources.items()]
        return {"data": first, **({"other_data": dict(others)} if others else {})}

    @cached_property
    def _chances(self) -> dict[str, float]:
        return {name: metric_definitions.chance(self.measure, source) for name, source in self.sources.items()}

    def _guess(self, source: RawData) -> tuple[str, float]:
        return metric_definitions.guess(self.measure, source, source.test_rows[1] if source.n_test else source.labels)

    def _facts(self, name: str, source: RawData) -> dict[str, Any]:
        guess, guess_score = self._guess(source)
        held = self.splitter(source, self.shares[0]).held()
        facts = {
            "fingerprint": source.fingerprint,
            "task": "regression" if self.regression else "classification",
            "label": source.table.get("label"),
            "n_rows": len(source.raw),
            "n_test": source.n_test,
            "n_val": int(held.sum()),
            "n_features": source.raw.shape[1],
            "n_classes": len(source.classes),
            "guess": guess,
            "guess_score": round(guess_score, 6) if self.metric.percent else guess_score,
            "notes": list(source.notes),
            "leaks": [] if name in IMAGES else [leak._asdict() for leak in find_leaks(source, held)],
        }
        if source.groups is not None:
            sides = {"val": source.groups[: source.n_fit][held], "test": source.groups[source.n_fit :]}
            facts["n_groups"] = {split: len(np.unique(groups)) for split, groups in sides.items()}
        if not self.regression:
            labels = source.test_rows[1] if source.n_test else source.labels
            facts["baseline_acc"] = round(metric_definitions.guess("acc", source, labels)[1], 6)
            for which, at in (("commonest", source.counts.argmax()), ("rarest", source.counts.argmin())):
                facts[f"{which}_class"] = source.classes[at]
                facts[f"{which}_share"] = round(float(source.counts[at] / source.n_fit), 6)
        return facts

    def _describe(self, name: str, source: RawData) -> str:
        classes, folds, (guess, guessed) = source.classes, self.options.folds, self._guess(source)
        if self.regression:
            label = source.table.get("label", "the label")
            task = f"a regression of {label} ({format_number(source.labels.min())} to {format_number(source.labels.max())})"
        else:
            task = f"{len(classes)} classes ({', '.join(classes[:12])}{', ...' if len(classes) > 12 else ''})"
        scored = f"{guessed:.1%}" if self.metric.percent else format_number(guessed)
        scored += "" if self.measure == "acc" else f" {metric_definitions.TITLES[self.measure]}"
        rows = f"{len(source.raw):,} rows ({source.n_test:,} for testing)"
        lines = [
            f"{name}: {rows}, {source.raw.shape[1]:,} features, {task}",
            f"always guessing {guess}, scores {scored}",
            *source.notes,
        ]
        if self.options.task == "auto" and not source.image_shape:
            lines += _other_task(source)
        if classes and not source.counts.all():
            lines.append(f"all the groups of class {classes[source.counts.argmin()]!r} fell into the test set")
        if self.measure == "f1" and len(classes) == 2:
            lines.append(f"F1 is that of the class {guess}")
        if folds and len({seed % folds for seed in self.seeds}) < folds:
            lines.append(f"each seed validates on one fold, so it takes seeds={folds} to use them all")
        return "\n  ".join(map(printable, lines))

    def _check_metric(self) -> None:
        options, metric = self.options, self.metric
        if options.minimize not in (None, metric.minimize):
            raise InputError(
                f"minimize={str(options.minimize).lower()} would rank the worst first: "
                f"a {'lower' if metric.minimize else 'higher'} {metric_definitions.TITLES[self.measure]} is better. Leave it out."
            )
        if metric.percent and metric.margin >= 1:
            title = metric_definitions.TITLES[self.measure]
            raise InputError(f"margin={metric.margin:g} is not allowed. The {title} runs from 0 to 1: 0.01 is a point.")

    def _check_splits(self, name: str, source: RawData) -> None:
        folds = self.options.folds
        if self.split == "test" and not source.n_test:
            raise InputError("With val=0 and no test rows, there is nothing to score on. Use folds=5, or val=0.1.")
        units = "rows" if source.groups is None else "groups"
        n_units = source.n_fit if source.groups is None else len(np.unique(source.groups[: source.n_fit]))
        if folds and folds > n_units:
            raise InputError(f"folds={folds} needs as many {units}, and {name} has {n_units} to divide. Use fewer.")
        scored = {"the test rows": source.test_rows[1]} if source.n_test else {}
        for val in self.shares[:1] if folds else filter(None, self.shares):
            splitter = self.splitter(source, val)
            for seed in range(folds or 1):
                if not (held := splitter.held(seed)).any():
                    raise InputError(f"{name} has too few {units} to spare any for validation. Add some, or use val=0.")
                scored[f"fold {seed}" if folds else f"the rows of val={val:g}"] = source.labels[: source.n_fit][held]
        for where, labels in scored.items():
            if self.measure in ("auc", "r2") and not np.ptp(labels):
                instead = "rmse" if self.regression else "log_loss"
                raise InputError(
                    f"metric={self.measure} needs two different labels in every split. {name} has one in {where}.\n"
                    f"Hold out more rows{' with fewer folds' if folds else ''}, or use metric={instead}."
                )


def _other_task(source: RawData) -> list[str]:
    """A note, if the label's numbers could as well have been read the other way."""
    if source.classes:
        graded = len(source.classes) > 4 and all(map(is_number, source.classes))
        return ["took the label's numbers as classes; if they are amounts, add task=regression"] * graded
    values = np.unique(source.labels)
    coded = (values == values.round()).all() and 3 * len(values) <= len(source.labels) and len(values) <= MAX_CLASSES
    return ["took the label's numbers as amounts; if they are classes, add task=classification"] * bool(coded)
