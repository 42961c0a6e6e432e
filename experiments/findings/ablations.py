"""The findings on an ablation: the baseline's score, and which changes hurt or help."""

from collections.abc import Iterator

import pandas as pd

from experiments.analysis.ablations import BASELINE, Ablations
from experiments.analysis.problems import Problem
from experiments.core.formatting import configuration_name, listed
from experiments.core.space import INACTIVE
from experiments.findings.finding import Finding, Priority
from experiments.findings.gap_formatting import format_gap
from experiments.findings.intervals import gap_text
from experiments.findings.names import few_listed, shortened
from experiments.findings.paper_phrases import on_problem, score_text

MAX_NAMED = 6  # changes in one finding
# For each verdict, its topic and the words that introduce its changes.
HEADINGS = {
    "better": ("Helps", "Clearly better than the baseline"),
    "worse": ("Hurts", "Clearly worse than the baseline"),
    "equivalent": ("No effect", "Equivalent to the baseline"),
    "unclear": ("Unclear", "Not clearly different from the baseline"),
}


def ablation_findings(ablations: Ablations) -> Iterator[Finding]:
    """A finding on the baseline, and one for each kind of verdict."""
    baseline = ablations.baseline
    text = f"The baseline is {shortened(configuration_name(baseline[baseline != INACTIVE].to_dict()), 20)}."
    effects = ablations.effects
    if missing := [problem.name for problem in ablations.problems if not ablations.has_baseline(problem)]:
        where = f" on {listed(missing)}" if ablations.design.across else ""
        text += f" None of its trials gave a score{where}, so no effect can be measured{where and ' there'}."
    elif not ablations.design.across:
        text += f" It has {score_text(ablations.reported, effects.iloc[0])}."
    yield Finding("Baseline", text, priority=Priority.ANSWER)
    changed = effects[effects["change"] != BASELINE]
    for verdict, (topic, heading) in HEADINGS.items():
        rows = changed[changed["verdict"] == verdict].sort_values("effect", key=abs, ascending=False)
        if len(rows):
            short = f"{heading}: {few_listed(_changes(ablations, rows), words=14)}."
            text = _by_problem(rows, verdict) if ablations.design.across else _with_sizes(ablations.problems[0], rows)
            yield Finding(topic, text, priority=Priority.ANSWER, short=short)
    for name, rows in changed[changed["runs"] == 0].groupby("problem", sort=False, observed=True):
        yield Finding("Warning", on_problem(name, f"There is no score for {listed(rows['change'])}."))


def _changes(ablations: Ablations, rows: pd.DataFrame) -> list[str]:
    """The name of each change, with the problems on which it has this verdict."""
    if not ablations.design.across:
        return list(rows["change"])
    everywhere = len(ablations.problems)
    return [
        f"{change} on {'every problem' if len(names) == everywhere else listed(names, 2)}"
        for change, names in rows.groupby("change", sort=False, observed=True)["problem"]
    ]


def _with_sizes(problem: Problem, rows: pd.DataFrame) -> str:
    """Sentences on changes that share one verdict, and are sorted largest first."""
    runs, verdict = problem.tested({0: ""}), rows["verdict"].iloc[0]
    if verdict == "equivalent":
        verb = "stays" if len(rows) == 1 else "each stay"
        return f"{few_listed(rows['change'])} {verb} within {format_gap(runs, runs.metric.margin)} of the baseline."
    sentences = []
    for _, row in rows.head(MAX_NAMED).iterrows():
        gap = gap_text(runs, row["effect"], row["effect_low"], row["effect_high"], -1 if row["effect"] < 0 else 1)
        if row["n_diverged"] == row["runs"]:
            sentences.append(f"With {row['change']} every trial diverged.")
        elif verdict == "unclear":
            side = "behind" if runs.sign * row["effect"] < 0 else "ahead of"
            sentences.append(f"{row['change']} is {side} the baseline by {gap}, which could be chance.")
        else:
            sentences.append(f"{row['change']} is {verdict} than the baseline by {gap}.")
    if len(rows) > MAX_NAMED:
        sentences.append(f"The same goes for {listed(rows['change'][MAX_NAMED:])}.")
    return " ".join(sentences)


def _by_problem(rows: pd.DataFrame, verdict: str) -> str:
    phrase = {"equivalent": "equivalent to", "unclear": "not clearly different from"}.get(verdict, f"{verdict} than")
    changes = list(rows.groupby("change", sort=False, observed=True)["problem"])
    text = " ".join(f"{change} is {phrase} the baseline on {listed(names)}." for change, names in changes[:MAX_NAMED])
    return text + (" ablations.csv has more." if changes[MAX_NAMED:] else "")
