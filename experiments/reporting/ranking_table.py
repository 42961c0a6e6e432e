"""The ranking's cells, for the terminal, the page and the notebook alike."""

import math
from typing import NamedTuple

from experiments.analysis.runs import Runs
from experiments.findings.report import Report
from experiments.findings.wording import score, too_wide


class Cell(NamedTuple):
    text: str
    detail: str = ""


class Table(NamedTuple):
    """A small one that an objective adds to the page."""

    caption: str
    header: list[str]
    rows: list[list[str]]


def score_names(report: Report) -> dict[str, str]:
    """The heading of each score that the runs have."""
    columns = report.columns
    names = zip(columns, ["validation", "test"] if len(columns) == 2 else columns, strict=True)
    return {column: name for column, name in names if report.summary[f"{column}_mean"].notna().any()}


def interval_text(runs: Runs, low: float, high: float) -> str:
    if too_wide(runs, low, high):
        return "too few seeds" if runs.counts.max() < 5 else "erratic"
    return (
        ""
        if math.isnan(low) or score(runs, low) == score(runs, high)
        else f"{score(runs, low)} to {score(runs, high)}".replace("%", "")
    )


def ranking(report: Report, most: int) -> tuple[list[str], list[list[Cell]]]:
    """The header, and the rows of the best configurations."""
    runs, summary = report.runs, report.summary.head(most)
    columns = {"#": [Cell(f"{at + 1}", "*" if tied else "") for at, tied in enumerate(summary["could_be_best"])]}
    for factor in runs.factors:
        columns[f"{factor} "] = [Cell(value) for value in summary[factor]]
    for column, name in score_names(report).items():
        ends = summary[[f"{column}_{part}" for part in ("mean", "low", "high")]].itertuples(index=False)
        columns[name] = [Cell(score(runs, mean), interval_text(runs, low, high)) for mean, low, high in ends]
    columns["runs"] = [Cell(str(n)) for n in summary["n"]]
    if report.sweep and "diagnosis" in runs.table:
        causes = [report.diagnoses[at] for at in summary.index]
        columns["diagnosis"] = [
            Cell(cause, f"{count}/{n}" if count < n else "")
            for (cause, count), n in zip(causes, summary["n"], strict=True)
        ]
    return [name.strip() for name in columns], [list(row) for row in zip(*columns.values(), strict=True)]
