"""What any table of runs shows: the winner, the verdicts, and what mattered."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from experiments.analysis.comparisons import against_best
from experiments.analysis.importance import Importance
from experiments.analysis.runs import Runs, numeric
from experiments.analysis.wording import Finding, counted, gap, listed, score

STRONG = 0.05  # share of the variance from which an interaction is put into words
PHRASES = {"better": "is better than", "equivalent": "is equivalent to", "unclear": "cannot be told from"}


def winner(runs: Runs, summary: pd.DataFrame) -> Finding:
    best, name = summary.iloc[0], runs.names[summary.index[0]]
    own = f"{score(runs, best[f'{runs.metric.name}_mean'])} {runs.metric.title}"
    shown = "test_acc" if runs.metric.name == "val_acc" and pd.notna(best.get("test_acc_mean")) else runs.metric.name
    result = own if shown == runs.metric.name else f"{score(runs, best['test_acc_mean'])} test accuracy"
    if not math.isnan(best[f"{shown}_low"]):
        result += f" (95% interval {score(runs, best[f'{shown}_low'])} to {score(runs, best[f'{shown}_high'])})"
    result += "" if shown == runs.metric.name else f", at {own}"
    if runs.counts.max() < 2:
        text = f"{name} scores {'best, ' if len(summary) > 1 else ''}{result}. With one seed nothing can be concluded"
        return Finding("Winner", f"{_capital(text)}: another could change {'the order' if len(summary) > 1 else 'it'}.")
    if len(summary) == 1:
        return Finding("Result", f"{_capital(name)} scores {result}, over {counted(best['n'], 'run')}.")
    ahead = runs.means[summary.index[0]] - runs.means[summary.index[1]]
    margin = runs.metric.margin
    lead = gap(runs, ahead) + (f" (less than the margin, {gap(runs, margin)})" if ahead < margin else "")
    if ties := [runs.names[at] for at in summary.index[1:][summary["could_be_best"].iloc[1:]]]:
        return Finding("Winner", f"{name} leads with {result}, but cannot be told from {listed(ties, 4, 'or')}.")
    return Finding(
        "Winner", f"{name} wins with {result}. It is {lead} ahead of the next, {runs.names[summary.index[1]]}."
    )


def verdicts(runs: Runs, comparisons: pd.DataFrame, unfair: dict[str, str]) -> Iterator[Finding]:
    """`unfair` names the fault of each configuration that has one."""
    if comparisons["low"].isna().all():
        return
    view, unmentioned = runs.in_ranges() if runs.sampled else runs, dict(unfair)
    for factor in (factor for factor in view.varied if factor in set(comparisons["factor"])):
        if runs.sampled:
            best = (view.table[view.metric.name] * view.sign).groupby(view.table[factor], observed=True).mean().idxmax()
        else:
            best = runs.configurations[factor][runs.ranking[0]]
        rivals, clauses = against_best(comparisons, factor, best), []
        for verdict, phrase in PHRASES.items():
            if not (rows := rivals[rivals["verdict"] == verdict]).empty:
                names = listed(rows["b"], word="or" if verdict == "unclear" else "and")
                clauses.append(f"{phrase} {names} ({_figures(runs, rows)})")
        others = [other for other in view.varied if other != factor]
        terms = (
            ""
            if not others
            else f", averaged over {listed(others)}"
            if runs.sampled
            else f", each at its best {listed(others)}"
        )
        text = f"{factor}={best} {'; it '.join(clauses)}{terms}."
        beaten = [name for name in rivals[rivals["verdict"] == "better"]["b_at"] if name in unmentioned]
        if beaten:
            text += f" But {listed(f'{name} {unmentioned.pop(name)}' for name in beaten[:3])}: see below."
        yield Finding("Verdict", text)


def _figures(runs: Runs, rows: pd.DataFrame) -> str:
    nearest, verdict = rows.iloc[0], rows["verdict"].iloc[0]
    if verdict == "equivalent":
        return f"within {gap(runs, runs.metric.margin)}"
    if len(rows) > 1:
        figures = f"by {gap(runs, abs(nearest['diff']), unit=False)} to {gap(runs, abs(rows['diff'].iloc[-1]))}"
    else:
        figures = f"by {gap(runs, abs(nearest['diff']))}"
        if not math.isnan(nearest["low"]):
            low, high = sorted((runs.sign * nearest["low"], runs.sign * nearest["high"]))
            figures += f", interval {gap(runs, low, unit=False)} to {gap(runs, high, unit=False)}"
    if verdict == "better":
        return figures
    needed, unit = rows["seeds_needed"].dropna(), "runs of each" if runs.sampled else "seeds"
    settled = "it" if len(rows) == 1 else "them" if len(needed) == len(rows) else f"{len(needed)} of them"
    outlook = f"about {needed.max()} {unit} would settle {settled}" if len(needed) else f"more {unit} may not settle it"
    return f"ahead {figures}; {outlook}"


def what_mattered(runs: Runs, split: Importance) -> Iterator[Finding]:
    if not runs.varied or len(runs.table) < 3:
        return
    if runs.table[runs.metric.name].nunique() == 1:
        yield Finding("What mattered", "Nothing: every run has the same score.")
        return
    shares = split.shares.set_index("term")["share"]
    terms = shares.drop("noise")
    parts = [
        f"{'the interaction ' if term not in runs.factors and ':' in term else ''}{term} {share:.0%}"
        for term, share in terms.head(4).items()
        if share >= 0.01 or term == terms.index[0]
    ]
    if runs.sampled or runs.counts.max() > 1:
        parts.append(f"{'what ranges leave unexplained' if runs.sampled else 'seed noise'} {shares['noise']:.0%}")
    ranges = "; ".join(_range(runs, factor) for factor in runs.varied)
    how = "" if split.method == "an exact analysis of variance" else f" The method is {split.method}."
    yield Finding("What mattered", f"Shares of the variance: {listed(parts)}. That holds over {ranges}.{how}")
    if strong := [pair for pair, share in split.real_pairs.items() if share >= STRONG]:
        yield _interaction(runs.in_ranges() if runs.sampled else runs, *max(strong, key=split.real_pairs.__getitem__))


def _range(runs: Runs, factor: str) -> str:
    values = numeric(runs.table[factor], or_null=factor in runs.sampled)
    if values is None:
        return f"{factor} {listed(runs.table[factor].cat.remove_unused_categories().cat.categories, 6)}"
    return f"{factor} {np.nanmin(values):.4g} to {np.nanmax(values):.4g}"


def _interaction(runs: Runs, first: str, second: str) -> Finding:
    tuned, given = sorted((first, second), key=lambda factor: (factor != "lr", numeric(runs.table[factor]) is None))
    means = (
        runs.configurations.assign(**{runs.metric.name: runs.means})
        .groupby([given, tuned], observed=True)[runs.metric.name]
        .max()
        .unstack()
    )
    means = means[means.notna().sum(axis=1) > 1]
    best, spread = means.idxmax(axis=1), means.max(axis=1) - means.min(axis=1)
    # Where the overall favourite does about as well, a different best value is only noise.
    favourite = best[means.max(axis=1).idxmax()]
    regret = (means.max(axis=1) - means[favourite]).fillna(0)
    if regret.max() > max(runs.metric.margin, 0.1 * spread.max()):
        cases = [
            f"{best[value]} for {given}={value} ({score(runs, runs.sign * means.loc[value, best[value]])} against "
            f"{score(runs, runs.sign * means.loc[value, rival])} at {rival})"
            for value, rival in ((means.max(axis=1).idxmax(), best[regret.idxmax()]), (regret.idxmax(), favourite))
        ]
        return Finding("Interaction", f"The better {tuned} flips with {given}: {cases[0]}, but {cases[1]}.")
    return Finding(
        "Interaction",
        f"How much {tuned} matters depends on {given}: it moves the score by {gap(runs, spread.max())} for "
        f"{given}={spread.idxmax()}, and by {gap(runs, spread.min())} for {given}={spread.idxmin()}.",
    )


def _capital(text: str) -> str:
    return text.replace("this configuration", "This configuration", 1)
