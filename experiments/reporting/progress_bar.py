"""The progress bar, on standard error."""

import sys

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn


class ProgressBar:
    """Call it with the trials newly due and newly done. It appears when there is something to train."""

    def __init__(self, shown: bool = True) -> None:
        times = TimeElapsedColumn(), TimeRemainingColumn()
        columns = ("Training", BarColumn(), MofNCompleteColumn(), *times, "{task.description}")
        console = Console(file=sys.stderr, force_jupyter=False, quiet=not shown)  # not the one that a log replaces
        self.bar = Progress(
            *columns, console=console, refresh_per_second=5, redirect_stdout=False, redirect_stderr=False
        )
        self.task, self.total = self.bar.add_task("", total=0), 0

    def __call__(self, due: int, done: int) -> None:
        self.total += due
        self.bar.update(self.task, total=self.total, advance=done)
        self.bar.start()

    def note(self, text: str) -> None:
        self.bar.update(self.task, description=text)

    def close(self) -> None:
        if self.bar.live.is_started:
            self.bar.stop()
