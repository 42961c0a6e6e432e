"""What a saved sweep found, in the few words that the list of sweeps has room for. It does without pandas."""

import csv
import math
import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from experiments.core.formatting import configuration_name, counted
from experiments.core.metric import Metric
from experiments.core.status import ListedSweep, design_of
from experiments.storage.formula_escaping import unescape

RESULT = re.compile(r"^- \*\*(Winner|Result|Methods)\.\*\* (.*)", re.MULTILINE)  # a bullet of findings.md


class Findings(NamedTuple):
    """What the list needs of findings.md. A sweep's `result` is its main finding, or else its title."""

    names_winner: bool
    result: str
    command: str


def read_findings(file: Path) -> Findings:
    text = file.read_text("utf-8")
    found = RESULT.search(text)
    result = found[2] if found else text.partition("\n")[0].removeprefix("# ")
    command = text.rpartition("\nTo rerun:\n")[2].strip()
    return Findings(bool(found and found[1] == "Winner"), re.sub(r"\\(.)", r"\1", result), command)


def count_statuses(trials: Path) -> Counter[str]:
    """How many rows of trials.csv have each status."""
    csv.field_size_limit(2**31 - 1)  # a trial's error may be of any length
    with trials.open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        column = next(rows).index("status")
        return Counter(row[column] for row in rows if row)


def with_outcome(entry: ListedSweep, config: dict[str, Any], summary: Path, findings: Path | None) -> ListedSweep:
    """Add the winner and whatever qualifies it. If there is no single winner, add the report's own words."""
    with summary.open(encoding="utf-8", newline="") as file:
        first, *others = rows = [row for row in csv.DictReader(file) if row["n"] != "0"]  # 0 if every trial failed
    if all(row["n_diverged"] == row["n"] for row in rows):
        return entry._replace(state="failed") if config["complete"] else entry
    design, metric = design_of(config["options"]), Metric(**config["metric"])
    if findings:
        said = read_findings(findings)
        has_winner = (said.names_winner and design in (None, "require")) or not (others or design)
        if not has_winner:
            return entry._replace(headline=said.result)
    elif design:
        return entry
    if not math.isfinite(score := float(first[f"{metric.name}_mean"] or "nan")):
        return entry
    values = {factor: unescape(first[factor]) for factor in config["factors"] if first[factor]}
    caveat = _caveat(rows, f"{metric.name}_mean") if config["complete"] else "provisional"
    return entry._replace(best=configuration_name(values), score=score, metric=metric, caveat=caveat)


def _caveat(rows: list[dict[str, str]], mean: str) -> str:
    """As the winner's sentence does, this tells a tie from a lead that may be luck."""
    first, *others = rows
    rivals = [row for row in others if row["could_be_best"] == "True" and row[mean]]
    n_tied = sum(math.isclose(float(row[mean]), float(first[mean]), rel_tol=1e-11) for row in rivals)
    parts = [f"ties with {counted(n_tied, 'other')}"] if n_tied else []
    if others and max(int(row["n"]) for row in rows) < 2:
        parts.append("one run each, so the order may be luck")
    elif n_close := len(rivals) - n_tied:
        parts.append(f"{f'{n_close:,} more' if n_tied else counted(n_close, 'other')} could be the best")
    return "; ".join(parts)
