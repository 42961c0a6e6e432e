"""The list of sweeps that `mlp-sweep history` prints."""

import time

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from experiments.core.formatting import printable
from experiments.core.status import ListedSweep


def show_list(entries: list[ListedSweep]) -> None:
    """Print the sweeps oldest first, so the newest is beside the prompt. Each command gets its own line, to paste."""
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


def date_text(seconds: float) -> str:
    """A Unix time as a local date and time, to the minute."""
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))
