"""The findings on methods: which is best on these problems, and whether that holds for problems like them."""

import math
from collections.abc import Iterator

import pandas as pd

from experiments.analysis.comparisons import against_best
from experiments.analysis.methods import Methods
from experiments.analysis.problems import LABEL
from experiments.core.formatting import counted, listed
from experiments.findings.finding import Finding, Priority
from experiments.findings.intervals import gap_text
from experiments.findings.lost_trials import losses_sentence
from experiments.findings.names import few_listed
from experiments.findings.paper_phrases import best_label, score_text, verdict_sentences
from experiments.stats.t_intervals import ALPHA

MAX_NAMED = 6


def method_findings(methods: Methods) -> Iterator[Finding]:
    """The verdicts, and then warnings of what may make them unfair."""
    if methods.pooled:
        yield from _over_problems(methods)
    elif not methods.design.across:
        yield _on_one_problem(methods)
    else:
        yield Finding("Result", "No problem has a score for every method, so the methods cannot be ranked overall.")
    if methods.pooled and len(methods.methods) > 1 and methods.cells["runs"].max() > 1:
        yield _on_each_problem(methods)
    yield from _warnings(methods)


def _on_one_problem(methods: Methods) -> Finding:
    runs, key = methods.tested[""], str(methods.design.compare)
    best = runs.configurations[LABEL][runs.ranking[0]]
    score = score_text(runs.metric, methods.cells.set_index("method").loc[best])
    rivals = against_best(methods.comparisons, key, best)
    gaps = [gap_text(runs, row["diff"], row["low"], row["high"], runs.sign) for _, row in rivals.head(1).iterrows()]
    sentences = [f"{best_label(rivals)}: {key}={best}, with {score}.", *verdict_sentences(rivals)]
    if gaps:
        sentences.append(f"The gap to {rivals['b'].iloc[0]} is {gaps[0]}.")
    return Finding("Methods", " ".join(sentences), priority=Priority.ANSWER)


def _over_problems(methods: Methods) -> Iterator[Finding]:
    assert methods.pooled
    best, rivals = methods.aggregates.iloc[methods.pooled.ranking[0]], methods.against_best
    n = len(methods.complete)
    these = f"these {n:,} problems" if n > 1 else "this one problem"
    interval = f" (95% interval {best['low']:.2f} to {best['high']:.2f})" if best["low"] < best["high"] else ""
    text = (
        f"{best_label(rivals)} on {these}: {methods.design.compare}={best['method']}, with a mean normalised score of "
    )
    text += f"{best['mean']:.2f}{interval}{', where 0 is the best' if methods.reported.minimize else ''}."
    yield Finding("Methods", " ".join([text, *verdict_sentences(rivals)]), priority=Priority.ANSWER)
    if rivals.empty:
        return
    shown = rivals.head(MAX_NAMED - 1).to_dict("records")
    chances = few_listed((f"{row['b']} {row['improvement']:.0%} of the time" for row in shown), words=16)
    text = f"On the same problem, a run of {best['method']} beats {chances}."
    ranks = methods.aggregates.set_index("method")["mean_rank"].sort_values(kind="stable")
    text += f" The mean ranks are {listed((f'{method} {rank:.2f}' for method, rank in ranks.items()), MAX_NAMED)}."
    yield Finding("Ranks", text)
    yield Finding("Other problems", _on_other_problems(methods, best["method"], rivals), priority=Priority.CONTEXT)


def _on_other_problems(methods: Methods, best: str, rivals: pd.DataFrame) -> str:
    assert methods.pooled
    n = len(methods.complete)
    fewest = math.floor(math.log2(2 * methods.pooled.n_pairs / ALPHA)) + 1  # even if one method wins on all of them
    if n < fewest:
        return f"This ranking may not hold on other problems. A general claim needs at least {fewest} problems."
    verdicts = rivals.assign(verdict=rivals["wilcoxon_verdict"], low=0.0)
    sentences = verdict_sentences(verdicts, [f"(ahead on {wins} of {n})" for wins in rivals["problems_ahead"]])
    return " ".join([f"Here is how {best} is likely to do on other problems like these.", *sentences])


def _on_each_problem(methods: Methods) -> Finding:
    wins: dict[str, list[str]] = {}
    undecided: list[str] = []
    for name, cells in methods.cells.groupby("problem", sort=False, observed=True):
        unbeaten = cells["method"][cells["could_be_best"]].tolist()
        if name in methods.complete:
            (wins.setdefault(unbeaten[0], []) if len(unbeaten) == 1 else undecided).append(name)
    ordered = sorted(wins, key=lambda method: -len(wins[method]))
    sentences = [f"{method} beats every other method on {listed(wins[method])}." for method in ordered[:MAX_NAMED]]
    if undecided:
        sentences.append(f"No method is clearly the best on {listed(undecided, word='or')}.")
    return Finding("Each problem", " ".join(sentences))


def _warnings(methods: Methods) -> Iterator[Finding]:
    runs, design = methods.runs, methods.design
    tried = pd.concat([runs.configurations, runs.all_failed[runs.factors]]).astype(str)
    if absent := [name for name in tried[design.compare].unique() if name not in methods.methods]:
        yield Finding("Warning", f"There is no score for {listed(absent)}, so the comparison leaves it out.")
    if design.across and (gaps := [name for name in tried[design.across].unique() if name not in methods.complete]):
        yield Finding("Warning", f"The overall scores leave out {listed(gaps)}, where some method has no score.")
    caveats = [
        losses_sentence(methods.by_name[name].runs, index)
        for name, chosen in methods.chosen.items()
        for index in chosen.values()
        if methods.by_name[name].runs.n_lost[index]
    ]
    if caveats:
        more = f" {counted(len(caveats) - 1, 'other tuned method')} lost trials too." if caveats[1:] else ""
        yield Finding("Warning", caveats[0] + more)
    n_settings = tried.groupby([key for key in (design.across, design.compare) if key], observed=True).size()
    if n_settings.max() > 1 and methods.reported.name == runs.metric.name:
        text = f"These scores are optimistic, because each method was also tuned on {runs.metric.title}."
        yield Finding("Warning", f"{text} To report a held-out score, name it with test_metric.")
    if n_settings.max() > 2 * n_settings.min() and not runs.finalists:
        text = (
            f"The methods were not tuned equally: each had {n_settings.min()} to {n_settings.max():,} configurations."
        )
        yield Finding("Warning", text)
