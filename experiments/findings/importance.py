"""Hyperparameter importance in sentences: the share of the variance that each key explains."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from experiments.analysis.factor_levels import numeric_values
from experiments.analysis.runs import Runs
from experiments.analysis.variance_shares import OTHER_INTERACTIONS, VarianceShares, variance_shares
from experiments.core.formatting import listed
from experiments.findings.finding import Finding
from experiments.findings.gap_formatting import format_gap
from experiments.findings.interactions import interaction_finding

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
    filled_in = " Diverged trials count at their filled-in score." if runs.diverged.any() and runs.span else ""
    if reason := why_no_shares(runs, importance):
        yield Finding("What mattered", reason + filled_in)
        return
    credited = [factor for factor in runs.varied if factor in importance.credited]
    text = f"Shares of the variance: {_shares_text(runs, importance, nested)}."
    text += f" They hold only over {'; '.join(_range_text(runs, factor) for factor in credited)}."
    if idle := [factor for factor in runs.varied if factor not in credited]:
        text += f" No effect of {listed(idle, MAX_IDLE, 'or')} can be told from chance."
    text += _without_the_outlier(runs, importance, nested)
    if not importance.exact and not runs.raced:
        text += f" The method is {importance.method}."
    yield Finding("What mattered", text + filled_in)
    strong = {pair: share for pair, share in importance.significant_pairs.items() if share >= STRONG_INTERACTION}
    if strong:
        yield from interaction_finding(runs, *max(strong, key=strong.__getitem__))


def why_no_shares(runs: Runs, importance: VarianceShares) -> str:
    """The sentence that says why the shares of the variance mean nothing here. Empty if they are worth showing."""
    if runs.span == 0:
        return f"Nothing: every run {'that did not diverge ' if runs.diverged.any() else ''}has the same score."
    repeated = runs.counts.max() > 1 and not runs.sampled
    if repeated and not runs.comparator.could_be_best[runs.matrix.tiers != 1].all():
        return (
            "" if importance.credited else "The configurations differ, but the runs cannot say which key is the cause."
        )
    sampling_error = 0  # the largest standard error that a small validation set gives to a mean
    if runs.few_rows and runs.validation_set:
        sampling_error = np.sqrt(runs.validation_set.variance(runs.sign * runs.means)).max()
    if (repeated and (runs.few_rows or runs.folds)) or np.ptp(runs.means) < 4 * sampling_error:
        return "No configuration clearly beats another, so these rows cannot say."
    if np.ptp(runs.means) < runs.metric.margin:
        return (
            f"Nothing that shows: the configurations lie within {format_gap(runs, runs.metric.margin)} of one another."
        )
    if importance.credited:
        return ""
    return (
        "No key moved the score by more than chance would."
        if repeated
        else "The runs are too few to tell any key's effect from chance."
    )


def _shares_text(runs: Runs, importance: VarianceShares, nested: Sequence[str]) -> str:
    """List each key's share, then that of the interactions and that of noise. Together they make 100%."""
    shares = importance.shares.set_index("term")["share"]
    main_effects = shares[shares.index.isin(importance.credited)]
    interactions = shares.drop([*runs.varied, "noise"])
    parts = [f"{key} {share_text(share)}" for key, share in main_effects.items()]
    if len(interactions) == 1 and interactions.index[0] != OTHER_INTERACTIONS:
        parts.append(f"their interaction {share_text(interactions.sum())}")
    elif len(interactions):
        largest = interactions.drop(OTHER_INTERACTIONS, errors="ignore").head(2)
        named = [f"{term} {share_text(share)}" for term, share in largest.items() if share >= STRONG_INTERACTION]
        detail = f" ({', '.join(named)})" if named else ""
        parts.append(f"interactions {share_text(interactions.sum())}{detail}")
    if shares["noise"] > 1e-9:
        name = f"the rest (noise, {', '.join(nested)})" if nested else _noise_name(runs)
        parts.append(f"{name} {share_text(shares['noise'])}")
    return listed(parts, len(parts))


def _noise_name(runs: Runs) -> str:
    if runs.sampled or runs.finalists or runs.counts.max() < 2:
        return "unexplained"
    if runs.folds:
        return "folds and seeds"
    return "seed noise" if runs.replicate == "seed" else "noise"


def share_text(share: float) -> str:
    return "under 1%" if share < 0.005 else f"{share:.0%}"


def _without_the_outlier(runs: Runs, importance: VarianceShares, nested: Sequence[str]) -> str:
    """Sentences that give the shares again without an outlier, with a leading space. Empty if there is no outlier.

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
            left = (
                "no key clearly matters"
                if why_no_shares(rest, shares)
                else f"they are {_shares_text(rest, shares, nested)}"
            )
            return f" They mostly reflect that {name} does so badly. Without it {left}."
    return ""


def _range_text(runs: Runs, factor: str) -> str:
    values = numeric_values(runs.table[factor], allow_null=factor in runs.sampled)
    if values is None:
        return f"{factor} {listed(runs.table[factor].cat.remove_unused_categories().cat.categories, 6)}"
    return f"{factor} {np.nanmin(values):.4g} to {np.nanmax(values):.4g}"
