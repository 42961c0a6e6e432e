"""Hyperparameter importance in sentences: the share of the variance that each key explains."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs
from experiments.analysis.variance_shares import OTHER_INTERACTIONS, VarianceShares, variance_shares
from experiments.core.formatting import listed
from experiments.findings.finding import Finding, Priority
from experiments.findings.gap_formatting import format_gap
from experiments.findings.interactions import interaction_finding
from experiments.findings.names import few_listed

STRONG_INTERACTION = 0.05  # an interaction is described if it has at least this share of the variance
OUTLIER_LEAVES = 0.1  # an outlier dominates if removing it leaves at most this share of the variance
MAX_IDLE = 8  # keys without an effect that are named
MAX_FOR_OUTLIER_CHECK = 1000  # configurations


def what_mattered(runs: Runs, importance: VarianceShares, nested: Sequence[str] = ()) -> Iterator[Finding]:
    """The findings on importance: the shares of the variance, or why there are none, and the strongest interaction.

    `nested` are keys that vary among the runs but are not their factors, so that their effect is part of the noise.
    """
    if not runs.varied or len(runs.table) < 3 or np.count_nonzero(~runs.all_diverged) < 2:
        return
    caveat = " Diverged runs are included." if runs.diverged.any() and runs.span else ""
    if reason := why_no_shares(runs, importance):
        yield Finding("What mattered", reason + caveat)
        return
    text = _shares_text(runs, importance, nested)
    if idle := [factor for factor in runs.varied if factor not in importance.credited]:
        text += f" {listed(idle, MAX_IDLE)} had no clear effect."
    text += _without_the_outlier(runs, importance) + caveat
    if runs.sampled and len(runs.varied) > 1:  # a search has no table that shows this at a glance
        key, share = next(iter(_main_effects(importance).items()))
        short = f"{key} matters most: it explains {share_text(share)} of the variance in the scores."
        yield Finding("What mattered", text, priority=Priority.CONTEXT, short=short)
    else:
        yield Finding("What mattered", text)
    strong = {pair: share for pair, share in importance.significant_pairs.items() if share >= STRONG_INTERACTION}
    if strong:
        yield from interaction_finding(runs, *max(strong, key=strong.__getitem__))


def why_no_shares(runs: Runs, importance: VarianceShares) -> str:
    """The sentence that says why the shares of the variance mean nothing here. Empty if they are worth showing."""
    if runs.span == 0:
        return f"No key mattered: every run {'that did not diverge ' if runs.diverged.any() else ''}has the same score."
    repeated = runs.counts.max() > 1 and not runs.sampled
    if repeated and not runs.comparator.could_be_best[runs.matrix.tiers != 1].all():
        return (
            "" if importance.credited else "The configurations differ, but the runs cannot say which key is the cause."
        )
    sampling_error = 0  # the largest standard error that a small validation set gives to a mean
    if runs.few_rows and runs.validation_set:
        sampling_error = np.sqrt(runs.validation_set.variance(runs.sign * runs.means)).max()
    if (repeated and (runs.few_rows or runs.folds)) or np.ptp(runs.means) < 4 * sampling_error:
        return "No configuration clearly beats another, so this data cannot show which key matters."
    if np.ptp(runs.means) < runs.metric.margin:
        return f"No key mattered: the configurations lie within {format_gap(runs, runs.metric.margin)} of one another."
    if importance.credited:
        return ""
    return (
        "No key moved the score by more than chance would."
        if repeated
        else "There are too few runs to show which key matters."
    )


def _main_effects(importance: VarianceShares) -> pd.Series:
    """The share of each key that has a clear effect, largest first."""
    shares = importance.shares.set_index("term")["share"]
    return shares[shares.index.isin(importance.credited)].sort_values(ascending=False, kind="stable")


def _shares_text(runs: Runs, importance: VarianceShares, nested: Sequence[str]) -> str:
    """Sentences with each key's share, then that of the interactions and that of noise. Together they make 100%."""
    shares = importance.shares.set_index("term")["share"]
    (top_key, top_share), *others = _main_effects(importance).items()
    sentences = [f"{top_key} explains {share_text(top_share)} of the variance in the scores."]
    if others:
        sentences.append(f"Next come{'s' * (len(others) == 1)} {_listed_shares(others)}.")
    interactions = shares.drop([*runs.varied, "noise"])
    if len(interactions) == 1 and interactions.index[0] != OTHER_INTERACTIONS:
        sentences.append(f"The interaction of the two keys explains {share_text(interactions.sum())}.")
    elif len(interactions):
        sentences.append(f"Interactions between keys explain {share_text(interactions.sum())}.")
    if shares["noise"] > 1e-9:
        cause = f"comes from noise and from {listed(nested)}" if nested else _noise_phrase(runs)
        sentences.append(f"The remaining share, {share_text(shares['noise'])}, {cause}.")
    return " ".join(sentences)


def _listed_shares(shares: list[tuple[str, float]]) -> str:
    return listed((f"{key} ({share_text(share)})" for key, share in shares), MAX_IDLE - 1)


def _noise_phrase(runs: Runs) -> str:
    if runs.sampled or runs.finalists or runs.counts.max() < 2:
        return "is unexplained"
    if runs.folds:
        return "is noise from folds and seeds"
    return "is seed noise" if runs.replicate == "seed" else "is noise"


def share_text(share: float) -> str:
    return "under 1%" if share < 0.005 else f"{share:.0%}"


def _without_the_outlier(runs: Runs, importance: VarianceShares) -> str:
    """Sentences on what matters without an outlier, with a leading space. Empty if there is no outlier.

    One value or configuration that fails outright takes nearly all of the variance, and hides what else matters.
    """
    if runs.sampled or len(runs.varied) < 2 or not 6 <= len(runs.means) <= MAX_FOR_OUTLIER_CHECK:
        return ""
    top_key = next(term for term in importance.shares["term"] if term in runs.varied)
    worst = min(runs.ranking[::-1], key=runs.means.__getitem__)
    candidates = {runs.names[worst]: runs.ids == worst}
    if runs.table[top_key].nunique() > 2:
        worst_value = runs.configurations[top_key][worst]
        candidates[f"{top_key}={worst_value}"] = runs.table[top_key].to_numpy() == worst_value
    for name, rows in candidates.items():
        if runs.values[~rows].var() <= OUTLIER_LEAVES * runs.values.var():
            rest = replace(runs, table=runs.table[~rows])
            shares = variance_shares(rest)
            text = f" Most of the variance arises because {few_listed([name])} does so badly. Without it,"
            if why_no_shares(rest, shares):
                return f"{text} no key clearly matters."
            key, share = next(iter(_main_effects(shares).items()))
            return f"{text} {key} matters most, and explains {share_text(share)}."
    return ""
