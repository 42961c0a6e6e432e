"""The verdicts of comparisons.csv as sentences: for each key, the winner's value against the others."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from experiments.analysis.comparisons import against_best, involving_winner, open_verdicts
from experiments.analysis.runs import Runs, names_of
from experiments.core.formatting import counted, listed
from experiments.findings.finding import Finding
from experiments.findings.gap_formatting import format_gap, too_wide
from experiments.findings.lost_trials import mean_text
from mlpcore.arrays import Array

PHRASES = {"better": "is better than", "equivalent": "is equivalent to", "unclear": "cannot be told from"}


def verdict_findings(
    runs: Runs, comparisons: pd.DataFrame, unfair: dict[str, str], method_stated: bool = False
) -> Iterator[Finding]:
    """A finding for each key, which compares its best value with its other values.

    Args:
        runs: what was compared.
        comparisons: the result of `compare`.
        unfair: the fault of each configuration whose training went wrong, by its name. See `Advisor.faults_of`.
        method_stated: whether an earlier finding has said how values are compared.
    """
    if comparisons["low"].isna().all():
        return
    binned = runs.in_ranges() if runs.sampled else runs
    compared_factors = set(comparisons["factor"])
    ran_once = {runs.names[index] for index in np.flatnonzero(runs.counts == 1)}
    same_tier = runs.matrix.tiers == runs.matrix.tiers[runs.ranking[0]]
    partly_filled_in = {runs.names[index] for index in np.flatnonzero(same_tier & (runs.n_diverged > 0))}
    # The method, each fault and each gap are stated only once.
    unstated_faults = dict(unfair)
    stated: set[tuple[str, str]] = set()  # (rival, verdict), for each gap to the winner that has been given
    without_effect = []
    for factor in binned.varied:
        if factor not in compared_factors:
            continue
        best = _best_value(runs, binned, factor)
        rivals = against_best(comparisons, factor, best)
        if factor in runs.sampled and (rivals["verdict"] == "unclear").all():
            without_effect.append(factor)
            continue
        clauses = list(_clauses(runs, rivals, stated))
        if not clauses:
            continue
        text = f"{factor}={best} {'; it '.join(clauses)}."
        if len(binned.varied) > 1 and not method_stated:
            method = "averaged over" if runs.sampled else "taken at its best setting of"
            allowed = " that meets require" if runs.requirements and not runs.shortfalls.all() else ""
            text += f" Each value is {method} the other keys{allowed}."
            method_stated = True
        beaten = rivals["b_at"][rivals["verdict"] == "better"]
        if faulty := [name for name in beaten if name in unstated_faults][:3]:
            faults = [f"{name} {unstated_faults.pop(name)}" for name in faulty]
            text += f" But {listed(faults)}: see below."
        if len(rivals) == 1:
            stated.add((rivals["b_at"].iloc[0], rivals["verdict"].iloc[0]))
        if filled_in := [name for name in rivals["b_at"] if name in partly_filled_in]:
            text += f" Diverged trials of {listed(filled_in, 3)} count at their filled-in score."
        if once := [name for name in beaten if name in ran_once]:
            text += f" {listed(once, 3)} {'ran' if runs.failed is None else 'finished'} only once."
        yield Finding("Verdict", text)
    if without_effect:
        names = listed(without_effect, len(without_effect), "or")
        yield Finding("Verdict", f"No range of {names} is clearly better than another.")


def race_findings(runs: Runs, comparisons: pd.DataFrame) -> Iterator[Finding]:
    """How many trials seeds=auto ran, and how many verdicts on the winner it left unclear."""
    own = involving_winner(runs, comparisons)
    if runs.raced and len(own):
        n_open = len(open_verdicts(runs, comparisons))
        n_tried = np.array([*runs.n_tried, *runs.all_failed.get("n_failed", ())], int)
        fewest, most = n_tried.min(), n_tried.max()
        each = f"{fewest} to {most}" if fewest < most else most
        text = f"seeds=auto ran {counted(n_tried.sum(), 'trial')}, {each} for each configuration."
        yield Finding("Seeds", f"{text} Verdicts on the winner: {len(own) - n_open:,} settled, {n_open:,} still open.")


def _best_value(runs: Runs, binned: Runs, factor: str) -> str:
    if runs.sampled:
        signed_scores = binned.sign * binned.table[binned.metric.name]
        return str(signed_scores.groupby(binned.table[factor], observed=True).mean().idxmax())
    return str(runs.configurations[factor][runs.ranking[0]])


def _clauses(runs: Runs, rivals: pd.DataFrame, stated: set[tuple[str, str]]) -> Iterator[str]:
    """A clause for each kind of verdict among `rivals`, such as "is better than tanh (by 2.0 points)"."""
    identical = demoted = np.zeros(len(rivals), bool)
    if not runs.sampled:
        index_of = {name: index for index, name in enumerate(runs.names)}
        indexes = rivals["b_at"].map(index_of).to_numpy(int)
        demoted = runs.matrix.tiers[indexes] > runs.matrix.tiers[runs.ranking[0]]
        identical = runs.matrix.are_identical(runs.ranking[:1], indexes) & ~demoted
    if identical.any():
        yield _same_scores(runs, rivals[identical], indexes[identical])
    for verdict, phrase in PHRASES.items():
        rows = rivals[(rivals["verdict"] == verdict) & ~identical & ~demoted]
        if not rows.empty:
            names = listed(rows["b"], word="or" if verdict == "unclear" else "and")
            yield f"{phrase} {names} ({_gap_text(runs, rows, stated)})"
    if demoted.any() and not runs.shortfalls[runs.ranking[0]]:
        misses = demoted & (runs.shortfalls[indexes] > 0) & ~runs.all_diverged[indexes]
        demoted = demoted & ~misses
        if misses.any():
            yield f"ranks above {listed(rivals['b'][misses])}, where no configuration meets require"
    if demoted.any():
        phrase = PHRASES["better"] if (rivals["verdict"][demoted] == "better").all() else "ranks above"
        all_diverged = runs.all_diverged[indexes[demoted]].all() and runs.failed is None
        fate = "every trial diverged" if all_diverged else "most trials gave no score"
        yield f"{phrase} {listed(rivals['b'][demoted])}, where {fate}"


def _same_scores(runs: Runs, rivals: pd.DataFrame, indexes: Array) -> str:
    """The clause on values whose best configurations, `indexes`, score just as the winner does.

    A key may be idle beside the winner's other settings and matter elsewhere, as momentum does for SGD but not Adam.
    """
    factor, winner, scores = rivals["factor"].iloc[0], runs.ranking[0], runs.outcomes
    levels = runs.configurations[factor].to_numpy()
    settings = names_of(runs.configurations[[other for other in runs.varied if other != factor]])
    own = {settings[index]: index for index in np.flatnonzero(levels == levels[winner]).tolist()}
    theirs = np.flatnonzero(np.isin(levels, levels[indexes])).tolist()
    pairs = [(own[settings[index]], index) for index in theirs if settings[index] in own]
    differing = [(a, b) for a, b in pairs if (np.abs(scores[a] - scores[b]) > 0).any()]
    all_scored = all((np.isnan(scores[a]) == np.isnan(scores[b])).all() for a, b in pairs)
    text = f"gives the very same scores as {listed(rivals['b'])} on every seed{'' if all_scored else ' they share'}"
    same_settings = all(settings[index] == settings[winner] for index in indexes)
    if same_settings and not differing:
        return text
    text += f" where {settings[winner]}" if same_settings else ", each at its best setting of the other keys"
    if not differing:
        return text
    a, b = max(differing, key=lambda pair: abs(runs.means[pair[0]] - runs.means[pair[1]]))
    means = f"{mean_text(runs, a)} against {mean_text(runs, b)} at {levels[b]}"
    return f"{text}, but not where {settings[a]} ({means})"


def _gap_text(runs: Runs, rows: pd.DataFrame, stated: set[tuple[str, str]]) -> str:
    """The size of the lead over the rivals in `rows`, which share one verdict and are sorted nearest first."""
    nearest, verdict = rows.iloc[0], rows["verdict"].iloc[0]
    if verdict == "equivalent":
        scope = ", each at its best" if len(runs.varied) > 1 and not runs.sampled else ""
        return f"within {format_gap(runs, runs.metric.margin)}{scope}"
    least, most = abs(nearest["diff"]), abs(rows["diff"].iloc[-1])
    low, high = sorted((runs.sign * nearest["low"], runs.sign * nearest["high"]))
    wide = len(rows) == 1 and (math.isnan(low) or too_wide(runs, low, high))
    if len(rows) == 1 and (nearest["b_at"], verdict) in stated:
        return f"the same gap, as its best is also {nearest['b_at']}"
    if format_gap(runs, least) != format_gap(runs, most):
        figures = f"by {format_gap(runs, least, unit=False)} to {format_gap(runs, most)}"
    elif len(rows) > 1 or wide or math.isclose(low, high):
        figures = f"by {format_gap(runs, least)}"
    else:
        interval = f"{format_gap(runs, low, unit=False)} to {format_gap(runs, high, unit=False)}"
        figures = f"by {format_gap(runs, least)}, interval {interval}"
    if verdict == "better":
        return f"{figures}, and surely by {format_gap(runs, low)}" if wide and low > 0 else figures
    lead = f"ahead {figures}" if most else "level so far"
    return f"{lead}; {_outlook(runs, rows, wide)}"


def _outlook(runs: Runs, rows: pd.DataFrame, wide: bool) -> str:
    """Say why the verdicts in `rows` are unclear, or how many seeds would settle them."""
    needed = rows["seeds_needed"].dropna()
    unit = "seeds" if runs.replicate == "seed" and not runs.sampled else "runs"
    if needed.empty and runs.few_rows and runs.validation_set:
        return f"on {runs.validation_set.n:,} {runs.validation_set.unit} that may be luck, whatever the seeds"
    if needed.empty and runs.folds:
        return "these rows are too few to tell, however they are split"
    if wide:
        return f"the {unit} are too few or too erratic to tell"
    if needed.empty:
        return f"more {unit} may not settle it"
    if len(rows) == 1:
        which = "it"
    elif len(needed) == len(rows):
        which = "them"
    else:
        which = f"{len(needed)} of them"
    of_each = " of each" if unit == "runs" else ""
    finishing = " that finish" if runs.n_failed.any() else ""  # the user may have run that many already
    return f"about {needed.max()} {unit}{of_each}{finishing} may settle {which}"
