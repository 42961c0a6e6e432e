"""Finding each run's result in a log, which has many rows for each run."""

import pandas as pd

from experiments.core.formatting import counted
from experiments.data.tables.categorical import as_categories, is_text
from experiments.data.tables.column_types import to_numbers
from experiments.data.tables.number_parsing import is_missing, is_number
from experiments.data.tables.reader import Sheet
from experiments.importers import column_names
from experiments.importers.export_formats import Export


def keep_last_scores(sheet: Sheet, export: Export, factors: list[str], metric: str) -> list[str]:
    """Keep in `sheet` only the row of each run's last `metric`, and give sentences that say so."""
    cells = sheet.cells
    run = _run_numbers(cells, export, factors)
    if run is None or export.tool in ("scikit-learn", "Lightning"):  # these have a row for each run
        return []
    named = [name for name in cells if column_names.STEP.fullmatch(name) and name not in (*factors, metric)]
    steps = pd.DataFrame(
        {name: to_numbers(sheet, name) for name in named if _holds_numbers(cells[name])}, index=cells.index
    )
    is_log = any(_counts_steps(steps[name], run) for name in steps)
    scored = _is_filled(cells[metric])
    elsewhere = _holds_other_scores(cells, scored)
    if not is_log and not elsewhere.any():
        return []

    # If the metric is not logged at every step, a blank says nothing. If it is, a blank at the end is a lost score.
    steps = steps[steps[scored].isna().sum().sort_values(kind="stable").index] if is_log else steps[[]]
    keep = ~elsewhere
    if is_log:
        step = steps.iloc[:, 0]
        if (keep & ~scored & (step <= step.where(scored).groupby(run, observed=True).transform("max"))).any():
            keep = scored
    for name in steps:  # a later column breaks ties, as between two validations in an epoch
        keep = keep & ~(steps[name] < steps[name].where(keep).groupby(run, observed=True).transform("max"))
    keep |= ~keep.groupby(run, observed=True).transform("any") & ~run.duplicated(
        keep="last"
    )  # so that a run without one is counted
    sheet.cells = (_with_final_states(cells, run, step) if is_log else cells)[keep]
    if keep.all():
        return []
    note = f"Left out {counted(int((~keep).sum()), 'row')} of the log: each run counts once, with its last {metric}."
    if is_log and export.tool != "Ray Tune":
        note += uneven_ends(step[keep & scored])
    return [note]


def uneven_ends(ends: pd.Series) -> str:
    """A sentence to append if runs end at different steps. The series is named after its unit, such as epoch."""
    if ends.nunique() < 2:
        return ""
    return f" Runs end at {ends.name} {ends.min():g} to {ends.max():g}: remove any that were cut short."


def _run_numbers(cells: pd.DataFrame, export: Export, factors: list[str]) -> pd.Series | None:
    """(rows,) the same number for all rows of a run. None if no column tells runs apart."""
    settings = [name for name in (export.settings if export.tool else factors) if not column_names.STEP.fullmatch(name)]
    patterns = (column_names.RUN_ID, column_names.SEED, column_names.FOLD)
    ids = [name for name in cells if any(pattern.fullmatch(name) for pattern in patterns)]
    ids = [name for name in ids if cells[name].nunique() < len(cells)]  # otherwise it numbers the rows, not the runs
    identity = [as_categories(cells[name]) for name in dict.fromkeys([*settings, *factors, *ids])]
    return cells.groupby(identity, observed=True).ngroup() if identity else None


def _counts_steps(steps: pd.Series, run: pd.Series) -> bool:
    """In a log, most runs start at the same step and go on. In a column of each run's best epoch, they do not."""
    runs = steps.groupby(run, observed=True)
    n_earlier = (steps < runs.transform("max")).sum()
    return bool(n_earlier >= runs.ngroups / 2 and (runs.min() == steps.min()).mean() >= 0.8)


def _holds_other_scores(cells: pd.DataFrame, scored: pd.Series) -> pd.Series:
    """(rows,) true for a row with a score that never shares a row with the metric, as a test row has in Lightning."""
    found = pd.Series(False, cells.index)
    for name in cells if scored.any() and not scored.all() else ():
        if column_names.is_score(name) and _holds_numbers(cells[name]):
            filled = _is_filled(cells[name])
            found |= filled & ~(filled & scored).any()
    return found


def _with_final_states(cells: pd.DataFrame, run: pd.Series, step: pd.Series) -> pd.DataFrame:
    """Give a run's earlier rows the state of its last, since it may have failed after its last score."""
    is_last = step == step.groupby(run, observed=True).transform("max")
    states = {name: cells[name].astype(object) for name in cells if column_names.STATE.fullmatch(name)}
    final = {name: state.where(is_last).groupby(run, observed=True).transform("last") for name, state in states.items()}
    return cells.assign(**{name: as_categories(states[name].where(is_last, final[name])) for name in states})


def _is_filled(cells: pd.Series) -> pd.Series:
    """(rows,) true where something was logged. NaN was: it is the score of a run that diverged."""
    if not is_text(cells):
        return cells.notna()
    return ~cells.isin([cell for cell in cells.cat.categories if is_missing(cell) and cell.casefold() != "nan"])


def _holds_numbers(cells: pd.Series) -> bool:
    return not is_text(cells) or all(is_number(cell) or is_missing(cell) for cell in cells.unique())
