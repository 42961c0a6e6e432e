"""Findings on the scores beside the one that ranks: the Pareto front, and what `require` rules out."""

import math
from collections.abc import Iterator

import pandas as pd

from experiments.analysis.paper_analysis import PaperAnalysis
from experiments.analysis.runs import Runs
from experiments.core.formatting import counted, listed
from experiments.core.metric import Metric
from experiments.findings.finding import Finding, Priority
from experiments.findings.names import full_name, named, rows_text

MAX_NAMED = 3  # configurations of the front. Of a longer one, only each metric's best is named


def front_findings(runs: Runs, has_rows: bool = True) -> Iterator[Finding]:
    """The configurations that no other beats on every metric. `has_rows` is whether a ranking numbers them."""
    front = (
        sorted(runs.on_front.nonzero()[0].tolist(), key=lambda index: -runs.means[index]) if runs.other_metrics else []
    )
    if not front or len(runs.means) < 2:
        return
    metrics = [runs.metric, *runs.other_metrics]
    titles = listed([metric.title for metric in metrics], len(metrics))
    if len(front) == 1:
        text = f"There is no trade-off between {titles}: {full_name(runs, front[0])} has the best mean of each."
        yield Finding("Front", text, priority=Priority.NEXT)
        return
    whole = counted(len(runs.means), "finalist" if runs.finalists else "configuration")
    text = f"There is a trade-off between {titles}. Of {whole}, {len(front):,} are on the Pareto front."
    text += " Nothing else matches them on every score."
    compromises = rows_text(runs, front) if has_rows else "marked pareto in summary.csv"
    short = f"There is a trade-off between {titles}. The best compromises are {compromises}."
    if len(front) > MAX_NAMED:
        signed = [runs.means, *(metric.sign * runs.measured_means(metric.name) for metric in runs.other_metrics)]
        front = list(dict.fromkeys(max(front, key=means.__getitem__) for means in signed))
        text += " Here are the extremes."
    each = [f"{full_name(runs, index)} has {_scores_text(runs, index, metrics)}." for index in front]
    yield Finding("Front", " ".join([text, *each]), priority=Priority.NEXT, short=short)


def unmet_requirements(runs: Runs) -> Finding | None:
    """What takes the winner's place if no configuration meets `require`."""
    if not runs.shortfalls.all():
        return None
    nearest = min(runs.ranking, key=runs.shortfalls.__getitem__)
    scores = _scores_text(runs, nearest, _required(runs))
    noun = "finalist" if runs.finalists else "configuration"
    text = f"There is no winner, because no {noun} has {_bounds_text(runs)}."
    text += f" The nearest is {full_name(runs, nearest)}, with {scores}."
    return Finding("Result", f"{text} The ranking goes by {runs.metric.title} alone.")


def requirement_findings(runs: Runs, summary: pd.DataFrame) -> Iterator[Finding]:
    """How the winner meets `require`, and what that costs."""
    if not runs.requirements or runs.shortfalls.all():
        return
    winner, n_meeting = runs.ranking[0], int((runs.shortfalls == 0).sum())
    text = f"The winner must have {_bounds_text(runs)}, and it has {_scores_text(runs, winner, _required(runs))}."
    if len(summary) > 1:
        whole = counted(len(summary), "finalist" if runs.finalists else "configuration")
        text += f" Of {whole}, {n_meeting:,} {'meets' if n_meeting == 1 else 'meet'} that."
    caveats = []
    for one in runs.requirements:
        low, high = summary.iloc[0][[f"{one.score}_low", f"{one.score}_high"]]
        if low < one.low or high > one.high:
            caveats.append(f"The winner's interval for {one.score} crosses the limit, so it may not truly meet it.")
    unbound = runs.on_one_score().ranking[0]
    if runs.shortfalls[unbound]:
        scores = _scores_text(runs, unbound, [runs.metric, *_required(runs)])
        caveats.append(f"Without the requirement, {named(runs, [unbound])} would win, with {scores}.")
    short = " ".join([f"The winner meets the requirement of {_bounds_text(runs)}.", *caveats])
    yield Finding("Required", " ".join([text, *caveats]), priority=Priority.ANSWER, short=short)


def per_problem_findings(analysis: PaperAnalysis) -> Iterator[Finding]:
    """The same for a table of methods, problems or ablations, where no one configuration wins."""
    runs = analysis.runs
    if runs.requirements:
        n_missing = int((runs.shortfalls > 0).sum())
        text = f"The requirement is {_bounds_text(runs)}."
        text += f" Of {counted(len(runs.means), 'configuration')}, that rules out {n_missing:,}."
        if n_missing and not analysis.design.ablate:
            text += " They are chosen only where nothing meets it."
        yield Finding("Required", f"{text} See meets_require in summary.csv.", priority=Priority.NEXT)
    if runs.other_metrics and analysis.design.across:
        yield Finding("Front", "The column pareto of summary.csv marks each problem's own Pareto front.")
    else:
        yield from front_findings(runs, has_rows=False)


def _required(runs: Runs) -> list[Metric]:
    """The metric of each requirement."""
    by_name = {metric.name: metric for metric in (runs.metric, *runs.weighed_metrics)}
    return [by_name[requirement.score] for requirement in runs.requirements]


def _bounds_text(runs: Runs) -> str:
    parts = []
    for metric, (_, low, high) in zip(_required(runs), runs.requirements, strict=True):
        ends = [
            f"{word} {metric.format(end)}" for word, end in (("at least", low), ("at most", high)) if math.isfinite(end)
        ]
        parts.append(f"a mean {metric.title} of {' and '.join(ends)}")
    return listed(parts, len(parts))


def _scores_text(runs: Runs, index: int, metrics: list[Metric]) -> str:
    """One configuration's means, such as "acc 0.9 and ms 4"."""

    def mean(metric: Metric) -> float:
        return float((runs.sign * runs.means if metric == runs.metric else runs.measured_means(metric.name))[index])

    parts = [f"{metric.title} {metric.format(mean(metric))}" for metric in dict.fromkeys(metrics)]
    return listed(parts, len(parts))
