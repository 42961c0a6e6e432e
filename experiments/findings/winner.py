"""The sentence that names the winner, and says whether it is clearly the best."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs
from experiments.analysis.summary import expected_of
from experiments.core.formatting import counted, listed
from experiments.findings.finding import Finding
from experiments.findings.gap_formatting import format_gap, too_wide
from experiments.findings.lost_trials import losses_sentence
from experiments.stats.winners_curse import Estimate
from mlpcore.arrays import Array

MAX_TIED = 4  # configurations that are named


def winner_finding(runs: Runs, summary: pd.DataFrame) -> Finding:
    """Name the first configuration of `summary`, with its score and any others that could be the best."""
    best, tiers = summary.index[0], runs.matrix.tiers
    tied = [index for index in summary.index if math.isclose(runs.means[index], runs.means[best], rel_tol=1e-11)]
    tied = [index for index in tied if tiers[index] == tiers[best]]
    finding = _standing(runs, summary, tied)
    caveats = [losses_sentence(runs, index) for index in tied[:MAX_TIED] if runs.n_lost[index]]
    expectation = [_expectation(runs, summary, len(tied) > 1)] if _is_flattered(runs, summary) else []
    return replace(finding, text=" ".join([finding.text, *expectation, *caveats]))


def _standing(runs: Runs, summary: pd.DataFrame, tied: list[int]) -> Finding:
    best = tied[0]
    name = runs.names[best]
    result = _result_text(runs, summary)
    if len(summary) == 1:
        n = int(runs.counts[best])
        subject = name if runs.factors else name.capitalize()
        ending = f", over {counted(n, 'run')}." if n > 1 else ". With one seed nothing can be concluded."
        return Finding("Result", f"{subject} has {result}{ending}")

    is_tie = len(tied) > 1
    opening = _tie_text(runs, tied, best, result) if is_tie else f"{name} leads with {result}"
    if runs.counts.max() < 2:
        doubt = "Each ran once, so" if runs.sampled else "With one seed nothing can be concluded:"
        return Finding("Winner", f"{opening}. {doubt} another run could change the order.")

    rivals = summary.index[summary["could_be_best"] & ~summary.index.isin(tied)].to_numpy()
    if len(rivals):
        pronoun = "They" if is_tie else "It"
        return Finding("Winner", f"{opening}. {pronoun} {_rivals_text(runs, rivals, len(tied))}.")
    if is_tie:
        return Finding("Winner", f"{opening}.")

    runner_up = summary.index[1]
    lead = runs.means[best] - runs.means[runner_up]
    text = f"{name} wins with {result}."
    if runs.all_diverged[runner_up]:
        text += f" Every other configuration diverged{'' if runs.failed is None else ' or crashed'}."
    elif runs.shortfalls[runner_up]:
        text += " No other configuration meets require."
    elif runs.matrix.tiers[runner_up] > runs.matrix.tiers[best]:
        allowed = " that meets require" if runs.requirements else ""
        text += f" In every other configuration{allowed}, most trials gave no score."
    elif lead < runs.metric.margin:
        largest_lead = -runs.comparator.lower_bound(np.array(runner_up), np.array([best]))[0]
        size = "less" if largest_lead <= runs.metric.margin else "may be less"
        text += f" Its lead is real, but {size} than the margin of {format_gap(runs, runs.metric.margin)}."
    elif runs.finalists or runs.sampled:  # in a grid, a verdict gives this figure
        text += f" It is {format_gap(runs, lead)} ahead of the next, {runs.names[runner_up]}"
        text += ", whose mean is partly filled in." if runs.n_diverged[runner_up] else "."
    return Finding("Winner", text)


def _tie_text(runs: Runs, tied: list[int], best: int, result: str) -> str:
    names = listed((runs.names[index] for index in tied), MAX_TIED)
    text = f"{names} tie at {_score_text(runs, runs.sign * runs.means[best], runs.metric.title)}"
    test_result, has_test_score, _ = result.partition(", at ")  # as `_result_text` joins the two scores
    return f"{text}; the first has {test_result}" if has_test_score else text


def _result_text(runs: Runs, summary: pd.DataFrame) -> str:
    """The winner's score and interval. A test score comes first, since the score that chose the winner flatters it."""
    metric, best = runs.metric, summary.iloc[0]
    chosen_on = _score_text(runs, best[f"{metric.name}_mean"], metric.title)
    if test_column := _test_column(runs, summary):
        split, _, measure = metric.title.partition(" ")
        mean, low, high = _estimate(best, test_column)
        tested = _score_text(runs, mean, f"test {measure}" if split == "validation" else test_column)
        return f"{tested}{_interval_text(runs, low, high)}, at {chosen_on}"
    if _is_flattered(runs, summary):  # the interval goes with the expected score
        return chosen_on
    _, low, high = _estimate(best, metric.name)
    return chosen_on + _interval_text(runs, low, high)


def _expectation(runs: Runs, summary: pd.DataFrame, is_tie: bool) -> str:
    mean, low, high = expected_of(summary)
    score = runs.metric.format(mean)
    fresh = "seeds" if runs.replicate == "seed" else "runs"
    whose = "the first" if is_tie else "the winner"
    text = f"On fresh {fresh}, expect {score} from {whose}{_interval_text(runs, low, high)}."
    if score != runs.metric.format(summary[f"{runs.metric.name}_mean"].iloc[0]):
        text += " That allows for the luck that helped it to come first."
    return text


def _test_column(runs: Runs, summary: pd.DataFrame) -> str:
    """The name of the winner's score on test rows. Empty if it has none."""
    column = runs.metric.name.replace("val_", "test_", 1)
    return column if column != runs.metric.name and pd.notna(summary.iloc[0].get(f"{column}_mean")) else ""


def _is_flattered(runs: Runs, summary: pd.DataFrame) -> bool:
    """Whether the winner's only score was used to pick it, so that its mean and plain interval may mislead."""
    expected, plain = expected_of(summary), _estimate(summary.iloc[0], runs.metric.name)
    differs = not np.allclose(expected, plain, rtol=1e-9, atol=0, equal_nan=True)
    return differs and not math.isnan(expected.mean) and not _test_column(runs, summary)


def _estimate(row: pd.Series, column: str) -> Estimate:
    return Estimate(*(row[f"{column}_{part}"] for part in Estimate._fields))


def _interval_text(runs: Runs, low: float, high: float) -> str:
    if too_wide(runs, low, high):
        return " (its runs are too few or too erratic for an interval)"
    if low < high and runs.metric.format(low) != runs.metric.format(high):
        return f" (95% interval {runs.metric.format(low)} to {runs.metric.format(high)})"
    return ""


def _score_text(runs: Runs, value: float, title: str) -> str:
    return f"{runs.metric.format(value)} {title}" if runs.metric.percent else f"{title} {runs.metric.format(value)}"


def _rivals_text(runs: Runs, rivals: Array, n_leading: int) -> str:
    """Say which of `rivals` are equivalent to the winner, and which cannot be told from it."""
    comparator, margin = runs.comparator, runs.metric.margin
    winner = np.array(comparator.winner)
    not_behind = comparator.lower_bound(winner, rivals) >= -margin
    not_ahead = comparator.lower_bound(rivals, winner) >= -margin
    equivalent = not_behind & not_ahead
    clauses = []
    if equivalent.any():
        names = listed((runs.names[index] for index in rivals[equivalent]), 4)
        verb = "is" if n_leading == 1 else "are"
        clauses.append(f"{verb} within {format_gap(runs, margin)} of {names}")
    if not equivalent.all():
        clauses.append(f"cannot be told from {listed((runs.names[index] for index in rivals[~equivalent]), 4, 'or')}")
    return ", and ".join(clauses)
