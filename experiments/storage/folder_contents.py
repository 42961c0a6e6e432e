"""The bytes of the files that record a sweep: trials.csv, curves.csv, config.yaml and the trials' logs."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd
import yaml

from experiments.core.scoring import Scoring
from experiments.core.strategy import Strategy
from experiments.core.sweep_id import sweep_id
from experiments.core.trial import Result, Trial, TrialRow
from experiments.core.watch import newer_files
from experiments.findings.mixed_versions import AS_IN_CONFIG, NOT_RECORDED
from experiments.storage.folder_publishing import LOG_NAME_LENGTH, Files
from experiments.storage.safe_csv import from_csv, to_csv
from experiments.storage.sweep_config import parse_config, sweep_config
from experiments.storage.trial_tables import curves_table, trials_table, yielding_names


def sweep_files(strategy: Strategy, rows: list[TrialRow], results: Mapping[str, Result], complete: bool) -> Files:
    """The files from which a report is made, by name.

    Args:
        strategy: has what was trained, and what was asked for.
        rows: the trials that have finished.
        results: by each trial's digest.
        complete: false if the sweep was stopped early.
    """
    objective, plan = strategy.objective, strategy.plan
    row_results = [results[row.trial.digest] for row in rows]
    metric, *other_metrics = Scoring.of(objective, plan, row_results).metrics
    trials = trials_table(objective, rows, results, metric)
    logs = {_log_name(row.trial): results[row.trial.digest].log for row in rows if results[row.trial.digest].log}
    if logs:
        trials["log"] = [_log_name(row.trial) if results[row.trial.digest].log else None for row in rows]
    shared_versions, differing_versions = _versions(row_results)
    if differing_versions:
        trials["versions"] = differing_versions

    our_names = yielding_names(trials)  # these go last, so that no other column moves
    trials = trials[[*trials.columns.drop(list(our_names)), *our_names]].rename(columns=our_names)

    config = sweep_config(objective, plan, metric, trials) | strategy.config_entries()
    config["other_metrics"] = list(map(asdict, other_metrics))
    config["column_names"] = our_names
    curves = curves_table(plan.space, trials, row_results, config["axis"], [metric.name, *objective.curve_columns])
    if objective.is_users_code:  # so that a report on several sweeps can tell whether they ran the same code
        config["code"] = Trial(rows[0].trial.objective, {}, 0).digest
        if newer := newer_files(plan.options, rows, results, objective.hashed_files):
            config["newer_files"] = newer
    config["tables"] = {"trials.csv": _shape(trials, config), "curves.csv": _shape(curves, config)}
    config["versions"] |= shared_versions
    config["sweep_id"] = sweep_id(objective, plan)
    if not complete:
        config["trials_left"] = max(len(strategy.rows), strategy.fewest_trials()) - len(rows)
    config["complete"] = complete  # this goes last, so that a file that is cut short lacks it
    files = {"trials.csv": to_csv(trials), "curves.csv": to_csv(curves), "config.yaml": _to_yaml(config)}
    return files | {name: log.encode(errors="replace") for name, log in logs.items()}


def add_table(files: Files, name: str, table: pd.DataFrame) -> None:
    """Add another CSV table to `files`, and its shape to their config.yaml."""
    files[name] = to_csv(table)
    config = parse_config(files["config.yaml"])
    config["tables"][name] = _shape(from_csv(files[name]), config)
    files["config.yaml"] = _to_yaml(config)


def _log_name(trial: Trial) -> str:
    return f"logs/{trial.digest[:LOG_NAME_LENGTH]}.log"


def _to_yaml(config: dict[str, Any]) -> bytes:
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True, width=1000).encode()


def _shape(table: pd.DataFrame, config: dict[str, Any]) -> dict[str, Any]:
    """What a reader needs to tell that a table has lost rows or columns."""
    settings = {*config["settings"], *config["factors"]}  # these are read as text
    numbers = [name for name in table.select_dtypes("number") if name not in settings]
    return {"rows": len(table), "text": [name for name in table if name not in numbers], "numbers": numbers}


def _versions(results: list[Result]) -> tuple[dict[str, str], list[str | None]]:
    """The library versions that all trials share. If they differ in any, also each trial's cell for that column."""
    scored = [result for result in results if not result.error]
    seen: dict[str, set[str]] = {}
    for library, number in dict.fromkeys(pair for result in scored for pair in result.versions.items()):
        seen.setdefault(library, set()).add(number)
    shared = {library: min(numbers) for library, numbers in seen.items() if len(numbers) == 1}
    some_are_unknown = bool(seen) and not all(result.versions for result in scored)
    if len(shared) == len(seen) and not some_are_unknown:
        return shared, []

    def cell(versions: dict[str, str]) -> str:
        differing = " ".join(f"{library}=={number}" for library, number in versions.items() if library not in shared)
        return (differing or AS_IN_CONFIG) if versions else NOT_RECORDED

    return shared, [None if result.error else cell(result.versions) for result in results]
