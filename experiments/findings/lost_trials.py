"""Sentences on the trials that gave no score, because they crashed or diverged."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs, names_of
from experiments.core.formatting import counted, listed
from experiments.findings.finding import Finding

MAX_KINDS = 4  # of error, that are described
MAX_NAMED = 6  # configurations in one sentence


def lost_trial_findings(trials: pd.DataFrame, runs: Runs, across: str | None = None) -> Iterator[Finding]:
    """What crashed, what diverged, and what that did to the ranking.

    `trials` are those of the whole sweep, and `across` is the factor whose values are problems, if there is one.
    """
    failed, diverged = (trials["status"] == status for status in ("failed", "diverged"))
    if failed.any():
        text = f"{counted(failed.sum(), 'trial')} crashed and could not be counted{_where(trials, failed, runs)}."
        causes = f"What went wrong: {errors_text(trials['evidence'][failed])}"
        yield Finding("Failed", f"{text} {causes} The same command tries them again.")
    if diverged.any():
        text = f"{counted(diverged.sum(), 'trial')} diverged and gave no score{_where(trials, diverged, runs)}."
        if not runs.all_diverged.all():
            stand_in = _stand_in(trials[diverged], runs, across)
            text += f" In means, gaps and plots, a diverged trial is filled in as {stand_in}."
        yield Finding("Diverged", text)
    yield from demoted(runs)


def errors_text(errors: Iterable[str]) -> str:
    """Count errors by their kind, the commonest first, and quote one of each kind. A sole error is only quoted.

    Example:
        >>> errors_text(["KeyError: 'a'", "OSError: full", "KeyError: 'b'"])
        "2 with KeyError, such as KeyError: 'a'; 1 with OSError: full."
    """
    by_kind: dict[str, list[str]] = {}
    for error in map(str, errors):
        by_kind.setdefault(error.partition(": ")[0], []).append(error)
    if len(distinct := {error for own in by_kind.values() for error in own}) == 1:
        return f"{distinct.pop().removesuffix('.')}."
    kinds = sorted(by_kind.items(), key=lambda item: -len(item[1]))
    parts = []
    for kind, own in kinds[:MAX_KINDS]:
        varying = f"{kind}, such as " if len(set(own)) > 1 else ""
        parts.append(f"{len(own):,} with {varying}{own[0].removesuffix('.')}")
    if n_other := sum(len(own) for _, own in kinds[MAX_KINDS:]):
        parts.append(f"{n_other:,} with other errors")
    return f"{'; '.join(parts)}."


def losses_text(runs: Runs, index: int) -> str:
    """What one configuration lost, such as "2 diverged and 1 crashed". Empty if every trial gave a score."""
    counts = {"diverged": runs.n_diverged[index], "crashed": runs.n_failed[index]}
    return " and ".join(f"{n:,} {word}" for word, n in counts.items() if n)


def losses_sentence(runs: Runs, index: int) -> str:
    """The caveat that goes with the mean of a configuration that lost trials."""
    effects = {"is partly filled in": runs.n_diverged[index], "leaves out what crashed": runs.n_failed[index]}
    effect = " and ".join(words for words, n in effects.items() if n)
    return f"{_trials_of(runs, index)}, {losses_text(runs, index)}, so its mean {effect}."


def mean_text(runs: Runs, index: int) -> str:
    """A configuration's mean, marked if it is not wholly measured."""
    mean = runs.metric.format(runs.sign * runs.means[index])
    if not runs.n_diverged[index]:
        return mean
    return f"a filled-in {mean}" if runs.all_diverged[index] else f"a partly filled-in {mean}"


def demoted(runs: Runs) -> Iterator[Finding]:
    """Name the best configuration that outscores the winner, but ranks lower for losing most of its trials."""
    winner = runs.ranking[0]
    measured = pd.Series(runs.values[~runs.diverged]).groupby(runs.ids[~runs.diverged], observed=True).mean()
    is_demoted = (runs.matrix.tiers > runs.matrix.tiers[winner]) & (
        (runs.shortfalls > 0) == (runs.shortfalls[winner] > 0)
    )
    behind = runs.sign * measured[is_demoted[measured.index]]
    if len(behind) and behind.max() > runs.means[winner]:
        index = int(behind.idxmax())
        text = f"{_trials_of(runs, index)}, {losses_text(runs, index)}, so it ranks below the winner."
        score = runs.metric.format(measured[index])
        yield Finding("Warning", f"{text} Where it gave a score it averages {score}, so it may be worth repairing.")


def _trials_of(runs: Runs, index: int) -> str:
    return f"Of the {runs.n_tried[index]:,} trials of {runs.names[index]}"


def _where(trials: pd.DataFrame, lost: pd.Series, runs: Runs) -> str:
    """The configurations of the `lost` trials, with a leading colon. Those that lost the largest share come first."""
    if not runs.factors:
        return f", out of {len(trials):,}"
    names = np.array(names_of(trials[runs.factors]))
    n_tried, n_lost = Counter(names), Counter(names[lost.to_numpy()])
    ordered = sorted(n_lost, key=lambda name: -n_lost[name] / n_tried[name])
    return f": {listed((f'{name} ({n_lost[name]:,} of {n_tried[name]:,})' for name in ordered), MAX_NAMED)}"


def _stand_in(diverged: pd.DataFrame, runs: Runs, across: str | None) -> str:
    metric = runs.metric
    if metric.percent and (metric.diverged is not None or "chance" in diverged):
        rule = "the score of guessing"
    elif metric.diverged is not None or "chance" in diverged:
        rule = "the worse of guessing and the worst trial"
    else:
        rule = "the worst score that was measured"
    if across:
        return f"{rule} on its problem"
    value, *others = set(map(metric.format, diverged[metric.name]))
    return rule if others else f"{value}, {rule}"
