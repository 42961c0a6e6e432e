"""The ranking and the findings, on standard output."""

import textwrap
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from experiments.core.formatting import printable
from experiments.findings.report import Report
from experiments.reporting.ranking_table import ranking

ROWS = 12
INDENT = 15


def console() -> Console:
    """A pipe has no width, so nothing sent to one is squeezed."""
    shown = Console(markup=False, highlight=False, emoji=False)
    shown.width = shown.width if shown.is_terminal else 200
    return shown


def show_table(header: list[str], rows: Iterable[Iterable[Text | str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in header:
        table.add_column(Text(printable(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) if isinstance(cell, str) else cell for cell in row))
    console().print(table)


def show_report(report: Report) -> None:
    out = console()
    header, rows = ranking(report, ROWS)
    out.print(f"\n{printable(report.title)}\n", style="bold")
    show_table(
        header,
        [[Text.assemble(printable(cell.text), (f" {cell.detail}".rstrip(), "dim")) for cell in row] for row in rows],
    )
    hidden = len(report.summary) - len(rows)
    legend = "Means, with 95% intervals. * could be the best." if report.runs.counts.max() > 1 else "Single runs."
    more = f" summary.csv has {hidden:,} more." if hidden else ""
    out.print(f"{legend}{more}\n", style="dim")
    for finding in report.findings:
        lines = textwrap.wrap(printable(finding.text), max(30, min(out.width, 110) - INDENT), break_long_words=False)
        out.print(Text.assemble((finding.topic.ljust(INDENT), "bold"), f"\n{' ' * INDENT}".join(lines)), soft_wrap=True)
        if finding.command:  # on one line, to be pasted
            out.print(" " * (INDENT + 2) + printable(finding.command), style="cyan", soft_wrap=True)
    out.print()
