"""What mattered, and how the keys interact, in sentences."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from experiments.analysis.factor_levels import numeric_values
from experiments.analysis.runs import Runs
from experiments.analysis.variance_shares import OTHER_INTERACTIONS, VarianceShares, variance_shares
from experiments.core.formatting import listed
from experiments.findings.differences import format_gap
from experiments.findings.finding import Finding
from mlpcore.arrays import Array

Cells = dict[str, dict[str, Array]]  # the configurations that have each pair of two keys' values; all best first

STRONG = 0.05  # share of the variance from which an interaction is put into words
SWAMPED = 0.1  # share of the variance that is left when one value has swamped the rest
FEW_CONFIGURATIONS = 1000
MOST_FLIPS = 30  # that are put to the judge


def what_mattered(runs: Runs, split: VarianceShares) -> Iterator[Finding]:
    """The shares of the variance, if there is more to them than chance, and the strongest interaction."""
    if not runs.varied or len(runs.table) < 3 or np.count_nonzero(~runs.all_diverged) < 2:
        return
    if nothing := why_no_shares(runs, split):
        yield Finding("What mattered", nothing)
        return
    text = f"Shares of the variance: {shares(runs, split)}."
    text += f" They hold only over {'; '.join(_range(runs, factor) for factor in runs.varied)}."
    text += _without_the_outlier(runs, split)
    if not split.exact and not runs.raced:
        text += f" The method is {split.method}."
    yield Finding("What mattered", text)
    if strong := [pair for pair, share in split.significant_pairs.items() if share >= STRONG]:
        yield from _interaction(runs, *max(strong, key=split.significant_pairs.__getitem__))


def why_no_shares(runs: Runs, split: VarianceShares) -> str:
    """Empty if the shares mean something."""
    if runs.span == 0:
        return "Nothing: every run has the same score."
    repeated = runs.counts.max() > 1 and not runs.sampled
    if repeated and not runs.comparator.could_be_best.all():
        return ""
    luck = (
        np.sqrt(runs.validation_set.variance(runs.sign * runs.means)).max()
        if runs.few_rows and runs.validation_set
        else 0
    )
    if (repeated and (runs.few_rows or runs.folds)) or np.ptp(runs.means) < 4 * luck:
        return "No configuration clearly beats another, so these rows cannot say."
    if np.ptp(runs.means) < runs.metric.margin:
        return (
            f"Nothing that shows: the configurations lie within {format_gap(runs, runs.metric.margin)} of one another."
        )
    if split.any_significant:
        return ""
    return "No key moved the score by more than chance would." if repeated else "The runs are too few to say."


def shares(runs: Runs, split: VarianceShares) -> str:
    """Every key's share, then the interactions' and that of noise, which together make up the whole."""
    share = split.shares.set_index("term")["share"]
    keys = share[share.index.isin(runs.varied)]
    joint = share.drop([*keys.index, "noise"])
    parts = [f"{key} {_percent(part)}" for key, part in keys.items()]
    if len(joint) == 1 and joint.index[0] != OTHER_INTERACTIONS:
        parts.append(f"their interaction {_percent(joint.sum())}")
    elif len(joint):
        named = joint.drop(OTHER_INTERACTIONS, errors="ignore").head(2)
        named = named[named >= STRONG]
        detail = f" ({', '.join(f'{term} {_percent(part)}' for term, part in named.items())})" if len(named) else ""
        parts.append(f"interactions {_percent(joint.sum())}{detail}")
    if share["noise"] > 1e-9:
        noise = "folds and seeds" if runs.folds else "seed noise" if runs.replicate == "seed" else "noise"
        parts.append(f"{'what ranges leave unexplained' if runs.sampled else noise} {_percent(share['noise'])}")
    return listed(parts, len(parts))


def _percent(share: float) -> str:
    return "under 1%" if share < 0.005 else f"{share:.0%}"


def _without_the_outlier(runs: Runs, split: VarianceShares) -> str:
    """One value or configuration that fails outright takes nearly all of the variance, and hides what else matters."""
    if runs.sampled or len(runs.varied) < 2 or not 6 <= len(runs.means) <= FEW_CONFIGURATIONS:
        return ""
    key, last = next(term for term in split.shares["term"] if term in runs.varied), runs.ranking[-1]
    values, scores = runs.table[key].to_numpy(), runs.values
    outliers = {runs.names[last]: runs.ids == last}
    if runs.table[key].nunique() > 2:
        outliers[f"{key}={runs.configurations[key][last]}"] = values == runs.configurations[key][last]
    for name, rows in outliers.items():
        if scores[~rows].var() <= SWAMPED * scores.var():
            rest = replace(runs, table=runs.table[~rows])
            split = variance_shares(rest)
            left = "no key clearly matters" if why_no_shares(rest, split) else f"they are {shares(rest, split)}"
            return f" They mostly reflect that {name} does so badly. Without it {left}."
    return ""


def _range(runs: Runs, factor: str) -> str:
    values = numeric_values(runs.table[factor], allow_null=factor in runs.sampled)
    if values is None:
        return f"{factor} {listed(runs.table[factor].cat.remove_unused_categories().cat.categories, 6)}"
    return f"{factor} {np.nanmin(values):.4g} to {np.nanmax(values):.4g}"


def _interaction(runs: Runs, first: str, second: str) -> Iterator[Finding]:
    """A flip, if either key has one; or else where the key that is tuned matters most and least."""
    keys = sorted((first, second), key=lambda factor: (factor != "lr", numeric_values(runs.table[factor]) is None))
    if runs.sampled:
        runs = replace(runs.in_ranges(), factors=keys)
    for tuned, given in (keys, keys[::-1]):
        if flip := _flip(runs, _cells(runs, given, tuned), given):
            yield Finding("Interaction", f"The better {tuned} flips with {given}: {flip}.")
            return
    tuned, given = keys
    rows = {value: list(row.values()) for value, row in _cells(runs, given, tuned).items()}
    spreads = {value: runs.means[row[0][0]] - runs.means[row[-1][0]] for value, row in rows.items()}
    if not spreads:
        return
    most, least = max(spreads, key=spreads.__getitem__), min(spreads, key=spreads.__getitem__)
    if spreads[most] > 1.5 * spreads[least] and runs.comparator.verdict(rows[most][0], rows[most][-1]) == "better":
        text = f"How much {tuned} matters depends on {given}: it moves the score by {format_gap(runs, spreads[most])}"
        text += f" for {given}={most}, and by {format_gap(runs, spreads[least])} for {given}={least}."
        yield Finding("Interaction", text)


def _cells(runs: Runs, given: str, tuned: str) -> Cells:
    """Only the values of `given` that were tried with several of `tuned`."""
    cells: dict[str, dict[str, list[int]]] = {}
    ranked = runs.configurations.iloc[runs.ranking]
    for at, value, choice in zip(runs.ranking, ranked[given], ranked[tuned], strict=True):
        cells.setdefault(value, {}).setdefault(choice, []).append(at)
    rows = {value: row for value, row in cells.items() if len(row) > 1}
    return {value: {choice: np.array(group) for choice, group in row.items()} for value, row in rows.items()}


def _flip(runs: Runs, cells: Cells, given: str) -> str:
    """The starkest case in which the winner's choice loses under another value. Both halves need a verdict."""
    if not cells:
        return ""
    (home, ours), *others = cells.items()
    favourite = next(iter(ours))
    cases = [(value, next(iter(row))) for value, row in others if favourite in row]
    cases = [(value, rival) for value, rival in cases if rival != favourite and rival in ours]
    cases.sort(key=lambda case: runs.means[cells[case[0]][favourite][0]] - runs.means[cells[case[0]][case[1]][0]])
    for value, rival in cases[:MOST_FLIPS]:
        halves = [(home, favourite, rival), (value, rival, favourite)]
        if all(runs.comparator.verdict(cells[at][a], cells[at][b]) == "better" for at, a, b in halves):
            figures = [
                [runs.metric.format(runs.sign * runs.means[cells[at][x][0]]) for x in pair] for at, *pair in halves
            ]
            return ", but ".join(
                f"{a} for {given}={at} ({won} against {lost} at {b})"
                for (at, a, b), (won, lost) in zip(halves, figures, strict=True)
            )
    return ""
