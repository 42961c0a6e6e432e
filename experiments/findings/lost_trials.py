"""Sentences on the trials that gave no score, because they crashed or diverged."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs
from experiments.core.formatting import counted
from experiments.core.space import INACTIVE
from experiments.findings.finding import Finding
from experiments.findings.names import few_listed, full_name, full_names, named, shortened, value_names

MAX_KINDS = 4  # of error, that are described
MAX_WHERE_WORDS = 23  # in the list of configurations that lost trials
MAX_ERROR_WORDS = 20  # of an error that the short answer quotes


def lost_trial_findings(trials: pd.DataFrame, runs: Runs, across: str | None = None) -> Iterator[Finding]:
    """What crashed, what diverged, and what that did to the ranking.

    `trials` are those of the whole sweep, and `across` is the factor whose values are problems, if there is one.
    """
    failed, diverged = (trials["status"] == status for status in ("failed", "diverged"))
    if failed.any():
        count = f"{failed.sum():,} of {counted(len(trials), 'trial')} crashed"
        errors = trials["evidence"][failed].astype(str)
        text = f"{count}.{_where(trials, failed, runs)} {_error_sentences(errors)} The same command retries them."
        commonest = shortened(errors.mode().iloc[0].removesuffix("."), MAX_ERROR_WORDS)
        label = "The error" if errors.nunique() == 1 else "One error"
        yield Finding("Failed", text, short=f"{count}{_in_common(trials, failed, runs)}. {label} was {commonest}.")
    if diverged.any():
        count = f"{diverged.sum():,} of {counted(len(trials), 'trial')} diverged"
        rule = (
            ""
            if runs.all_diverged.all()
            else f" In a mean, each counts as {_stand_in(trials[diverged], runs, across)}."
        )
        short = f"{count}{_in_common(trials, diverged, runs)}.{rule}"
        yield Finding("Diverged", f"{count}.{rule}{_where(trials, diverged, runs)}", short=short)
    yield from demoted(runs)


def errors_text(errors: Iterable[str]) -> str:
    """Count errors by their kind, the commonest first, and quote one of each kind. A sole error is only quoted.

    Example:
        >>> errors_text(["KeyError: 'a'", "OSError: full", "KeyError: 'b'"])
        "2 with KeyError, such as KeyError: 'a'; 1 with OSError: full."
    """
    return f"{'; '.join(_error_kinds(errors))}."


def _error_sentences(errors: pd.Series) -> str:
    kinds = _error_kinds(errors)
    if errors.nunique() == 1:
        return f"The error was {kinds[0]}."
    return " ".join(f"{kind.replace(' with ', ' failed with ', 1)}." for kind in kinds)


def _error_kinds(errors: Iterable[str]) -> list[str]:
    by_kind: dict[str, list[str]] = {}
    for error in map(str, errors):
        by_kind.setdefault(error.partition(": ")[0], []).append(error)
    if len(distinct := {error for own in by_kind.values() for error in own}) == 1:
        return [distinct.pop().removesuffix(".")]
    kinds = sorted(by_kind.items(), key=lambda item: -len(item[1]))
    parts = []
    for kind, own in kinds[:MAX_KINDS]:
        varying = f"{kind}, such as " if len(set(own)) > 1 else ""
        parts.append(f"{len(own):,} with {varying}{own[0].removesuffix('.')}")
    if n_other := sum(len(own) for _, own in kinds[MAX_KINDS:]):
        parts.append(f"{n_other:,} with other errors")
    return parts


def losses_text(runs: Runs, index: int) -> str:
    """What one configuration lost, such as "2 diverged and 1 crashed". Empty if every trial gave a score."""
    counts = {"diverged": runs.n_diverged[index], "crashed": runs.n_failed[index]}
    return " and ".join(f"{n:,} {word}" for word, n in counts.items() if n)


def losses_sentence(runs: Runs, index: int, name: str = "") -> str:
    """The caveat that goes with the mean of a configuration that lost trials. `name` stands in for its full name."""
    effects = {"includes the diverged runs": runs.n_diverged[index], "leaves out the crashes": runs.n_failed[index]}
    effect = " and ".join(words for words, n in effects.items() if n)
    return f"{_losses_of(runs, index, name or full_name(runs, index))} Its mean {effect}."


def mean_text(runs: Runs, index: int) -> str:
    """A configuration's mean, marked if it is not wholly measured."""
    mean = runs.metric.format(runs.sign * runs.means[index])
    if not runs.n_diverged[index]:
        return mean
    return f"{mean} ({'all' if runs.all_diverged[index] else 'some'} diverged)"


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
        text = f"{_losses_of(runs, index, named(runs, [index]))} That ranks it below the winner."
        score = runs.metric.format(measured[index])
        yield Finding("Warning", f"{text} Its other trials average {score}, so it may be worth fixing.")


def _losses_of(runs: Runs, index: int, name: str) -> str:
    return f"Of the {runs.n_tried[index]:,} trials of {name}, {losses_text(runs, index)}."


def _in_common(trials: pd.DataFrame, lost: pd.Series, runs: Runs) -> str:
    """The value that best marks out the `lost` trials, as the end of a sentence. Empty if none does.

    If most trials with that value were not lost, it gives all the values that the lost ones share.
    """
    candidates = []  # each is the share of a value's trials that were lost, then of the lost trials that had it
    for factor in runs.factors:
        values = trials[factor].astype(str)
        value = values[lost].mode().iloc[0]
        has_it = values == value
        if has_it[lost].mean() > max(0.5, has_it.mean()) and lost[has_it].mean() >= 2 * lost[~has_it].mean():
            candidates.append((lost[has_it].mean(), has_it[lost].mean(), value_names(runs, factor, [value])[0]))
    if not candidates:
        return ""
    share_lost, share, name = max(candidates)
    if share == 1 and share_lost <= 0.5:
        shared = [factor for factor in runs.factors if trials[factor][lost].nunique() == 1]
        values = trials[shared][lost].iloc[0].astype(str)
        name = " ".join(value_names(runs, key, [value])[0] for key, value in values.items() if value != INACTIVE)
    return f", {'' if lost.sum() == 1 else 'all ' if share == 1 else 'most '}with {name}"


def _where(trials: pd.DataFrame, lost: pd.Series, runs: Runs) -> str:
    """A sentence on the configurations of the `lost` trials, after a space. Those that lost most come first."""
    if not runs.factors:
        return ""
    names = np.array(full_names(runs, trials[runs.factors]))
    n_tried, n_lost = Counter(names), Counter(names[lost.to_numpy()])
    ordered = sorted(n_lost, key=lambda name: -n_lost[name] / n_tried[name])
    each = (f"{name} ({n_lost[name]:,} of {n_tried[name]:,})" for name in ordered)
    return f" That affects {few_listed(each, words=MAX_WHERE_WORDS)}."


def _stand_in(diverged: pd.DataFrame, runs: Runs, across: str | None) -> str:
    metric = runs.metric
    if metric.percent and (metric.diverged is not None or "chance" in diverged):
        rule = "the score of guessing"
    elif metric.diverged is not None or "chance" in diverged:
        rule = "the score of guessing or of the worst trial, whichever is worse"
    else:
        rule = "the worst score in the sweep"
    if across:
        return f"{rule.removesuffix(' in the sweep')} on its problem"
    value, *others = set(map(metric.format, diverged[metric.name]))
    return rule if others else f"{value}, {rule}"
