"""The finding that names the winner, and says how sure its lead is."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs
from experiments.analysis.summary import expected_of
from experiments.findings.finding import Finding
from experiments.findings.gap_formatting import format_gap, too_wide
from experiments.findings.intervals import gap_text, score_text
from experiments.findings.lost_trials import losses_sentence
from experiments.findings.names import capitalised, full_name, named, rows_text
from experiments.stats.winners_curse import Estimate
from mlpcore.arrays import Array

MAX_CAVEATS = 3  # on tied configurations that lost trials


def winner_finding(runs: Runs, summary: pd.DataFrame) -> Finding:
    """Name the first configuration of `summary`, with its score and any others that could be the best."""
    best, tiers = summary.index[0], runs.matrix.tiers
    tied = [index for index in summary.index if math.isclose(runs.means[index], runs.means[best], rel_tol=1e-11)]
    tied = [index for index in tied if tiers[index] == tiers[best]]
    rivals = summary.index[summary["could_be_best"] & ~summary.index.isin(tied)].to_numpy()
    caveats = [losses_sentence(runs, index, named(runs, [index])) for index in tied if runs.n_lost[index]]
    essentials = [_opening(runs, summary, rivals), *_standing(runs, summary, tied, rivals)]
    details = []
    if _is_flattered(runs, summary):
        expected = pd.DataFrame([expected_of(summary)])
        fresh = "seeds" if runs.replicate == "seed" else "runs"
        essentials.append(
            f"A winner's score tends to be lucky. On new {fresh}, expect it to average {_score(runs, expected, '')}."
        )
    elif _test_column(runs, summary) and len(summary) > 1:
        chosen_on = score_text(runs.metric, _scores(summary, runs.metric.name), interval=False)
        details.append(f"The winner was chosen for its {chosen_on}.")
    text, short = " ".join([*essentials, *details, *caveats[:MAX_CAVEATS]]), " ".join([*essentials, *caveats[:1]])
    return Finding("Winner" if len(summary) > 1 else "Result", text, short=short)


def _opening(runs: Runs, summary: pd.DataFrame, rivals: Array) -> str:
    """The winner and its score. That is a test score if there is one, since the score that chose it flatters it."""
    metric, name = runs.metric, full_name(runs, summary.index[0])
    if test_column := _test_column(runs, summary):
        split, _, measure = metric.title.partition(" ")
        score = _score(runs, _scores(summary, test_column), f"test {measure}" if split == "validation" else test_column)
    elif _is_flattered(runs, summary):  # the interval goes with the expected score
        score = score_text(metric, _scores(summary, metric.name), interval=False)
    else:
        score = _score(runs, _scores(summary, metric.name), metric.title)
    if len(summary) == 1 and not runs.finalists:
        return f"{name if runs.factors else name.capitalize()} has {score}."
    is_open = runs.counts.max() < 2 or not _equivalent(runs, rivals).all()
    label = "Best found" if len(summary) == 1 else "Best so far" if is_open else "Best"
    return f"{label}: {name}, with {score}."


def _standing(runs: Runs, summary: pd.DataFrame, tied: list[int], rivals: Array) -> Iterator[str]:
    """Sentences on how far the winner stands above the rest."""
    n = int(runs.counts[tied[0]])
    if len(summary) == 1:
        is_fresh = runs.finalists and "stage" in runs.table and (runs.table["stage"] == "confirm").all()
        source = "new runs, made after the search" if is_fresh else "runs"
        yield f"That is the mean of {n:,} {source}." if n > 1 else "It ran once, so its noise is unknown."
        return
    if len(tied) > 1:
        yield f"{capitalised(rows_text(runs, tied))} tie."
    if runs.counts.max() < 2:
        yield "Each configuration ran once, so another run could change the order."
    elif len(rivals):
        equivalent = _equivalent(runs, rivals)
        if not equivalent.all():
            why = ", given how many were compared" if _looks_clear(runs, summary, rivals[~equivalent]) else ""
            yield f"{'Their' if tied[1:] else 'Its'} lead over {named(runs, rivals[~equivalent])} could be chance{why}."
        if equivalent.any():
            subject = f"{capitalised(named(runs, rivals[equivalent]))} {'is' if equivalent.sum() == 1 else 'are'}"
            yield f"{subject} as good as the winner, to within {format_gap(runs, runs.metric.margin)}."
        if len(tied) + len(rivals) < len(summary) and not runs.matrix.tiers.any():
            yield "The rest are clearly worse."
    elif len(tied) == 1:
        yield from _clear_lead(runs, summary)


def _clear_lead(runs: Runs, summary: pd.DataFrame) -> Iterator[str]:
    best, runner_up = summary.index[:2]
    if runs.all_diverged[runner_up]:
        yield f"Every other configuration diverged{'' if runs.failed is None else ' or crashed'}."
    elif runs.shortfalls[runner_up]:
        yield "No other configuration meets the requirement."
    elif runs.matrix.tiers[runner_up] > runs.matrix.tiers[best]:
        allowed = " that meets the requirement" if runs.requirements else ""
        yield f"In every other configuration{allowed}, most trials gave no score."
    else:
        lead, margin = runs.means[best] - runs.means[runner_up], runs.metric.margin
        low = runs.comparator.lower_bound(np.array(best), np.array([runner_up]))[0]
        high = -runs.comparator.lower_bound(np.array(runner_up), np.array([best]))[0]
        gap = gap_text(runs, lead, low, high) if low > 0 and not too_wide(runs, low, high) else format_gap(runs, lead)
        on = f" in {runs.metric.title}" if _test_column(runs, summary) else ""
        yield f"It clearly beats the runner-up{on}, by {gap}."
        if lead < margin:
            size = "is" if high <= margin else "may be"
            yield f"That lead {size} below {format_gap(runs, margin)}, which is too small to matter."
        if runs.n_diverged[runner_up]:
            yield "The runner-up's mean includes diverged runs."


def _equivalent(runs: Runs, rivals: Array) -> Array:
    """(rivals,) true for those that are surely within the margin of the winner."""
    if not len(rivals):
        return np.zeros(0, bool)
    comparator, margin = runs.comparator, runs.metric.margin
    winner = np.array(comparator.winner)
    return (comparator.lower_bound(winner, rivals) >= -margin) & (comparator.lower_bound(rivals, winner) >= -margin)


def _looks_clear(runs: Runs, summary: pd.DataFrame, rivals: Array) -> bool:
    """Whether a rival's interval lies apart from the winner's, so that a reader would take the gap for real."""
    _, lows, highs = (column for _, column in _scores(summary, runs.metric.name).items())
    return len(summary) > 2 and bool(((highs[rivals] < lows.iloc[0]) | (lows[rivals] > highs.iloc[0])).any())


def _test_column(runs: Runs, summary: pd.DataFrame) -> str:
    """The name of the winner's score on test rows. Empty if it has none."""
    column = runs.metric.name.replace("val_", "test_", 1)
    return column if column != runs.metric.name and pd.notna(summary.iloc[0].get(f"{column}_mean")) else ""


def _is_flattered(runs: Runs, summary: pd.DataFrame) -> bool:
    """Whether the winner's only score was used to pick it, so that its mean and plain interval may mislead."""
    expected, plain = expected_of(summary), _scores(summary, runs.metric.name).iloc[0].to_numpy(float)
    differs = not np.allclose(expected, plain, rtol=1e-9, atol=0, equal_nan=True)
    return differs and not math.isnan(expected.mean) and not _test_column(runs, summary)


def _scores(summary: pd.DataFrame, column: str) -> pd.DataFrame:
    """Each configuration's mean, low and high. A score that is not ranked has only its mean."""
    return summary.reindex(columns=[f"{column}_{part}" for part in Estimate._fields])


def _score(runs: Runs, scores: pd.DataFrame, title: str) -> str:
    _, low, high = scores.iloc[0]
    if too_wide(runs, low, high):
        mean_alone = scores.iloc[:, :1].reindex(columns=scores.columns)  # so wide an interval would round it away
        return f"{score_text(runs.metric, mean_alone, title, interval=False)} (too noisy for an interval)"
    return score_text(runs.metric, scores, title)
