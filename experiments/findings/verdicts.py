"""The winner and the verdicts, in sentences. They put the judge's decisions into words, and decide nothing."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from experiments.analysis.comparisons import against_best, of_winner
from experiments.analysis.runs import Runs
from experiments.findings.wording import Finding, counted, gap, listed, score, too_wide
from experiments.stats.multiple_comparisons import Judge
from mlpcore.arrays import Array

PHRASES = {"better": "is better than", "equivalent": "is equivalent to", "unclear": "cannot be told from"}


def winner(runs: Runs, summary: pd.DataFrame) -> Finding:
    """The first row of `summary`, and how it stands to the other starred ones."""
    first = summary.index[0]
    name, result = runs.names[first], _result(runs, summary.iloc[0])
    if len(summary) == 1:
        n = int(runs.counts[first])
        how = f", over {counted(n, 'run')}." if n > 1 else ". With one seed nothing can be concluded."
        return Finding("Result", f"{name if runs.factors else name.capitalize()} has {result}{how}")

    tied = [at for at in summary.index if math.isclose(runs.means[at], runs.means[first], rel_tol=1e-11)]
    tied = [at for at in tied if not runs.lost[at]]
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
    if runs.lost[summary.index[1]]:
        text += " Every other configuration diverged."
    elif ahead < runs.metric.margin:
        text += f" Its lead is real, but less than the margin of {gap(runs, runs.metric.margin)}."
    elif runs.finalists or runs.sampled:  # in a grid, a verdict gives this figure
        text += f" It is {gap(runs, ahead)} ahead of the next, {runs.names[summary.index[1]]}."
    return Finding("Winner", text)


def verdicts(runs: Runs, comparisons: pd.DataFrame, unfair: dict[str, str]) -> Iterator[Finding]:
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


def race(runs: Runs, comparisons: pd.DataFrame) -> Iterator[Finding]:
    """What seeds=auto spent, and what it left open."""
    own = of_winner(runs, comparisons)
    if runs.raced and len(own):
        n_open = int((own["verdict"] == "unclear").sum())
        fewest, most = runs.counts.min(), runs.counts.max()
        each = f"{fewest} to {most}" if fewest < most else most
        text = f"seeds=auto ran {counted(len(runs.table), 'trial')}, {each} for each configuration."
        yield Finding("Seeds", f"{text} Verdicts on the winner: {len(own) - n_open:,} settled, {n_open:,} still open.")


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
    elif low < high and score(runs, low) != score(runs, high):
        text += f" (95% interval {score(runs, low)} to {score(runs, high)})"
    return f"{text}, at {_scored(runs, best[f'{metric.name}_mean'], metric.title)}" if tested else text


def _scored(runs: Runs, value: float, title: str) -> str:
    return f"{score(runs, value)} {title}" if runs.metric.percent else f"{title} {score(runs, value)}"


def _rivals(runs: Runs, rivals: Array, n_leading: int) -> str:
    """What the winner is to the other configurations that could be the best."""
    judge, margin = Judge(runs), runs.metric.margin
    first = np.array(judge.winner)
    level = (judge.at_least(first, rivals) >= -margin) & (judge.at_least(rivals, first) >= -margin)
    clauses = []
    if level.any():
        names = listed((runs.names[at] for at in rivals[level]), 4)
        clauses.append(f"{'is' if n_leading == 1 else 'are'} within {gap(runs, margin)} of {names}")
    if not level.all():
        clauses.append(f"cannot be told from {listed((runs.names[at] for at in rivals[~level]), 4, 'or')}")
    return ", and ".join(clauses)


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
        twins, lost = runs.twins(runs.ranking[:1], theirs), runs.lost[theirs]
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
        return f"within {gap(runs, runs.metric.margin)}"
    least, most = abs(nearest["diff"]), abs(rows["diff"].iloc[-1])
    low, high = sorted((runs.sign * nearest["low"], runs.sign * nearest["high"]))
    wide = len(rows) == 1 and (math.isnan(low) or too_wide(runs, low, high))
    if len(rows) == 1 and (nearest["b_at"], verdict) in stated:
        return f"the same gap, as its best is also {nearest['b_at']}"
    if gap(runs, least) != gap(runs, most):
        figures = f"by {gap(runs, least, unit=False)} to {gap(runs, most)}"
    elif len(rows) > 1 or wide or low == high:
        figures = f"by {gap(runs, least)}"
    else:
        figures = f"by {gap(runs, least)}, interval {gap(runs, low, unit=False)} to {gap(runs, high, unit=False)}"
    if verdict == "better":
        return f"{figures}, and surely by {gap(runs, low)}" if wide and low > 0 else figures
    return f"{f'ahead {figures}' if most else 'level so far'}; {_outlook(runs, rows, wide)}"


def _outlook(runs: Runs, rows: pd.DataFrame, wide: bool) -> str:
    """Why `rows` are unclear, or what would settle them."""
    needed, unit = rows["seeds_needed"].dropna(), "seeds" if runs.replicate == "seed" and not runs.sampled else "runs"
    if needed.empty and runs.few_rows and runs.rows:
        return f"on {runs.rows.n:,} {runs.rows.unit} that may be luck, whatever the seeds"
    if needed.empty and runs.folds:
        return "these rows are too few to tell, however they are split"
    if wide:
        return f"the {unit} are too few or too erratic to tell"
    if needed.empty:
        return f"more {unit} may not settle it"
    which = "it" if len(rows) == 1 else "them" if len(needed) == len(rows) else f"{len(needed)} of them"
    return f"about {needed.max()} {unit}{' of each' if unit == 'runs' else ''} may settle {which}"
