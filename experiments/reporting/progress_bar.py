"""The progress bar, on standard error."""

import sys
from typing import Literal

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn


class ProgressBar:
    """Counts finished trials. It first appears when it is called, so a sweep with nothing to train shows none."""

    def __init__(self, shown: bool = True) -> None:
        times = TimeElapsedColumn(), TimeRemainingColumn()
        columns = ("Training", BarColumn(), MofNCompleteColumn(), *times, "{task.description}")
        # A notebook overwrites a line letter by letter, colour codes included, and would show the end of a longer one.
        colours: Literal["auto"] | None = "auto" if sys.stderr.isatty() else None
        # Hold on to the present standard error, since a trial's log may later take the place of `sys.stderr`.
        console = Console(file=sys.stderr, force_jupyter=False, color_system=colours, quiet=not shown)
        self.bar = Progress(
            *columns, console=console, refresh_per_second=5, redirect_stdout=False, redirect_stderr=False
        )
        self.task = self.bar.add_task("", total=0)
        self.total = 0

    def __call__(self, due: int, done: int) -> None:
        """Add `due` trials to the total, and `done` trials to those that have finished."""
        self.total += due
        self.bar.update(self.task, total=self.total, advance=done)
        self.bar.start()

    def note(self, text: str) -> None:
        """Show `text` beside the bar."""
        self.bar.update(self.task, description=text)

    def close(self) -> None:
        """Stop the bar, if it ever appeared."""
        if self.bar.live.is_started:
            self.bar.stop()
