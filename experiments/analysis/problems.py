"""What the keys across, compare, test_metric and ablate ask for, and the runs split into problems."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from experiments.analysis.runs import HUGE, Runs, names_of
from experiments.analysis.sweep_record import SweepRecord
from experiments.core.formatting import listed
from experiments.core.metric import Metric
from experiments.importers.column_names import lower_is_better
from experiments.stats.sampling_error import ValidationSet
from experiments.stats.t_intervals import ALPHA
from mlpcore.errors import InputError, did_you_mean

LABEL = "(label)"  # the one factor of `Problem.tested`
RELATIVE_MARGIN = 0.005  # of a problem's best score


@dataclass(frozen=True)
class Design:
    """The roles that the user gave to keys and scores. The first four attributes are run keys.

    Attributes:
        across: the factor whose values are problems.
        compare: the factor whose values are methods.
        test_metric: the score to report, once the ranking metric has chosen.
        ablate: whether each configuration is a change to a baseline.
        margin: as the user gave it. If None, each problem's margin follows the size of its own scores.
    """

    across: str | None = None
    compare: str | None = None
    test_metric: str | None = None
    ablate: bool = False
    margin: float | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Design":
        """From the `options` of config.yaml. An older sweep lacks some."""
        return cls(**{name: options[name] for name in vars(cls()) if name in options})

    @property
    def replaces_ranking(self) -> bool:
        """Whether the question is another than which configuration is the best."""
        return bool(self.across or self.compare or self.ablate)

    def check(self, factors: list[str]) -> None:
        """Raise an InputError if the roles do not fit these factors."""
        for role, key in {"across": self.across, "compare": self.compare}.items():
            if key and key not in factors:
                varied = listed(factors or ["nothing"], 12)
                raise InputError(f"{role} names {key}, which was not varied. Name one of these: {varied}.")
        if self.across and self.across == self.compare:
            raise InputError(f"across and compare both name {self.across}. Give each its own key.")
        if self.ablate and self.compare:
            raise InputError("ablate and compare ask for different reports. Leave one of them out.")


@dataclass(frozen=True)
class Problem:
    """The runs on one problem.

    Attributes:
        name: its value of the key `across`. Empty without that key, when all the runs are one problem.
        runs: on the metric that chooses. A diverged run is filled in from this problem's scores alone.
        reported: the score to report. It is `runs.metric` if there is no test score.
        held_out: the rows that gave that score, if they are known.
    """

    name: str
    runs: Runs
    reported: Metric
    held_out: ValidationSet | None

    def tested(self, labels: Mapping[int, str], alpha: float = ALPHA) -> Runs:
        """Some configurations on the reported score. Each is a level of the factor `LABEL`, in the order given.

        A run without that score is left out, so a label may be missing.
        """
        runs, score = self.runs, self.reported.name
        rows = np.sort(np.concatenate([self.rows_of[index] for index in labels]))
        table = runs.table.iloc[rows][[score, *filter(None, [runs.replicate])]]
        levels = pd.Categorical([labels[index] for index in runs.ids[rows]], list(labels.values()))
        table = table.assign(**{LABEL: levels}, status=np.where(runs.diverged[rows], "diverged", "ok"))
        crashed = np.repeat(list(labels.values()), runs.n_failed[list(labels)])
        return replace(
            runs.on_one_score(),
            table=table.dropna(subset=score),
            factors=[LABEL],
            metric=self.reported,
            validation_set=self.held_out,
            finalists=False,
            alpha=alpha,
            failed=pd.DataFrame({LABEL: crashed}) if len(crashed) else None,
        )

    @cached_property
    def rows_of(self) -> dict[int, Any]:
        """Each configuration's places in `runs.table`."""
        return dict(pd.Series(self.runs.ids).groupby(self.runs.ids, observed=True).indices)

    @cached_property
    def is_tested(self) -> Any:
        """(configurations,) true for those that have the reported score."""
        return np.bincount(self.runs.ids, self.runs.table[self.reported.name].notna()) > 0

    def names(self, keys: list[str]) -> list[str]:
        """Each configuration's name, from its values of these keys."""
        return names_of(self.runs.configurations[keys])


def split_into_problems(runs: Runs, design: Design, sweep: SweepRecord | None = None) -> list[Problem]:
    """A `Problem` for each value of `design.across`, in the order of its levels. `runs` belong to `sweep`, if any."""
    design.check(runs.factors)
    reported = _reported_metric(runs, design, sweep)
    if not (key := design.across):
        return [_problem("", runs, reported, design, sweep)]
    failed = {} if runs.failed is None else dict(list(runs.failed.groupby(key, observed=True)))
    parts = sweep.split_by(key) if sweep else {}
    return [
        _problem(name, replace(runs, table=table, failed=failed.get(name)), reported, design, parts.get(name))
        for name, table in runs.table.groupby(key, observed=True)
    ]


def _reported_metric(runs: Runs, design: Design, sweep: SweepRecord | None) -> Metric:
    metric = runs.metric
    name = design.test_metric
    if name is None:  # an ablation guides a choice of design, so it keeps off the test rows unless told otherwise
        twin = metric.name.replace("val_", "test_", 1)
        name = twin if sweep and not design.ablate and twin in _scores(runs, sweep) else metric.name
    if name == metric.name:
        return metric
    if name not in (scores := _scores(runs, sweep)):
        hint = did_you_mean(name, scores)
        raise InputError(f"No run has a score {name} for test_metric.{hint} The scores are {listed(scores, 12)}.")
    split, _, measure = metric.title.partition(" ")
    if _same_measure(name, metric.name):
        title = f"test {measure}" if split == "validation" and name.startswith("test") else name
        is_share = metric.percent and bool(runs.table[name].dropna().between(0, 1).all())
        return replace(metric, name=name, title=title, percent=is_share)
    minimize = lower_is_better(name)
    best = runs.table[name].abs().replace(np.inf, np.nan).max()
    return Metric(name, name, metric.minimize if minimize is None else minimize, margin=RELATIVE_MARGIN * best)


def _scores(runs: Runs, sweep: SweepRecord | None) -> list[str]:
    """The columns of numbers that some run has measured."""
    measured = runs.table if runs.diverged.all() else runs.table[~runs.diverged]
    others = {*runs.factors, runs.replicate, *(("step", "chance", "fold") if sweep else ())}
    return [name for name in measured.select_dtypes("number").dropna(axis=1, how="all") if name not in others]


def _same_measure(a: str, b: str) -> bool:
    return "_" in a and a.partition("_")[2] == b.partition("_")[2]


def _problem(name: str, runs: Runs, reported: Metric, design: Design, sweep: SweepRecord | None) -> Problem:
    table, metrics = runs.table.copy(), []
    for metric in (runs.metric, reported):
        scores = np.where(runs.diverged, np.nan, table[metric.name].to_numpy(float))
        lost = runs.diverged | np.isinf(scores)
        scores[lost] = np.nan
        is_like_ranking = metric is runs.metric or _same_measure(metric.name, runs.metric.name)
        chance = table.get("chance") if sweep and is_like_ranking else None
        table[metric.name] = metric.impute(scores, lost, chance).clip(-HUGE, HUGE)
        best = abs(float((metric.sign * table[metric.name]).max()))
        keeps_margin = metric.percent or (is_like_ranking and (design.margin is not None or not design.across))
        metrics.append(metric if keeps_margin else replace(metric, margin=min(metric.margin, RELATIVE_MARGIN * best)))
    validation_set = sweep.validation_set if sweep else runs.validation_set
    held_out = sweep.held_out(reported.name) if sweep else None
    return Problem(
        name, replace(runs, table=table, metric=metrics[0], validation_set=validation_set), metrics[1], held_out
    )


def with_own_columns(ours: pd.DataFrame, keys: pd.DataFrame, before: str | None = None) -> pd.DataFrame:
    """Our columns, with the user's `keys` last or `before` one of ours. Where two share a name, ours is run.NAME."""
    place = list(ours).index(before) if before else ours.shape[1]
    ours = ours.rename(columns={name: f"run.{name}" for name in keys})
    return pd.concat([ours.iloc[:, :place], keys.astype(object), ours.iloc[:, place:]], axis=1)
