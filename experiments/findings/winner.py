"""The sentence that names the winner, and says whether it is clearly the best."""

import math

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs
from experiments.core.formatting import counted, listed
from experiments.findings.differences import format_gap, too_wide
from experiments.findings.finding import Finding
from mlpcore.arrays import Array


def winner_finding(runs: Runs, summary: pd.DataFrame) -> Finding:
    """The first row of `summary`, and how it stands to the other starred ones."""
    first = summary.index[0]
    name, result = runs.names[first], _result(runs, summary.iloc[0])
    if len(summary) == 1:
        n = int(runs.counts[first])
        how = f", over {counted(n, 'run')}." if n > 1 else ". With one seed nothing can be concluded."
        return Finding("Result", f"{name if runs.factors else name.capitalize()} has {result}{how}")

    tied = [at for at in summary.index if math.isclose(runs.means[at], runs.means[first], rel_tol=1e-11)]
    tied = [at for at in tied if not runs.all_diverged[at]]
    opening = f"{listed((runs.names[at] for at in tied), 4)} tie" if tied[1:] else f"{name} leads"
    if tied[1:]:
        opening += f" at {_scored(runs, runs.sign * runs.means[first], runs.metric.title)}"
        opening += f"; the first has {result.partition(', at ')[0]}" if ", at " in result else ""
    else:
        opening += f" with {result}"
    if runs.counts.max() < 2:
        doubt = "Each ran once, so" if runs.sampled else "With one seed nothing can be concluded:"
        return Finding("Winner", f"{opening}. {doubt} another run could change the order.")

    rivals = summary.index[summary["could_be_best"] & ~summary.index.isin(tied)].to_numpy()
    if len(rivals):
        return Finding("Winner", f"{opening}. {'They' if tied[1:] else 'It'} {_rivals(runs, rivals, len(tied))}.")
    if tied[1:]:
        return Finding("Winner", f"{opening}.")
    ahead, text = runs.means[first] - runs.means[summary.index[1]], f"{name} wins with {result}."
    if runs.all_diverged[summary.index[1]]:
        text += " Every other configuration diverged."
    elif ahead < runs.metric.margin:
        text += f" Its lead is real, but less than the margin of {format_gap(runs, runs.metric.margin)}."
    elif runs.finalists or runs.sampled:  # in a grid, a verdict gives this figure
        text += f" It is {format_gap(runs, ahead)} ahead of the next, {runs.names[summary.index[1]]}."
    return Finding("Winner", text)


def _result(runs: Runs, best: pd.Series) -> str:
    """The test score where there is one, since the ranking score flatters whatever it chose."""
    metric = runs.metric
    twin = metric.name.replace("val_", "test_", 1)
    tested = twin != metric.name and pd.notna(best.get(f"{twin}_mean"))
    column, title = (twin, metric.title.replace("validation", "test")) if tested else (metric.name, metric.title)
    mean, low, high = (best[f"{column}_{part}"] for part in ("mean", "low", "high"))
    text = _scored(runs, mean, title)
    if too_wide(runs, low, high):
        text += " (its runs are too few or too erratic for an interval)"
    elif low < high and runs.metric.format(low) != runs.metric.format(high):
        text += f" (95% interval {runs.metric.format(low)} to {runs.metric.format(high)})"
    return f"{text}, at {_scored(runs, best[f'{metric.name}_mean'], metric.title)}" if tested else text


def _scored(runs: Runs, value: float, title: str) -> str:
    return f"{runs.metric.format(value)} {title}" if runs.metric.percent else f"{title} {runs.metric.format(value)}"


def _rivals(runs: Runs, rivals: Array, n_leading: int) -> str:
    """What the winner is to the other configurations that could be the best."""
    comparator, margin = runs.comparator, runs.metric.margin
    first = np.array(comparator.winner)
    level = (comparator.lower_bound(first, rivals) >= -margin) & (comparator.lower_bound(rivals, first) >= -margin)
    clauses = []
    if level.any():
        names = listed((runs.names[at] for at in rivals[level]), 4)
        clauses.append(f"{'is' if n_leading == 1 else 'are'} within {format_gap(runs, margin)} of {names}")
    if not level.all():
        clauses.append(f"cannot be told from {listed((runs.names[at] for at in rivals[~level]), 4, 'or')}")
    return ", and ".join(clauses)
