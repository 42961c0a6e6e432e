"""The verdicts of comparisons.csv as sentences: for each key, the winner's value against the others."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from experiments.analysis.comparisons import against_best, involving_winner, open_verdicts
from experiments.analysis.runs import Runs, names_of
from experiments.core.formatting import counted
from experiments.findings.finding import Finding
from experiments.findings.gap_formatting import format_gap, too_wide
from experiments.findings.intervals import gap_text
from experiments.findings.lost_trials import mean_text
from experiments.findings.names import (
    MAX_LIST_WORDS,
    capitalised,
    few_listed,
    rows_text,
    shortened,
    value_names,
    zipped_keys,
)
from mlpcore.arrays import Array

MAX_FAULTS = 3  # of beaten configurations, in one finding


def verdict_findings(runs: Runs, comparisons: pd.DataFrame, unfair: dict[str, str]) -> Iterator[Finding]:
    """A finding for each key, which compares its best value with its other values.

    Args:
        runs: what was compared.
        comparisons: the result of `compare`.
        unfair: the fault of each configuration whose training went wrong, by its name. See `Advisor.faults_of`.
    """
    if comparisons["low"].isna().all():
        return
    binned = runs.in_ranges() if runs.sampled else runs
    compared_factors = set(comparisons["factor"])
    ran_once = {runs.names[index] for index in np.flatnonzero(runs.counts == 1)}
    same_tier = runs.matrix.tiers == runs.matrix.tiers[runs.ranking[0]]
    partly_diverged = {runs.names[index] for index in np.flatnonzero(same_tier & (runs.n_diverged > 0))}
    unstated_faults = dict(unfair)  # each is stated only once
    without_effect = []
    for factor in binned.varied:
        if factor not in compared_factors:
            continue
        best = _best_value(runs, binned, factor)
        rivals = against_best(comparisons, factor, best)
        if factor in runs.sampled and (rivals["verdict"] == "unclear").all():
            without_effect.append(factor)
            continue
        subject, *names = _value_names(runs, factor, [best, *rivals["b"]])
        rivals = rivals.assign(name=names)
        if not (sentences := list(_sentences(runs, subject, rivals, _scope(runs, factor)))):
            continue
        beaten = rivals["b_at"][rivals["verdict"] == "better"]
        for name in [name for name in beaten if name in unstated_faults][:MAX_FAULTS]:
            sentences.append(f"That may be unfair, because {few_listed([name])} {unstated_faults.pop(name)}.")
        if diverged := [name for name in rivals["b_at"] if name in partly_diverged]:
            sentences.append(f"Diverged runs count against {few_listed(diverged)}.")
        if once := [name for name in beaten if name in ran_once]:
            sentences.append(f"{few_listed(once)} {'ran' if runs.failed is None else 'finished'} only once.")
        yield Finding("Verdict", " ".join(sentences))
    if without_effect:
        yield Finding("Verdict", f"No range of {few_listed(without_effect, 'or')} is clearly better than another.")


def race_findings(runs: Runs, comparisons: pd.DataFrame) -> Iterator[Finding]:
    """How many trials seeds=auto ran, and how many verdicts on the winner it left unclear."""
    own = involving_winner(runs, comparisons)
    if runs.raced and len(own):
        n_settled = len(own) - len(open_verdicts(runs, comparisons))
        n_tried = np.array([*runs.n_tried, *runs.all_failed.get("n_failed", ())], int)
        fewest, most = n_tried.min(), n_tried.max()
        each = f"{fewest} to {most}" if fewest < most else most
        text = f"seeds=auto ran {counted(n_tried.sum(), 'trial')}, {each} for each configuration."
        yield Finding("Seeds", f"{text} That settled {n_settled:,} of the winner's {counted(len(own), 'comparison')}.")


def _best_value(runs: Runs, binned: Runs, factor: str) -> str:
    if runs.sampled:
        signed_scores = binned.sign * binned.table[binned.metric.name]
        return str(signed_scores.groupby(binned.table[factor], observed=True).mean().idxmax())
    return str(runs.configurations[factor][runs.ranking[0]])


def _value_names(runs: Runs, factor: str, values: list[str]) -> list[str]:
    """The first begins a sentence. If zipped keys are all that varies, each of their values is a row of the ranking."""
    if runs.varied != [factor] or not zipped_keys(runs, factor):
        return value_names(runs, factor, values)
    levels = runs.configurations[factor].tolist()
    first, *rest = (rows_text(runs, [levels.index(value)]) for value in values)
    return [capitalised(first), *rest]


def _scope(runs: Runs, factor: str) -> str:
    """How the other keys were set, as the end of a sentence."""
    others = [key for key in runs.varied if key != factor]
    if not others:
        return ""
    if runs.sampled:
        return f", on average over {others[0] if len(others) == 1 else 'the other keys'}"
    return f", each with {f'its best {others[0]}' if len(others) == 1 else 'the other keys tuned'}"


def _sentences(runs: Runs, subject: str, rivals: pd.DataFrame, scope: str) -> Iterator[str]:
    """Sentences for each kind of verdict among `rivals`, which are sorted nearest first."""
    identical = demoted = np.zeros(len(rivals), bool)
    if not runs.sampled:
        index_of = {name: index for index, name in enumerate(runs.names)}
        indexes = rivals["b_at"].map(index_of).to_numpy(int)
        demoted = runs.matrix.tiers[indexes] > runs.matrix.tiers[runs.ranking[0]]
        identical = runs.matrix.are_identical(runs.ranking[:1], indexes) & ~demoted
    if identical.any():
        yield _same_scores(runs, subject, rivals[identical], indexes[identical])
    verdicts = rivals["verdict"].mask(identical | demoted)
    if len(rows := rivals[verdicts == "better"]):
        lead = _lead(runs, rows.iloc[0])
        if len(rows) == 1:
            yield f"{subject} beats {_names(rows)} by {lead}{scope}."
        else:
            yield f"{subject} beats {_names(rows)}{scope}. It leads the closest, {rows['name'].iloc[0]}, by {lead}."
    if len(rows := rivals[verdicts == "equivalent"]):
        yield f"{subject} is equivalent to {_names(rows)}, to within {format_gap(runs, runs.metric.margin)}{scope}."
    if len(rows := rivals[verdicts == "unclear"]):
        yield f"{subject} is not clearly better than {_names(rows, 'or')}{scope}."
        nearest = rows.iloc[0]
        yield f"It leads {nearest['name']} by {_lead(runs, nearest)}." if nearest["diff"] else "So far they are level."
        yield _outlook(runs, rows)
    if demoted.any() and not runs.shortfalls[runs.ranking[0]]:
        misses = demoted & (runs.shortfalls[indexes] > 0) & ~runs.all_diverged[indexes]
        demoted = demoted & ~misses
        if misses.any():
            yield f"{subject} ranks above {_names(rivals[misses])}, where nothing meets the requirement."
    if demoted.any():
        verb = "beats" if (rivals["verdict"][demoted] == "better").all() else "ranks above"
        all_diverged = runs.all_diverged[indexes[demoted]].all() and runs.failed is None
        fate = "every trial diverged" if all_diverged else "most trials gave no score"
        yield f"{subject} {verb} {_names(rivals[demoted])}, where {fate}."


def _names(rows: pd.DataFrame, word: str = "and") -> str:
    return few_listed(rows["name"], word, words=8)


def _same_scores(runs: Runs, subject: str, rivals: pd.DataFrame, indexes: Array) -> str:
    """Sentences on values whose best configurations, `indexes`, score just as the winner does.

    A key may be idle beside the winner's other settings and matter elsewhere, as momentum does for SGD but not Adam.
    """
    factor, winner, scores = rivals["factor"].iloc[0], runs.ranking[0], runs.outcomes
    levels = runs.configurations[factor].to_numpy()
    settings = names_of(runs.configurations[[other for other in runs.varied if other != factor]])
    own = {settings[index]: index for index in np.flatnonzero(levels == levels[winner]).tolist()}
    theirs = np.flatnonzero(np.isin(levels, levels[indexes])).tolist()
    pairs = [(own[settings[index]], index) for index in theirs if settings[index] in own]
    differing = [(a, b) for a, b in pairs if (np.abs(scores[a] - scores[b]) > 0).any()]
    text = f"{subject} gives exactly the same scores as {_names(rivals)}"
    if not all(settings[index] == settings[winner] for index in indexes):
        text += _scope(runs, factor)
    elif differing:
        text += f" when {shortened(settings[winner], MAX_LIST_WORDS // 2)}"
    if not differing:
        return f"{text}."
    a, b = max(differing, key=lambda pair: abs(runs.means[pair[0]] - runs.means[pair[1]]))
    (other,) = value_names(runs, factor, [levels[b]])
    elsewhere = shortened(settings[a], MAX_LIST_WORDS // 2)
    return f"{text}. With {elsewhere}, {subject} scores {mean_text(runs, a)} and {other} scores {mean_text(runs, b)}."


def _is_vague(runs: Runs, row: pd.Series) -> bool:
    return math.isnan(row["low"]) or too_wide(runs, row["low"], row["high"])


def _lead(runs: Runs, row: pd.Series) -> str:
    """The size of one comparison's difference, with its interval if that says anything."""
    if _is_vague(runs, row):
        return format_gap(runs, abs(row["diff"]))
    return gap_text(runs, row["diff"], row["low"], row["high"], runs.sign)


def _outlook(runs: Runs, rows: pd.DataFrame) -> str:
    """Say why the verdicts in `rows` are unclear, or how many seeds would settle them."""
    needed = rows["seeds_needed"].dropna()
    unit = "seeds" if runs.replicate == "seed" and not runs.sampled else "runs"
    if needed.empty and runs.few_rows and runs.validation_set:
        size = f"{runs.validation_set.n:,} validation {runs.validation_set.unit}"
        return f"More seeds cannot settle this, because {size} are too few."
    if needed.empty and runs.folds:
        return "The data has too few rows to settle this."
    if len(rows) == 1 and _is_vague(runs, rows.iloc[0]):
        return f"The {unit} are too few or too noisy to tell."
    if needed.empty:
        return f"More {unit} may not settle this."
    which = "this" if len(needed) == len(rows) else f"{len(needed)} of these {len(rows)} comparisons"
    if needed.max() <= runs.n_tried[runs.ranking[0]]:  # a rival had fewer, or some gave no score
        return f"A few more {unit} may settle {which}."
    return f"About {needed.max()} {unit} of each may settle {which}."
