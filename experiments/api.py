"""Sweeps from Python."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from experiments.core.limits import MAX_TRIALS, check_trials
from experiments.core.values import is_plain
from experiments.data.new_rows import features_of
from experiments.hydra.composition import new_loader
from experiments.hydra.overrides import Assignment, literal, uninterpolated
from experiments.hydra.planning import make_plan
from experiments.objectives.sklearn.objective import Estimator
from experiments.storage.safe_csv import from_csv
from experiments.sweeping.run import Outcome, run_plan
from mlpcore.errors import InputError
from mlpcore.model import Model


@dataclass(frozen=True, repr=False)
class Sweep:
    """A finished sweep. As a notebook cell's value, it shows its findings and figures."""

    _outcome: Outcome

    @property
    def folder(self) -> Path:
        return self._outcome.folder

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
        report = self._outcome.report
        return list(map(str, report.findings)) if report else [f"Every trial failed: {self._outcome.errors[0]}"]

    @property
    def best(self) -> Model | None:
        """The winner's network; None if no trial finished."""
        content = self._outcome.files.get("best.npz")
        return Model.from_bytes(content, "best.npz") if content else None

    @cached_property
    def estimator(self) -> Any:
        """The winner as a fitted scikit-learn estimator. It takes rows as `data` had them; labels keep their type."""
        from experiments.objectives.mlp.sklearn_wrapper import as_estimator

        outcome = self._outcome
        if isinstance(outcome.objective, Estimator) and outcome.report:
            runs = outcome.report.runs
            return outcome.objective.refitted(outcome.rows[runs.of_winner.index[0]].settings)
        return as_estimator(self._network())

    def predict(self, examples: Any) -> list[Any]:
        """The winner's answer for each row of a DataFrame, whose columns are matched by name, or of an array.

        A class is always text, even if the labels were numbers: `estimator` keeps their type.
        """
        if isinstance(self._outcome.objective, Estimator):
            answers = self.estimator.predict(examples).tolist()
            return list(answers if self._outcome.objective.data.regression else map(str, answers))
        model = self._network()
        return list(model.predict(features_of(examples, model.origin["table"], model.n_features)).tolist())

    def _network(self) -> Model:
        if (model := self.best) is None:
            if self._outcome.report and self._outcome.objective.users_code:
                raise InputError("A function gives only scores, so there is no model. Call it with the winner's keys.")
            raise InputError("No trial finished, so there is no network. The findings say why.")
        return model

    def __repr__(self) -> str:
        return "\n".join(self.findings)

    def _repr_html_(self) -> str | None:
        from experiments.reporting.html.report_page import notebook_fragment

        report, files = self._outcome.report, self._outcome.files
        plots = {name: content for name, content in files.items() if name.endswith(".png")}
        return notebook_fragment(report, plots) if report else None

    def _table(self, name: str) -> pd.DataFrame:
        table = from_csv(self._outcome.files[name]) if name in self._outcome.files else pd.DataFrame()
        if "patience" in table:  # the one key that can be null
            table["patience"] = pd.to_numeric(table["patience"], errors="coerce")
        return table


def run_sweep(grid: Mapping[str, Any] | None = None, **keys: Any) -> Sweep:
    """Do what `python -m experiments.sweep -m` does, and give back the results.

    Args:
        grid: maps each swept key to its values, or to a string in Hydra's syntax such as "interval(0,1)".
        keys: any other key. `data` and `test_data` may be a DataFrame or a pair (examples, labels), and `objective`
            a function or a scikit-learn estimator, whose parameters are then the keys and may be any objects.

    Bad input raises `mlpcore.errors.InputError`. A trial that crashes is a row with the status "failed".
    """
    grid = dict(grid or {})
    if both := set(grid) & set(keys):
        raise InputError(f"{both.pop()} is both in the grid and a keyword. Give it once.")
    arguments = [*(_swept(name, values) for name, values in grid.items()), *(_fixed(*entry) for entry in keys.items())]
    shown = [f"{name}={_spelt(name, value)}" for name, value in keys.items()]
    call = f"run_sweep({', '.join([_spelt_grid(grid), *shown])})"
    return Sweep(run_plan(make_plan(new_loader(), arguments, call)))


def _fixed(name: str, value: Any) -> str | Assignment:
    if name.startswith(("hydra.", "hydra/")):
        return f"{name}={value}"
    return Assignment(name, uninterpolated(name, value) if isinstance(value, str) else _native(value))


def _swept(name: str, values: Any) -> str | Assignment:
    if isinstance(values, str):
        return literal(f"{name}={values}")
    if not isinstance(values, Iterable):
        return _fixed(name, values)
    listed = list(itertools.islice(values, MAX_TRIALS + 1))
    if not listed:
        raise InputError(f"The grid gives {name} no values. For no hidden layer, write {{'hidden': [[]]}}.")
    check_trials(len(listed))
    return Assignment(name, list(map(_native, listed)), swept=True)


def _native(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else str(value) if isinstance(value, Path) else value


def _spelt_grid(grid: dict[str, Any]) -> str:
    def spelt(values: Any) -> str:
        if not isinstance(values, list | tuple | np.ndarray):
            return repr(values)
        return f"[{', '.join(getattr(value, '__name__', None) or repr(_native(value)) for value in values)}]"

    return "{" + ", ".join(f"{name!r}: {spelt(values)}" for name, values in grid.items()) + "}"


def _spelt(name: str, value: Any) -> str:
    """An object has no spelling, so the key's own name stands for it."""
    if is_plain(_native(value)):
        return repr(_native(value))
    return str(getattr(value, "__name__", name)).replace("<lambda>", name)
