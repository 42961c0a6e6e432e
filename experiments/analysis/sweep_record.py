"""A sweep as its folder records it. Every report is made from this."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from experiments.analysis.runs import Runs, levels
from experiments.core.metric import Metric
from experiments.core.status import MOST_FAILURES, Failure, SweepStatus, failure, leaders_of
from experiments.stats.sampling_error import ValidationSet


@dataclass(frozen=True)
class SweepRecord:
    """`config` is config.yaml. An objective adds these entries to it, and any of its own:

    objective   its `kind` and `name`. For a user's code also `defaults` (as text), `spelling` (how a key is typed,
                if not by its name), `literals` (how each key's values are typed, if not as their text) and `notes`
    axis        the column of curves.csv that says how far training had got
    versions    of the libraries that it ran on
    """

    config: dict[str, Any]
    recorded: pd.DataFrame  # trials.csv; settings stay text, as they are typed
    curves: pd.DataFrame
    files: Mapping[str, bytes]

    def check(self) -> None:
        """Raise a KeyError, a TypeError or a ValueError now, if a report would later."""
        if self.config["axis"] not in self.curves or "versions" not in self.config:
            raise KeyError
        _ = self.runs

    @cached_property
    def metric(self) -> Metric:
        return Metric(**self.config["metric"])

    @property
    def columns(self) -> list[str]:
        """The scores that the summary gives: the ranking one, and its twin on the other split."""
        return list(self.config["columns"])

    @cached_property
    def trials(self) -> pd.DataFrame:
        """As recorded, but a diverged trial has a score: that of guessing, or else the worst in the table."""
        trials, metric = self.recorded.copy(), self.metric
        diverged = trials["status"] == "diverged"
        for column in self.columns:
            if column != metric.name and trials[column].isna().all() and not diverged.all():
                continue  # there is no such split
            worst = metric.sign * (metric.sign * trials[column]).min()
            guessed = trials.get("chance", pd.Series(metric.diverged, trials.index, float))
            if not metric.percent:  # an error has no bound, and a trial that finished must not rank below this one
                guessed = metric.sign * (metric.sign * guessed).clip(upper=metric.sign * worst)
            trials[column] = trials[column].mask(diverged, guessed.fillna(worst).fillna(0))
        return trials.fillna({"layer": ""})

    @cached_property
    def rows(self) -> ValidationSet | None:
        """The split that ranks; of several, the smallest. None if the objective scores itself."""
        if "data" not in self.config:
            return None
        facts = min([self.config["data"], *self.config.get("other_data", {}).values()], key=lambda one: one["n_rows"])
        split, _, measure = self.metric.name.partition("_")
        share = self.recorded["val"].astype(float).min() if "val" in self.recorded else 0
        n = facts["n_test"] if split == "test" else round(share * (facts["n_rows"] - facts["n_test"]))
        n = facts.get("n_val") or n  # format 1 lacks it
        n, unit = (facts["n_groups"][split], "groups") if "n_groups" in facts else (n, "rows")
        commonest = facts.get("commonest_share") or facts.get("baseline_acc") or 0.5
        return ValidationSet(max(n, 2), measure, facts["n_classes"], commonest, unit)

    @cached_property
    def runs(self) -> Runs | None:
        """What is ranked: a grid's trials, or a search's finalists. None if nothing has a score."""
        return self._runs("confirm") or self.explored

    @cached_property
    def explored(self) -> Runs | None:
        """The configurations that a search tried, each as far as it got."""
        return self._runs("explore", "stopped") if "stage" in self.trials else None

    @cached_property
    def failures(self) -> list[Failure]:
        """The first of the trials that failed, each with its log."""
        labels = [*self.config["factors"], "seed"]
        failed = self.recorded[self.recorded["status"] == "failed"].head(MOST_FAILURES)
        return [
            failure(
                {label: trial[label] for label in labels},
                str(trial["evidence"]),
                self.files.get(trial.get("log"), b"").decode(errors="replace"),
            )
            for trial in failed.to_dict("records")
        ]

    def standing(self, name: str, date: float) -> SweepStatus:
        """How far it had got, for a sweep that did not finish."""
        runs, n_failed = self.runs, int((self.recorded["status"] == "failed").sum())
        scores = zip((runs.names[at] for at in runs.ids), runs.table[self.metric.name], strict=True) if runs else ()
        standing = SweepStatus(self.config["command"], name, date, len(self.recorded), metric=self.metric)
        return replace(standing, leaders=leaders_of(scores, self.metric), failures=self.failures, n_failed=n_failed)

    def _runs(self, *stages: str) -> Runs | None:
        table, factors = self.trials[self.trials["status"] != "failed"], self.config["factors"]
        if "stage" in table:
            table = table[table["stage"].isin(stages)]
        if table.empty:
            return None
        table = table.assign(**{factor: levels(table[factor], self.config["settings"][factor]) for factor in factors})
        options = self.config["options"]
        raced = options["seeds"] == "auto" and "confirm" in stages
        design = {"folds": options.get("folds"), "rows": self.rows, "raced": raced, "finalists": "stage" in table}
        return Runs(table, factors, self.metric, **design)
