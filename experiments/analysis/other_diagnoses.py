"""What ailed the trials that do not share their configuration's diagnosis."""

from collections import Counter, defaultdict

from experiments.analysis.runs import Runs


def other_diagnoses(runs: Runs, diagnoses: dict[int, tuple[str, int]]) -> dict[int, str]:
    """For each configuration, a text such as "2 overfit, 1 unstable". It is empty if all its trials agree."""
    others: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for index, cause, collapsed in zip(runs.ids.tolist(), runs.table["diagnosis"], runs.collapsed, strict=True):
        own = "collapses" if collapsed else cause
        if own != diagnoses[index][0]:
            others[index][own] += 1
    return {index: ", ".join(f"{n} {cause}" for cause, n in others[index].most_common()) for index in diagnoses}
