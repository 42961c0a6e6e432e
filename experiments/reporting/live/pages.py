"""The HTML pages of `mlp-sweep ui`: the list of sweeps, and the status of a sweep that has not finished."""

from collections.abc import Callable

from experiments.core.metric import Metric
from experiments.core.status import ListedSweep, SweepStatus
from experiments.reporting.axis_limits import axis_limit_of_scores
from experiments.reporting.html.templating import render
from experiments.reporting.live.terminal_list import date_text


def duration_text(seconds: float) -> str:
    """Write an estimated duration, coarsely.

    Example:
        >>> [duration_text(seconds) for seconds in (42.4, 600, 9000)]
        ['42 s', '10 min', '2.5 h']
    """
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


def list_page(root: str, entries: list[ListedSweep], link: Callable[[ListedSweep], str]) -> str:
    """The page that lists the sweeps in the folder `root`. `link` gives the address of each sweep's own page."""
    return render(
        "list.html", title=f"Sweeps in {root}", entries=entries, link=link, date=date_text, score=Metric.format
    )


def status_page(status: SweepStatus, state: str) -> str:
    """The page of an unfinished sweep, with its progress and leaders. `state` is "running", "stopped" or "failed"."""
    scores = [score for leader in status.leaders for score in (leader.mean, *leader.scores)]
    metric = status.metric
    limit = axis_limit_of_scores(scores, metric) if scores and metric else None
    if metric and limit is not None:
        scores = [limit, *(score for score in scores if metric.sign * score > metric.sign * limit)]
    low, high = min(scores, default=0), max(scores, default=0)

    def place(score: float) -> str:
        """Where a score lies along its strip, as a CSS percentage."""
        clipped = min(max(score, low), high)
        share = (clipped - low) / (high - low) if high > low else 0.5
        return f"{share:.1%}"

    return render(
        "status.html",
        title=status.name or f"The sweep of {date_text(status.started)}",
        status=status,
        state=state,
        date=date_text,
        score=Metric.format,
        duration=duration_text,
        ends=(low, high),
        place=place,
    )
