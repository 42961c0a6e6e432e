"""The list of sweeps that `mlp-sweep history` prints."""

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from experiments.core.formatting import printable
from experiments.core.status import ListedSweep
from experiments.reporting.live.progress_text import date_text, failures_text, trials_text


def show_list(entries: list[ListedSweep]) -> None:
    """Print the sweeps oldest first, so the newest is beside the prompt. Each command gets its own line, to paste."""
    out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    width = max(cell_len(entry.name) for entry in entries)
    for entry in reversed(entries):
        line = Text(printable(entry.name), "bold")
        line.pad_right(width - line.cell_len)
        result = _result_text(entry)
        out.print(Text.assemble(line, f"  {date_text(entry.date)}  {entry.state:8}  {printable(result)}".rstrip()))
        if entry.command:
            out.print(f"  {printable(entry.command)}", style="dim")


def _result_text(entry: ListedSweep) -> str:
    result, progress = entry.headline, entry.progress
    if entry.metric and entry.score is not None:
        caveat = f" ({entry.caveat})" if entry.caveat else ""
        result = f"{entry.best}: {entry.metric.format(entry.score)} {entry.metric.title}{caveat}"
    is_short = entry.state in ("running", "stopped") or progress.done < (progress.total or 0)
    return " · ".join(filter(None, [result, trials_text(progress, entry.state) * is_short, failures_text(progress)]))
