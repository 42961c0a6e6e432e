"""The ranking's cells, for the terminal, the page and the notebook alike."""

import math
from typing import NamedTuple

from experiments.analysis.report import Report
from experiments.analysis.wording import score


class Cell(NamedTuple):
    text: str
    order: float  # what the page sorts by
    detail: str = ""


class Table(NamedTuple):
    """A small one that an objective adds to the page."""

    caption: str
    header: list[str]
    rows: list[list[str]]


def ranking(report: Report, most: int) -> tuple[list[str], list[list[Cell]]]:
    runs, summary = report.runs, report.summary.head(most)
    scores = report.sweep.columns if report.sweep else [runs.metric.name]
    names = dict(zip(scores, ["validation", "test"] if len(scores) == 2 else scores, strict=True))
    names = {column: name for column, name in names.items() if summary[f"{column}_mean"].notna().any()}
    columns = {"#": [Cell(f"{at + 1}", at, "*" if tied else "") for at, tied in enumerate(summary["could_be_best"])]}
    for factor in runs.factors:
        cells = zip(summary[factor], summary[factor].cat.codes, strict=True)
        columns[f"{factor} "] = [Cell(value, code) for value, code in cells]
    for column, name in names.items():
        ends = summary[[f"{column}_{part}" for part in ("mean", "low", "high")]].itertuples(index=False)
        columns[name] = [
            Cell(
                score(runs, mean),
                mean,
                "" if math.isnan(low) else f"{score(runs, low)} to {score(runs, high)}".replace("%", ""),
            )
            for mean, low, high in ends
        ]
    columns["runs"] = [Cell(str(n), n) for n in summary["n"]]
    if report.sweep and "diagnosis" in runs.table:
        causes = [report.diagnoses[at] for at in summary.index]
        order = sorted({cause for cause, _ in causes})
        columns["diagnosis"] = [
            Cell(cause, order.index(cause), f"{count}/{n}" if count < n else "")
            for (cause, count), n in zip(causes, summary["n"], strict=True)
        ]
    return [name.strip() for name in columns], [list(row) for row in zip(*columns.values(), strict=True)]
