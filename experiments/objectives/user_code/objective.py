"""The base class of the objectives that return their own scores: a function, and a Hydra app."""

import math
from collections.abc import Collection
from typing import Any

from experiments.core.metric import Metric
from experiments.core.objective import Objective
from experiments.core.plan import Plan
from experiments.core.trial import Result, TrialRow
from experiments.core.trial_folder import TrialFolders
from experiments.importers.column_names import is_loss
from experiments.objectives.user_code.config_yaml_entry import objective_entry
from experiments.objectives.user_code.parameters import UserParameters
from experiments.objectives.user_code.returned_scores import RENAMED
from mlpcore.errors import InputError, did_you_mean

DEFAULT_MARGIN = 0.005  # as a share of the best score, since the score's units are not known


class SelfScoringObjective(Objective):
    """Its scores' names are not known until a trial has run. Without the key `metric`, the first result decides."""

    parameters: UserParameters

    def __init__(self, parameters: UserParameters) -> None:
        self.name = parameters.owner
        self.parameters = parameters
        self.notes: list[str] = []  # sentences for the findings
        self._ranked_score: str | None = None

    def prepare(self, plan: Plan) -> list[str]:
        self.options = plan.options
        self.folders = TrialFolders(plan.options.root.absolute())
        return []

    def metric(self, results: Collection[Result]) -> Metric:
        scored = [result for result in results if result.scores]
        for result in scored:
            scores = result.scores
            self._ranked_score = self._ranked_score or self._choose_score(scores)
            is_none = result.details.get("texts", {}).get(self._ranked_score) == ""  # which counts as NaN
            if self._ranked_score not in scores and not is_none:
                raise InputError(
                    f"{self.name} returned no {self._ranked_score}.{did_you_mean(self._ranked_score, scores)}\n"
                    f"metric takes a name that it always returns: {', '.join(scores)}. Finished trials are stored."
                )
        name = self._ranked_score or self.options.metric or "score"
        minimize, margin = self.options.minimize, self.options.margin
        if minimize is None:
            minimize = is_loss(name)
        if margin is None:
            finite = [one.scores[name] for one in scored if math.isfinite(one.scores.get(name, math.nan))]
            best = min(finite, default=0) if minimize else max(finite, default=0)
            margin = float(f"{DEFAULT_MARGIN * abs(best):.1g}")
        return Metric(name, name.removesuffix(RENAMED), minimize, margin=margin)

    def columns(self, row: TrialRow, result: Result) -> dict[str, Any]:
        texts = result.details.get("texts", {})
        texts = {name: text for name, text in texts.items() if name not in result.scores and name != self._ranked_score}
        columns = {**result.scores, **texts, "seconds": round(result.seconds, 5), "evidence": result.error or ""}
        folder = self.folders.location(row.trial, result)
        return columns | {"run.dir": folder} if folder else columns

    def config_entries(self, plan: Plan) -> dict[str, Any]:
        return {"objective": objective_entry(self.kind, self.parameters, plan, self.notes), "axis": "epoch"}

    def _choose_score(self, scores: dict[str, float]) -> str:
        if wanted := self.options.metric:
            return f"{wanted}{RENAMED}" if f"{wanted}{RENAMED}" in scores else wanted
        if "score" in scores:
            return "score"
        not_renamed = [name for name in scores if not name.endswith(RENAMED)]
        return (not_renamed or list(scores))[0]
