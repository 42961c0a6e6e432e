"""The Python API: `run_sweep`, and the `Sweep` that it returns."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from experiments.analysis.runs import Runs, names_of
from experiments.analysis.shared_setting import SharedSetting
from experiments.core.plan import Plan
from experiments.core.trial import TrialRow
from experiments.data.new_rows import features_of
from experiments.findings.lost_trials import errors_text
from experiments.hydra.composition import new_loader
from experiments.hydra.planning import plan_sweep
from experiments.hydra.run_sweep_arguments import (
    as_call,
    as_given,
    as_grids,
    as_overrides,
    command_words,
    joined,
    names_command,
)
from experiments.objectives.command.objective import CommandObjective
from experiments.objectives.sklearn.objective import EstimatorObjective
from experiments.objectives.supervised.evaluation import saved_threshold
from experiments.objectives.supervised.threshold import decide, with_threshold
from experiments.objectives.user_code.file_findings import best_folder
from experiments.objectives.user_code.parameters import parameter_of
from experiments.storage.safe_csv import from_csv
from experiments.sweeping.run import FinishedSweep, run_plan
from mlpcore.errors import InputError
from mlpcore.model import Model


@dataclass(frozen=True, repr=False)
class Sweep:
    """A finished sweep. As a notebook cell's value, it shows its findings and figures.

    Attributes:
        folder: where its files are.
        trials: trials.csv, with a row for each configuration and seed.
        summary: summary.csv, with a row for each configuration, best first.
        curves: curves.csv, with a row for each point of each learning curve.
        comparisons: comparisons.csv, with a verdict on each pair of a key's values.
        importance: importance.csv, with each key's share of the variance.
        findings: the sentences of the report.
    """

    _finished: FinishedSweep
    _plan: Plan
    _grid: Mapping[str, Any]  # as it was given

    @property
    def folder(self) -> Path:
        return self._finished.folder

    @cached_property
    def trials(self) -> pd.DataFrame:
        return self._table("trials.csv")

    @cached_property
    def summary(self) -> pd.DataFrame:
        return self._table("summary.csv")

    @cached_property
    def curves(self) -> pd.DataFrame:
        return self._table("curves.csv")

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        return self._table("comparisons.csv")

    @cached_property
    def importance(self) -> pd.DataFrame:
        return self._table("importance.csv")

    @property
    def findings(self) -> list[str]:
        report, errors = self._finished.report, self._finished.errors
        return list(map(str, report.findings)) if report else [f"Every trial failed: {errors_text(errors)}"]

    @property
    def best_params(self) -> dict[str, Any] | None:
        """The winner's swept keys, with their values as they were given. None if there is no winner.

        The names are the code's own, so `train(**sweep.best_params)` works. A key that does not apply is left out.
        Under `across` it is the one setting that does best over all problems.
        """
        if (row := self._best_row) is None:
            return None
        plan = self._plan
        chosen = [
            key for key in plan.space.values if row.tags.get(key, True) is not None and key != plan.options.across
        ]
        given = {parameter_of(name.lstrip("+")): values for name, values in self._grid.items()}
        return {
            parameter_of(key): row.tags[key]
            if key in plan.space.config_groups
            else as_given(key, row.settings[key], given.get(parameter_of(key)), plan.parameters)
            for key in chosen
        }

    @property
    def best_dir(self) -> Path | None:
        """The `trial_dir` of the winner's best seed. None if it left no files, or if they are not on this machine."""
        runs, report = self._ranked, self._finished.report
        best = best_folder(runs, report.sweep.config) if runs and report and report.sweep else None
        return Path(best[1]) if best and Path(best[1]).is_dir() else None

    @property
    def best(self) -> Model | None:
        """The winner's network; None if no trial finished. It knows nothing of a `threshold`."""
        content = self._finished.files.get("best.npz")
        return Model.from_bytes(content, "best.npz") if content else None

    @cached_property
    def estimator(self) -> Any:
        """The winner as a fitted scikit-learn estimator. It takes rows as `data` had them; labels keep their type."""
        from experiments.objectives.mlp.sklearn_wrapper import as_estimator  # scikit-learn is slow to import

        finished = self._finished
        if isinstance(finished.objective, EstimatorObjective) and (runs := self._ranked):
            settings = finished.rows[runs.winner_runs.index[0]].settings
            origin = finished.objective.data.origin(settings["data"]) | self._threshold()
            return with_threshold(finished.objective.refit(settings), origin)
        return as_estimator(self._network())

    def predict(self, examples: Any) -> list[Any]:
        """The winner's answer for each row of a DataFrame, whose columns are matched by name, or of an array.

        A class is always text, even if the labels were numbers: `estimator` keeps their type.
        """
        if isinstance(self._finished.objective, EstimatorObjective):
            answers = self.estimator.predict(examples).tolist()
            return list(answers if self._finished.objective.data.regression else map(str, answers))
        model = self._network()
        raw = features_of(examples, model.origin["table"], model.n_features)
        if threshold := model.origin.get("threshold"):
            decided = decide(model.probabilities(model.outputs(raw)), model.origin["positive"], threshold)
            return [model.classes[index] for index in decided]
        return list(model.predict(raw).tolist())

    @property
    def _best_row(self) -> TrialRow | None:
        """A row of the winner or, under `across`, of the setting that does best over all problems."""
        report, rows = self._finished.report, self._finished.rows
        if report and isinstance(shared := report.paper, SharedSetting) and not report.all_diverged:
            table = report.runs.table
            of_best = table.index[[name == shared.best for name in names_of(table[shared.tuned_keys])]]
            return rows[of_best[0]] if len(of_best) else None
        return rows[runs.winner_runs.index[0]] if (runs := self._ranked) else None

    def _threshold(self) -> dict[str, float]:
        """The estimator's threshold, as an entry of `origin`."""
        asked = self._plan.options.threshold
        found = saved_threshold(json.loads(self._finished.files.get("inspection.json", "{}")))
        if isinstance(asked, str) and not found:
            raise InputError(f"threshold={asked} was not chosen, since the winner is not saved. The findings say why.")
        return {"threshold": asked} if isinstance(asked, float) else found

    @property
    def _ranked(self) -> Runs | None:
        """The runs, if they have one winner. Problems are never ranked, so under `across` they have none."""
        report = self._finished.report
        if not report or report.all_diverged or report.runs.shortfalls.all() or self._plan.options.across:
            return None
        return report.runs

    def _network(self) -> Model:
        if (model := self.best) is None:
            if self._plan.options.across:
                raise InputError("With across there is no single winning model. Sweep one problem, using best_params.")
            if self._finished.report and self._finished.objective.kind not in ("mlp", "estimator"):
                raise InputError("Your own code gives only scores, so there is no model. See best_params and best_dir.")
            raise InputError("No trial finished, or no network was saved. The findings say why.")
        return model

    def __repr__(self) -> str:
        return "\n".join(self.findings)

    def _repr_html_(self) -> str | None:
        from experiments.reporting.html.report_page import notebook_fragment  # only notebooks need Jinja

        report, files = self._finished.report, self._finished.files
        plots = {name: content for name, content in files.items() if name.endswith(".png")}
        return notebook_fragment(report, plots) if report else None

    def _table(self, name: str) -> pd.DataFrame:
        table = from_csv(self._finished.files[name]) if name in self._finished.files else pd.DataFrame()
        nullable = {"patience"} if self._finished.objective.is_users_code else {"patience", "train_rows"}
        for key in nullable & set(table):
            table[key] = pd.to_numeric(table[key], errors="coerce")
        return table


def run_sweep(grid: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None, **keys: Any) -> Sweep:
    """Do what `python -m experiments.sweep -m` does, and give back the results.

    Args:
        grid: maps each swept key to its values, or to a string in Hydra's syntax such as "interval(0,1)".
            A list of such grids tries each of them, as scikit-learn's `GridSearchCV` does.
        keys: any other key. `data` and `test_data` may be a DataFrame or a pair (examples, labels), and `objective`
            a function or a scikit-learn estimator, whose parameters are then the keys and may be any objects.
            Without `objective`, `command` is a program to run, such as ["python", "train.py"].

    Raises:
        InputError: for bad input, before any training. A trial that crashes is only a row with the status "failed".

    Example:
        >>> from tempfile import TemporaryDirectory
        >>> def train(lr, seed):
        ...     return 1 - abs(lr - 0.01) + seed / 1000
        >>> with TemporaryDirectory() as results:
        ...     sweep = run_sweep({"lr": [0.1, 0.01]}, objective=train, results=results, n_jobs=1, report=False)
        >>> sweep.summary["lr"].tolist()
        [0.01, 0.1]
    """
    grids = as_grids(grid)
    grid, call = joined(grids), as_call(grids, keys)
    command = CommandObjective(command_words(keys.pop("command"))) if names_command(grid, keys) else None
    objective, plan = plan_sweep(new_loader(), as_overrides(grid, keys), call, objective=command, grids=grids)
    return Sweep(run_plan(objective, plan, keep_workers=True), plan, grid)
