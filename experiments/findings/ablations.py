"""The findings on an ablation: the baseline's score, and which changes hurt or help."""

from collections.abc import Iterator

import pandas as pd

from experiments.analysis.ablations import BASELINE, Ablations
from experiments.analysis.problems import Problem
from experiments.core.formatting import configuration_name, listed
from experiments.core.space import INACTIVE
from experiments.findings.finding import Finding
from experiments.findings.gap_formatting import format_gap
from experiments.findings.paper_phrases import gap_text, on_problem, score_text

MAX_NAMED = 6  # changes in one finding
TOPICS = {"worse": "Hurts", "better": "Helps", "equivalent": "No effect", "unclear": "Unclear"}


def ablation_findings(ablations: Ablations) -> Iterator[Finding]:
    """A finding on the baseline, and one for each kind of verdict."""
    baseline = ablations.baseline
    text = f"The baseline is {configuration_name(baseline[baseline != INACTIVE].to_dict())}."
    effects = ablations.effects
    if missing := [problem.name for problem in ablations.problems if not ablations.has_baseline(problem)]:
        where = f" on {listed(missing)}" if ablations.design.across else ""
        text += f" None of its trials gave a score{where}, so no effect can be measured{where and ' there'}."
    elif not ablations.design.across:
        text += f" It has {score_text(ablations.reported, effects.iloc[0])}."
    yield Finding("Baseline", text)
    changed = effects[effects["change"] != BASELINE]
    for verdict, topic in TOPICS.items():
        rows = changed[changed["verdict"] == verdict]
        if len(rows) and ablations.design.across:
            yield Finding(topic, _by_problem(rows, verdict))
        elif len(rows):
            yield Finding(topic, _with_sizes(ablations.problems[0], rows, verdict))
    for name, rows in changed[changed["runs"] == 0].groupby("problem", sort=False, observed=True):
        yield Finding("Warning", on_problem(name, f"There is no score for {listed(rows['change'])}."))


def _with_sizes(problem: Problem, rows: pd.DataFrame, verdict: str) -> str:
    runs = problem.tested({0: ""})
    if verdict == "equivalent":
        verb = "stays" if len(rows) == 1 else "each stay"
        return (
            f"{listed(rows['change'], MAX_NAMED)} {verb} within {format_gap(runs, runs.metric.margin)} of the baseline."
        )
    ordered = rows.sort_values("effect", key=abs, ascending=False)
    sentences = []
    for _, row in ordered.head(MAX_NAMED).iterrows():
        gap = gap_text(runs, row["effect"], row["effect_low"], row["effect_high"], -1 if row["effect"] < 0 else 1)
        if row["n_diverged"] == row["runs"]:
            sentences.append(f"With {row['change']} every trial diverged.")
        elif verdict == "unclear":
            side = "behind" if runs.sign * row["effect"] < 0 else "ahead"
            sentences.append(f"{row['change']} cannot be told from the baseline ({side} by {gap}).")
        else:
            sentences.append(f"{row['change']} is {verdict} than the baseline (by {gap}).")
    if len(rows) > MAX_NAMED:
        sentences.append(f"The same goes for {listed(ordered['change'][MAX_NAMED:])}.")
    return " ".join(sentences)


def _by_problem(rows: pd.DataFrame, verdict: str) -> str:
    phrase = {"equivalent": "is equivalent to", "unclear": "cannot be told from"}.get(verdict, f"is {verdict} than")
    changes = list(rows.groupby("change", sort=False, observed=True)["problem"])
    text = " ".join(f"{change} {phrase} the baseline on {listed(names)}." for change, names in changes[:MAX_NAMED])
    return text + (" ablations.csv has more." if changes[MAX_NAMED:] else "")
