"""The interaction of two keys in a sentence: how the best value of one, or its effect, depends on the other."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from experiments.analysis.factor_levels import numeric_values
from experiments.analysis.runs import Runs
from experiments.findings.finding import Finding, Priority
from experiments.findings.gap_formatting import format_gap
from experiments.findings.lost_trials import mean_text
from experiments.stats.multiple_comparisons import Group

# cells[value of the given key][value of the tuned key] holds the configurations with both. Each level is best first.
Cells = dict[str, dict[str, Group]]

MAX_FLIPS_TESTED = 30
EFFECT_RATIO = 1.5  # a key's effect depends on another key if its largest is over this many times its smallest


def interaction_finding(runs: Runs, first: str, second: str) -> Iterator[Finding]:
    """At most one finding on how two keys interact.

    If the better value of either key flips with the other, it says so. Otherwise it says where one key matters most
    and where least.
    """
    # A reader thinks of tuning lr, or else a number, for a given value of the other key.
    keys = sorted((first, second), key=lambda factor: (factor != "lr", numeric_values(runs.table[factor]) is None))
    if runs.sampled:
        runs = replace(runs.in_ranges(), factors=keys)
    for tuned, given in (keys, keys[::-1]):
        if flip := _flip_finding(runs, _cells(runs, given, tuned), given, tuned):
            yield flip
            return
    yield from _unequal_effects(runs, *keys)


def _unequal_effects(runs: Runs, tuned: str, given: str) -> Iterator[Finding]:
    best_and_worst = {}
    for value, row in _cells(runs, given, tuned).items():
        best, *_, worst = sorted(row.values(), key=lambda group: -runs.means[group[0]])
        best_and_worst[value] = best, worst
    effects = {value: runs.means[best[0]] - runs.means[worst[0]] for value, (best, worst) in best_and_worst.items()}
    if not effects:
        return
    most, least = max(effects, key=effects.__getitem__), min(effects, key=effects.__getitem__)
    if effects[most] > EFFECT_RATIO * effects[least] and runs.comparator.verdict(*best_and_worst[most]) == "better":
        text = f"How much {tuned} matters depends on {given}."
        text += f" It moves the score by {format_gap(runs, effects[most])} with {given}={most},"
        text += f" and by {format_gap(runs, effects[least])} with {given}={least}."
        if any(runs.n_diverged[group[0]] for value in (most, least) for group in best_and_worst[value]):
            text += " These figures include diverged runs."
        yield Finding("Interaction", text)


def _cells(runs: Runs, given: str, tuned: str) -> Cells:
    """Group the configurations by both keys. A value of `given` that met only one value of `tuned` is left out."""
    cells: dict[str, dict[str, list[int]]] = {}
    ranked = runs.configurations.iloc[runs.ranking]
    for index, value, choice in zip(runs.ranking, ranked[given], ranked[tuned], strict=True):
        cells.setdefault(value, {}).setdefault(choice, []).append(index)
    rows = {value: row for value, row in cells.items() if len(row) > 1}
    return {value: {choice: np.array(group) for choice, group in row.items()} for value, row in rows.items()}


def _flip_finding(runs: Runs, cells: Cells, given: str, tuned: str) -> Finding | None:
    """Describe the largest flip, if there is one.

    In a flip, the best value of the tuned key beats a rival under one value of `given`, and loses to it under another.
    Both results must have the verdict "better".
    """
    if not cells:
        return None

    def mean(value: str, choice: str) -> float:
        return float(runs.means[cells[value][choice][0]])

    def beats(value: str, ahead: str, behind: str) -> bool:
        return runs.comparator.verdict(cells[value][ahead], cells[value][behind]) == "better"

    def describe(value: str, ahead: str, behind: str) -> str:
        won, lost = (mean_text(runs, cells[value][choice][0]) for choice in (ahead, behind))
        return f"With {given}={value}, {tuned}={ahead} scores {won} and {tuned}={behind} scores {lost}."

    (best_value, best_row), *other_rows = cells.items()
    favourite = next(iter(best_row))
    candidates = []
    for value, row in other_rows:
        rival = next(iter(row))
        if favourite in row and rival != favourite and rival in best_row:
            candidates.append((value, rival))
    candidates.sort(key=lambda candidate: mean(candidate[0], favourite) - mean(*candidate))
    for value, rival in candidates[:MAX_FLIPS_TESTED]:
        if beats(best_value, favourite, rival) and beats(value, rival, favourite):
            short = f"The best {tuned} depends on {given}: "
            short += f"{favourite} for {given}={best_value}, but {rival} for {given}={value}."
            text = f"{short} {describe(best_value, favourite, rival)} {describe(value, rival, favourite)}"
            return Finding("Interaction", text, priority=Priority.CONTEXT, short=short)
    return None
