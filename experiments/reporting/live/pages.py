"""The list of sweeps and an unfinished sweep's standing, for the terminal and the browser."""

import time
from collections.abc import Callable

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from experiments.core.formatting import printable
from experiments.core.metric import Metric
from experiments.core.status import ListedSweep, SweepStatus
from experiments.reporting.axis_limits import edge_among
from experiments.reporting.html.templating import render


def date_text(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def duration_text(seconds: float) -> str:
    """No finer than an estimate deserves."""
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


def show_list(entries: list[ListedSweep]) -> None:
    """Oldest first, so that the newest is beside the prompt. A command has a line of its own, to be pasted."""
    out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    width = max(cell_len(entry.name) for entry in entries)
    for entry in reversed(entries):
        line = Text(printable(entry.name), "bold")
        line.pad_right(width - line.cell_len)
        result = ""
        if entry.metric and entry.score is not None:
            provisional = "" if entry.state == "finished" else " (provisional)"
            result = f"{entry.best}: {entry.metric.format(entry.score)} {entry.metric.title}{provisional}"
        out.print(Text.assemble(line, f"  {date_text(entry.date)}  {entry.state:8}  {printable(result)}".rstrip()))
        if entry.command:
            out.print(f"  {printable(entry.command)}", style="dim")


def list_page(root: str, entries: list[ListedSweep], link: Callable[[ListedSweep], str]) -> str:
    return render(
        "list.html", title=f"Sweeps in {root}", entries=entries, link=link, date=date_text, score=Metric.format
    )


def standing_page(standing: SweepStatus, state: str) -> str:
    """`state` is running, stopped or failed."""
    scores = [score for leader in standing.leaders for score in (leader.mean, *leader.scores)]
    metric = standing.metric
    if scores and metric and (edge := edge_among(scores, metric)) is not None:
        scores = [edge, *(score for score in scores if metric.sign * score > metric.sign * edge)]
    low, high = min(scores, default=0), max(scores, default=0)
    return render(
        "standing.html",
        title=standing.name or f"The sweep of {date_text(standing.started)}",
        standing=standing,
        state=state,
        date=date_text,
        score=Metric.format,
        duration=duration_text,
        ends=(low, high),
        place=lambda score: f"{(min(max(score, low), high) - low) / (high - low) if high > low else 0.5:.1%}",
    )
