"""Printing a report's ranking and findings to standard output."""

import textwrap
from collections.abc import Iterable
from itertools import groupby

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from experiments.core.formatting import printable
from experiments.findings.finding import Priority
from experiments.findings.report import Report
from experiments.findings.short_answer import LINE_WIDTH
from experiments.reporting.paper_table import Entry, PaperTable, paper_table
from experiments.reporting.ranking_table import ROWS, ranking, score_names

PAPER_ROWS = 30
INDENT = 15  # the width of the column of topics
PIPE_WIDTH = 200
MIN_TEXT_WIDTH = 30


def console() -> Console:
    """A console that prints text as it is. A pipe has no width, so it gets a generous one."""
    out = Console(markup=False, highlight=False, emoji=False)
    out.width = out.width if out.is_terminal else PIPE_WIDTH
    return out


def show_table(header: list[str], rows: Iterable[Iterable[Text | str]]) -> None:
    """Print a table. A long cell wraps, so nothing is cut off."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in header:
        table.add_column(Text(printable(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) if isinstance(cell, str) else cell for cell in row))
    console().print(table)


def show_report(report: Report, all_findings: bool = False) -> None:
    """Print the title, the ranking or the table that takes its place, and the short answer or all the findings."""
    out = console()
    out.print(f"\n{printable(report.title)}\n", style="bold")
    legend = (
        _show_paper_table(paper_table(report.paper), report.paper.file_name) if report.paper else _show_ranking(report)
    )
    out.print("\n".join(_wrapped(legend, out)) + "\n", style="dim", soft_wrap=True)
    (_show_findings if all_findings else _show_short_answer)(report, out)


def _show_paper_table(table: PaperTable, file_name: str) -> str:
    """Print it, and return its legend."""

    def cell(entry: Entry) -> Text:
        interval = " ({} to {})".format(*entry.interval) if entry.interval else ""
        return Text.assemble(printable(entry.text), (interval, "dim"), " *" * entry.marked)

    rows = [row for group in table.groups for row in group]
    shown = rows if len(rows) <= PAPER_ROWS else rows[: PAPER_ROWS - 3] + rows[-3:]  # the aggregates come last
    show_table(table.header, [list(map(cell, row)) for row in shown])
    more = f" {file_name}.csv has {len(rows) - len(shown):,} more." if len(shown) < len(rows) else ""
    return table.caption + (f" * marks {table.mark}." if table.mark else "") + more


def _show_ranking(report: Report) -> str:
    """Print it, and return its legend."""
    header, rows = ranking(report, ROWS)
    show_table(
        header,
        [[Text.assemble(printable(cell.text), (f" {cell.detail}".rstrip(), "dim")) for cell in row] for row in rows],
    )
    hidden = max(0, len(report.summary) + len(report.runs.all_failed) - ROWS)
    metric = report.runs.metric
    legend = "Means, with 95% intervals in brackets." if report.runs.counts.max() > 1 else "Single runs."
    legend += f" Ranked by {metric.title}." * (len(score_names(report)) > 1) + " Lower is better." * metric.minimize
    legend += " * could be the best." * (len(rows) > 1)
    more = f" summary.csv has {hidden:,} more rows." if hidden else ""
    if hidden and report.runs.other_metrics:
        more += " Some were skipped here to show the Pareto front."
    return legend + more


def _show_short_answer(report: Report, out: Console) -> None:
    for rank, findings in groupby(report.short_answer, lambda finding: min(finding.rank, Priority.NEXT)):
        for finding in findings:
            label = "Warning: " if rank == Priority.WARNING else ""
            text = Text("\n".join(_wrapped(label + finding.text, out)))
            text.stylize("bold yellow", 0, len(label))
            out.print(text, soft_wrap=True)
            _show_command(finding.command, out)
        out.print()
    out.print("All the findings are in findings.md.", style="dim")


def _show_findings(report: Report, out: Console) -> None:
    for finding in report.findings:
        lines = _wrapped(finding.text, out, INDENT)
        out.print(Text.assemble((finding.topic.ljust(INDENT), "bold"), f"\n{' ' * INDENT}".join(lines)), soft_wrap=True)
        _show_command(finding.command, out, INDENT)
    out.print()


def _wrapped(text: str, out: Console, indent: int = 0) -> list[str]:
    width = max(MIN_TEXT_WIDTH, min(out.width, LINE_WIDTH) - indent)
    return textwrap.wrap(printable(text), width, break_long_words=False, break_on_hyphens=False)


def _show_command(command: str | None, out: Console, indent: int = 0) -> None:
    if command:  # on one line, to be pasted
        out.print(" " * (indent + 2) + printable(command), style="cyan", soft_wrap=True)
