"""The findings on the one setting that does best over all problems."""

from collections.abc import Iterator

import pandas as pd

from experiments.analysis.shared_setting import SharedSetting
from experiments.core.formatting import counted, listed
from experiments.findings.finding import Finding, Priority
from experiments.findings.intervals import gap_text
from experiments.findings.paper_phrases import best_label, verdict_sentences

MAX_LOSSES = 4  # problems whose loss is put into words


def shared_setting_findings(shared: SharedSetting) -> Iterator[Finding]:
    """The best setting, and what it loses on each problem."""
    runs, n = shared.runs, len(shared.settings)
    if not shared.tuned_keys:
        yield Finding("Result", f"One configuration ran on {counted(n, 'problem')}, so there is nothing to choose.")
    elif not shared.pooled:
        yield Finding("Result", "No configuration has a score on every problem, so none is the best over all of them.")
    else:
        these = f"these {n:,} problems" if n > 1 else "this one problem"
        text = f"{best_label(shared.comparisons)} over {these}: {shared.best}."
        yield Finding("Winner", " ".join([text, *verdict_sentences(shared.comparisons)]))
        yield Finding("Each problem", " ".join(_losses(shared)), priority=Priority.CONTEXT)
        left_out = len(set().union(*shared.settings.values())) - len(shared.pooled.names)
        if left_out and not runs.finalists:
            text = f"{counted(left_out, 'configuration')} had no score on some problem, and so could not win."
            yield Finding("Warning", text)
    tried = pd.concat([runs.configurations, runs.all_failed[runs.factors]])[shared.design.across].unique()
    if lost := [name for name in tried if name not in shared.settings]:
        yield Finding("Warning", f"No trial gave a score on {listed(lost)}, so the comparison leaves it out.")


def _losses(shared: SharedSetting) -> Iterator[str]:
    losses = shared.losses
    if len(same := losses["problem"][losses["own"] == shared.best]):
        yield f"The winner is also the best on {listed(same)}."
    clear = losses[losses["verdict"] == "better"]
    for _, row in clear.head(MAX_LOSSES).iterrows():
        problem = shared.by_name[row["problem"]]
        gap = gap_text(problem.tested({0: ""}), row["loss"], row["loss_low"], row["loss_high"])
        yield f"On {problem.name}, {row['own']} beats the winner by {gap}."
    if len(clear) > MAX_LOSSES:
        yield f"The winner also loses on {listed(clear['problem'][MAX_LOSSES:])}."
    if len(rest := losses["problem"][losses["verdict"].notna() & (losses["verdict"] != "better")]):
        yield f"On {listed(rest)} no other configuration is clearly better in {shared.reported.title}."
