"""The verdicts of comparisons.csv as sentences: for each key, the winner's value against the others."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from experiments.analysis.comparisons import against_best, involving_winner
from experiments.analysis.runs import Runs
from experiments.core.formatting import counted, listed
from experiments.findings.differences import format_gap, too_wide
from experiments.findings.finding import Finding

PHRASES = {"better": "is better than", "equivalent": "is equivalent to", "unclear": "cannot be told from"}


def verdict_findings(runs: Runs, comparisons: pd.DataFrame, unfair: dict[str, str]) -> Iterator[Finding]:
    """For each key, the winner's value against the others. `unfair` names the fault of configurations that have one."""
    if comparisons["low"].isna().all():
        return
    view, unmentioned = runs.in_ranges() if runs.sampled else runs, dict(unfair)
    stated: set[tuple[str, str]] = set()  # rivals whose distance from the winner has been given, with the verdict
    single = {runs.names[at] for at in np.flatnonzero(runs.counts == 1)}
    explained, flat = False, []
    for factor in (factor for factor in view.varied if factor in set(comparisons["factor"])):
        best = _best_value(runs, view, factor)
        rivals = against_best(comparisons, factor, best)
        beaten = rivals[rivals["verdict"] == "better"]
        if factor in runs.sampled and (rivals["verdict"] == "unclear").all():
            flat.append(factor)
            continue
        clauses = list(_clauses(runs, rivals, stated))
        if not clauses:
            continue
        text = f"{factor}={best} {'; it '.join(clauses)}."
        if view.varied[1:] and not explained:
            terms = "averaged over" if runs.sampled else "taken at its best setting of"
            text, explained = f"{text} Each value is {terms} the other keys.", True
        if faulty := [name for name in beaten["b_at"] if name in unmentioned][:3]:
            text += f" But {listed(f'{name} {unmentioned.pop(name)}' for name in faulty)}: see below."
        if len(rivals) == 1:
            stated.add((rivals["b_at"].iloc[0], rivals["verdict"].iloc[0]))
        if once := [name for name in beaten["b_at"] if name in single]:
            text += f" {listed(once, 3)} ran only once."
        yield Finding("Verdict", text)
    if flat:
        yield Finding("Verdict", f"No range of {listed(flat, len(flat), 'or')} is clearly better than another.")


def race_findings(runs: Runs, comparisons: pd.DataFrame) -> Iterator[Finding]:
    """What seeds=auto spent, and what it left open."""
    own = involving_winner(runs, comparisons)
    if runs.raced and len(own):
        n_open = int((own["verdict"] == "unclear").sum())
        fewest, most = runs.counts.min(), runs.counts.max()
        each = f"{fewest} to {most}" if fewest < most else most
        text = f"seeds=auto ran {counted(len(runs.table), 'trial')}, {each} for each configuration."
        yield Finding("Seeds", f"{text} Verdicts on the winner: {len(own) - n_open:,} settled, {n_open:,} still open.")


def _best_value(runs: Runs, view: Runs, factor: str) -> str:
    if runs.sampled:
        turned = view.sign * view.table[view.metric.name]
        return str(turned.groupby(view.table[factor], observed=True).mean().idxmax())
    return str(runs.configurations[factor][runs.ranking[0]])


def _clauses(runs: Runs, rivals: pd.DataFrame, stated: set[tuple[str, str]]) -> Iterator[str]:
    """One for each kind of verdict among `rivals`."""
    if runs.sampled:
        twins = lost = np.zeros(len(rivals), bool)
    else:
        number = {name: at for at, name in enumerate(runs.names)}
        theirs = rivals["b_at"].map(number).to_numpy(int)
        twins, lost = runs.matrix.are_identical(runs.ranking[:1], theirs), runs.all_diverged[theirs]
    if twins.any():
        yield f"gives the very same scores as {listed(rivals['b'][twins])} on every seed"
    for verdict, phrase in PHRASES.items():
        rows = rivals[(rivals["verdict"] == verdict) & ~twins & ~lost]
        if not rows.empty:
            names = listed(rows["b"], word="or" if verdict == "unclear" else "and")
            yield f"{phrase} {names} ({_figures(runs, rows, stated)})"
    if lost.any():
        yield f"is better than {listed(rivals['b'][lost])}, where every trial diverged"


def _figures(runs: Runs, rows: pd.DataFrame, stated: set[tuple[str, str]]) -> str:
    """`rows` share a verdict, and the nearest is first."""
    nearest, verdict = rows.iloc[0], rows["verdict"].iloc[0]
    if verdict == "equivalent":
        return f"within {format_gap(runs, runs.metric.margin)}"
    least, most = abs(nearest["diff"]), abs(rows["diff"].iloc[-1])
    low, high = sorted((runs.sign * nearest["low"], runs.sign * nearest["high"]))
    wide = len(rows) == 1 and (math.isnan(low) or too_wide(runs, low, high))
    if len(rows) == 1 and (nearest["b_at"], verdict) in stated:
        return f"the same gap, as its best is also {nearest['b_at']}"
    if format_gap(runs, least) != format_gap(runs, most):
        figures = f"by {format_gap(runs, least, unit=False)} to {format_gap(runs, most)}"
    elif len(rows) > 1 or wide or low == high:
        figures = f"by {format_gap(runs, least)}"
    else:
        figures = f"by {format_gap(runs, least)}, interval {format_gap(runs, low, unit=False)} to {format_gap(runs, high, unit=False)}"
    if verdict == "better":
        return f"{figures}, and surely by {format_gap(runs, low)}" if wide and low > 0 else figures
    return f"{f'ahead {figures}' if most else 'level so far'}; {_outlook(runs, rows, wide)}"


def _outlook(runs: Runs, rows: pd.DataFrame, wide: bool) -> str:
    """Why `rows` are unclear, or what would settle them."""
    needed, unit = rows["seeds_needed"].dropna(), "seeds" if runs.replicate == "seed" and not runs.sampled else "runs"
    if needed.empty and runs.few_rows and runs.validation_set:
        return f"on {runs.validation_set.n:,} {runs.validation_set.unit} that may be luck, whatever the seeds"
    if needed.empty and runs.folds:
        return "these rows are too few to tell, however they are split"
    if wide:
        return f"the {unit} are too few or too erratic to tell"
    if needed.empty:
        return f"more {unit} may not settle it"
    which = "it" if len(rows) == 1 else "them" if len(needed) == len(rows) else f"{len(needed)} of them"
    return f"about {needed.max()} {unit}{' of each' if unit == 'runs' else ''} may settle {which}"
