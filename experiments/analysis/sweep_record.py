"""A sweep as its folder records it: config.yaml, trials.csv and curves.csv, parsed. Every report starts from this."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from experiments.analysis.factor_levels import as_factor
from experiments.analysis.runs import Runs
from experiments.core.failures import FailureGroup, group_failures
from experiments.core.formatting import configuration_name
from experiments.core.metric import SECONDS, Metric
from experiments.core.run_keys import RUN_PREFIX
from experiments.core.scoring import Requirement
from experiments.core.space import INACTIVE
from experiments.core.status import Progress, SweepStatus, design_of, leaders_of
from experiments.stats.sampling_error import ValidationSet


@dataclass(frozen=True)
class SweepRecord:
    """The content of a sweep's folder.

    An objective must add these entries to config.yaml, and may add others:

        objective   its `kind` and `name`. A user's code adds `defaults` (as text), `spelling` (how a key is typed, if
                    not by its name), `literals` (how each value is typed, if not as its text) and `notes`
        axis        the column of curves.csv that says how far training had got

    Attributes:
        config: config.yaml.
        recorded: trials.csv. Settings stay text, as they are typed. A key that does not apply has `INACTIVE`.
        curves: curves.csv.
        files: the content of each file, by its name.
        model: model.csv, if the sweep is a Bayesian search.
    """

    config: dict[str, Any]
    recorded: pd.DataFrame
    curves: pd.DataFrame = field(default_factory=pd.DataFrame)
    files: Mapping[str, bytes] = field(default_factory=dict)
    model: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        if inactive := dict.fromkeys(self.config["options"].get("when") or (), INACTIVE):
            for name in ("recorded", "curves"):
                table = getattr(self, name)
                object.__setattr__(
                    self, name, table.astype({key: object for key in inactive if key in table}).fillna(inactive)
                )

    def with_empty_cells(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table as it is written to a file, where the cell of a key that does not apply is empty."""
        keys = [key for key in self.config["options"].get("when") or () if key in table]
        return table.assign(**{key: table[key].mask(table[key] == INACTIVE) for key in keys})

    def check(self) -> None:
        """Raise a KeyError, a TypeError or a ValueError now, if a report would do so later."""
        if self.config["axis"] not in self.curves or "versions" not in self.config:
            raise KeyError
        _ = self.runs

    @cached_property
    def metric(self) -> Metric:
        """What the sweep ranks on."""
        return Metric(**self.config["metric"])

    @cached_property
    def metrics(self) -> list[Metric]:
        """What the summary and the ranking show: the ranking metric, and the same measure on the other split."""
        names = self.config["columns"]
        return [
            self.metric if name == self.metric.name else replace(self.metric, name=name, title=name) for name in names
        ]

    @cached_property
    def trials(self) -> pd.DataFrame:
        """`recorded`, with a stand-in score for each diverged trial."""
        trials = self.recorded.copy()
        diverged = (trials["status"] == "diverged").to_numpy()
        for metric in self.metrics:
            split_is_absent = metric is not self.metric and trials[metric.name].isna().all() and not diverged.all()
            if diverged.any() and not split_is_absent:
                trials[metric.name] = metric.impute(trials[metric.name], diverged, trials.get("chance"))
        return trials.fillna({"layer": ""})

    @cached_property
    def validation_set(self) -> ValidationSet | None:
        """The rows that rank; of several data sets, the smallest's. None if the objective scores itself."""
        return self.held_out(self.metric.name)

    def held_out(self, score: str) -> ValidationSet | None:
        """Like `validation_set`, for the rows behind any column of scores."""
        split, _, measure = score.partition("_")
        if "data" not in self.config or split not in ("val", "test"):
            return None
        names = self.recorded["data"].unique() if "data" in self.recorded else [None]
        each = [self.config.get("other_data", {}).get(name, self.config["data"]) for name in names]
        facts = min(each, key=lambda one: one["n_rows"])
        if "n_groups" in facts:
            n, unit = facts["n_groups"][split], "groups"
        else:
            n, unit = (split == "val" and facts.get("n_val")) or self._n_rows(facts, split), "rows"
        commonest = facts.get("commonest_share") or facts.get("baseline_acc") or 0.5
        return ValidationSet(max(n, 2), measure, facts["n_classes"], commonest, unit)

    @cached_property
    def runs(self) -> Runs | None:
        """What is ranked: a grid's trials, or a search's finalists. None if nothing has a score."""
        return self._runs("confirm") or self.explored or self._runs("earlier")

    @cached_property
    def explored(self) -> Runs | None:
        """The configurations that a search tried, each at the longest training that it got."""
        return self._runs("explore", "stopped") if "stage" in self.trials else None

    @cached_property
    def learnt_from(self) -> Runs | None:
        """All that a search learnt from: `explored`, earlier sweeps' trials, and its pruned runs.

        A pruned run has the score that was predicted for it. Without the poor runs, no key would seem to matter.
        """
        if "stage" not in self.trials:
            return None
        tried = self.trials[self.trials["stage"].isin(["explore", "stopped", "earlier"])]
        if (predicted := self.column("predicted")) is not None:
            return self._runs_of(tried.fillna({self.metric.name: predicted}), is_ranked=False)
        return self._runs_of(tried, is_ranked=False) if (tried["stage"] == "earlier").any() else self.explored

    def column(self, name: str) -> pd.Series | None:
        """One of our columns of `trials`, if it is there. It is called run.NAME where a user's column has its name."""
        return self.trials.get(self.config["column_names"].get(RUN_PREFIX + name))

    @cached_property
    def failed_trials(self) -> list[dict[Any, Any]]:
        """Their rows of trials.csv."""
        return list(self.recorded[self.recorded["status"] == "failed"].to_dict("records"))

    @cached_property
    def failures(self) -> list[FailureGroup]:
        """The trials that failed, by cause."""
        labels, failed = [*self.config["factors"], "seed"], self.failed_trials
        return group_failures(
            [str(trial["evidence"]) for trial in failed],
            lambda place: configuration_name(
                {label: failed[place][label] for label in labels if failed[place][label] != INACTIVE}
            ),
            lambda place: self.files.get(failed[place].get("log", ""), b"").decode(errors="replace"),
        )

    def split_by(self, factor: str) -> dict[str, "SweepRecord"]:
        """For each value of a factor, a record of only the trials that have it."""
        return {value: replace(self, recorded=trials) for value, trials in self.recorded.groupby(factor, observed=True)}

    def status(self, name: str, date: float, progress: Progress) -> SweepStatus:
        """How far it had got, for a sweep that did not finish."""
        runs, leaders = self.runs, []
        if runs and not self.config["options"].get("across"):  # problems are never ranked
            names = [runs.names[index] for index in runs.ids]
            leaders = leaders_of(names, runs.table[self.metric.name].mask(runs.diverged).tolist(), self.metric)
        return SweepStatus(
            self.config["command"],
            name,
            date,
            progress,
            metric=self.metric,
            design=design_of(self.config["options"]),
            leaders=leaders,
            failure_groups=self.failures,
        )

    def _n_rows(self, facts: dict[str, Any], split: str) -> int:
        """The size of the test set, or that of the validation set in format 1, which did not record it."""
        if split == "test":
            return int(facts["n_test"])
        share = self.recorded["val"].astype(float).min() if "val" in self.recorded else 0
        return round(float(share * (facts["n_rows"] - facts["n_test"])))

    def _runs(self, *stages: str) -> Runs | None:
        tried = self.trials[self.trials["stage"].isin(stages)] if "stage" in self.trials else self.trials
        return self._runs_of(tried[tried["status"] != "pruned"], is_ranked="confirm" in stages)

    def _runs_of(self, tried: pd.DataFrame, is_ranked: bool) -> Runs | None:
        table, failed = tried[tried["status"] != "failed"], tried[tried["status"] == "failed"]
        if table.empty:
            return None
        factors, settings, options = self.config["factors"], self.config["settings"], self.config["options"]
        return Runs(
            table.assign(**{factor: as_factor(table[factor], settings[factor]) for factor in factors}),
            factors,
            self.metric,
            folds=options.get("folds"),
            validation_set=self.validation_set,
            raced=options["seeds"] == "auto" and options["search"] != "bayes" and is_ranked,
            finalists="stage" in table,
            failed=failed if len(failed) else None,
            listed="stage" not in table and bool(options.get("when") or options.get("skip")),
            other_metrics=tuple(Metric(**fields) for fields in self.config.get("other_metrics", ())),
            requirements=tuple(Requirement(**fields) for fields in self.config.get("requirements", ())),
            other_scores=self._returned_numbers,
        )

    @cached_property
    def _returned_numbers(self) -> tuple[str, ...]:
        """The columns of numbers that a user's own code gave."""
        if "data" in self.config:
            return ()
        ours = {"seed", "step", SECONDS, *self.config["settings"], *self.config.get("column_names", {}).values()}
        numbers = self.recorded.select_dtypes("number").dropna(axis=1, how="all")
        return tuple(name for name in numbers if name not in ours)
