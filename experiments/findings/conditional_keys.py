"""Verdicts and importance in sentences, with each key judged only on the runs to which it applies."""

from collections.abc import Iterator
from dataclasses import replace

from experiments.analysis.conditional_factors import RunSubset
from experiments.analysis.key_effects import total_shares
from experiments.core.formatting import listed
from experiments.findings.finding import Finding
from experiments.findings.importance import share_text, what_mattered, why_no_shares
from experiments.findings.verdicts import verdict_findings

NOTABLE_SHARE = 0.05


def subset_verdicts(subset: RunSubset, unfair: dict[str, str]) -> Iterator[Finding]:
    """The verdicts on a subset's own factors. `unfair` is as for `verdict_findings`."""
    for finding in verdict_findings(subset.compared, subset.comparisons, unfair):
        yield replace(finding, text=f"Where {subset.scope}, {finding.text}") if subset.scope else finding


def importance_findings(subsets: list[RunSubset]) -> Iterator[Finding]:
    """What mattered among the keys that always apply, and then the share of each other key where it does."""
    overall, *conditional = subsets
    for finding in what_mattered(overall.runs.on_one_score(), overall.importance, overall.nested):
        if finding.topic == "What mattered" and overall.nested:
            sentences = [finding.text, *map(_own_shares, conditional)]
            finding = replace(finding, text=" ".join(filter(None, sentences)))
        yield finding


def _own_shares(subset: RunSubset) -> str:
    runs, importance = subset.runs.on_one_score(), subset.importance
    if len(runs.table) < 3:
        return ""
    shares = importance.shares.set_index("term")["share"]
    credited = [] if why_no_shares(runs, importance) else [key for key in subset.own if key in importance.credited]
    clauses = []
    for key in credited:
        clauses.append(f"{key} explains {share_text(shares[key])} of the variance")
        if (total := total_shares(runs, importance)[key]) >= 2 * shares[key] + NOTABLE_SHARE:
            clauses[-1] += f" alone, and {share_text(total)} together with other keys"
    if idle := [key for key in subset.own if key not in credited]:
        clauses.append(f"{listed(idle)} {'has' if len(idle) == 1 else 'have'} no clear effect")
    return " ".join(f"Where {subset.scope}, {clause}." for clause in clauses)
