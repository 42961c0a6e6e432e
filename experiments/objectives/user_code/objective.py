"""The base class of the objectives that return their own scores: a function, and a Hydra app."""

import math
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from experiments.core.metric import SECONDS, Metric
from experiments.core.objective import Objective
from experiments.core.plan import Plan
from experiments.core.trial import Result, Trial, TrialRow
from experiments.core.trial_folder import TrialFolders
from experiments.importers.column_names import is_loss
from experiments.objectives.user_code.config_yaml_entry import objective_entry
from experiments.objectives.user_code.parameters import UserParameters
from experiments.objectives.user_code.returned_scores import RENAMED, TUPLE_NAMES, tuple_names
from mlpcore.errors import InputError, did_you_mean

DEFAULT_MARGIN = 0.005  # as a share of the best score, since the score's units are not known


class SelfScoringObjective(Objective):
    """Its scores' names are not known until a trial has run. Without the key `metric`, the first result decides."""

    parameters: UserParameters

    def __init__(self, parameters: UserParameters) -> None:
        self.name = parameters.owner
        self.parameters = parameters
        self.notes: list[str] = []  # sentences for the findings
        self.score_names: tuple[str, ...] = ()  # those that the run keys name, which a returned tuple takes in order
        self._other_names: list[str] = []
        self._ranked_score: str | None = None
        self._columns: dict[str, str] = {}  # by the name that the user gave

    def prepare(self, plan: Plan) -> list[str]:
        self.options = plan.options
        self.folders = TrialFolders(plan.options.root.absolute())
        self._other_names = list(dict.fromkeys([*plan.other_metrics, *(plan.options.require or ())]))
        self.score_names = tuple(
            name for name in dict.fromkeys([plan.options.metric, *self._other_names]) if name and name != SECONDS
        )
        return []

    def trial_for_missing_score(self, trial: Trial, stored: Result) -> Trial | None:
        """A stored tuple whose numbers were given other names cannot stand for this one."""
        names = stored.details.get(TUPLE_NAMES)
        if not names or names == (wanted := tuple_names(self.score_names, len(names))):
            return None
        return replace(trial, objective=trial.objective | {"(names)": wanted})

    def metric(self, results: Collection[Result]) -> Metric:
        scored = [result for result in results if result.scores]
        if scored and not self._ranked_score:
            self._ranked_score = self._column_of(self.options.metric or _default_score(scored[0].scores), scored)
        for name in self._other_names:  # so that a misspelt one stops the sweep at its first trial
            self._check_returned(self._column_of(name, scored), scored)
        metric = self._metric(self._ranked_score or self.options.metric or "score", self.options.minimize, scored)
        return metric if self.options.margin is None else replace(metric, margin=self.options.margin)

    def other_metric(self, name: str, minimize: bool | None, results: Collection[Result]) -> Metric:
        scored = [result for result in results if result.scores]
        return self._metric(self._column_of(name, scored), minimize, scored)

    def columns(self, row: TrialRow, result: Result) -> dict[str, Any]:
        texts = result.details.get("texts", {})
        texts = {name: text for name, text in texts.items() if name not in result.scores and name != self._ranked_score}
        columns = {**result.scores, **texts, "seconds": round(result.seconds, 5), "evidence": result.error or ""}
        folder = self.folders.location(row.trial, result)
        return columns | {"run.dir": folder} if folder else columns

    def config_entries(self, plan: Plan) -> dict[str, Any]:
        return {"objective": objective_entry(self.kind, self.parameters, plan, self.notes), "axis": "epoch"}

    def _column_of(self, name: str, scored: list[Result]) -> str:
        """A score whose name another column has was renamed. The first result shows whether this one was."""
        if scored:
            self._columns.setdefault(name, name + RENAMED if name + RENAMED in scored[0].scores else name)
        return self._columns.get(name, name)

    def _check_returned(self, column: str, scored: list[Result]) -> None:
        for result in scored:
            is_none = result.details.get("texts", {}).get(column) == ""  # which counts as NaN
            if column not in (*result.scores, SECONDS) and not is_none:
                raise InputError(
                    f"{self.name} returned no {column}.{did_you_mean(column, result.scores)}\n"
                    f"metric takes a name that it always returns: {', '.join(result.scores)}. "
                    "Finished trials are stored."
                )

    def _metric(self, column: str, minimize: bool | None, scored: list[Result]) -> Metric:
        self._check_returned(column, scored)
        title = column.removesuffix(RENAMED)
        metric = Metric(column, title, (is_loss(column) or title == SECONDS) if minimize is None else minimize)
        return replace(metric, margin=default_margin(metric, map(metric.score_of, scored)))


def default_margin(metric: Metric, scores: Iterable[float]) -> float:
    best = max((metric.sign * score for score in scores if math.isfinite(score)), default=0)
    return float(f"{DEFAULT_MARGIN * abs(best):.1g}")


def _default_score(scores: dict[str, float]) -> str:
    if "score" in scores:
        return "score"
    not_renamed = [name for name in scores if not name.endswith(RENAMED)]
    return (not_renamed or list(scores))[0]
