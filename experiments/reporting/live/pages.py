"""The HTML pages of `mlp-sweep ui`: the list of sweeps, and the status of a sweep that has not finished."""

import time
from collections.abc import Callable

from experiments.core.metric import Metric
from experiments.core.status import STATES, ListedSweep, SweepStatus
from experiments.reporting.axis_limits import axis_limit_of_scores
from experiments.reporting.html.templating import render
from experiments.reporting.live import progress_text
from experiments.reporting.live.curve_charts import curve_charts
from experiments.reporting.live.list_query import ORDERS, ListQuery


def list_page(root: str, entries: list[ListedSweep], query: ListQuery, link: Callable[[ListedSweep], str]) -> str:
    """The page that lists the sweeps in the folder `root`. `link` gives the address of each sweep's own page."""
    return _render(
        "list.html",
        title=f"Sweeps in {root}",
        entries=query.in_order(entries),
        n_matching=sum(map(query.matches, entries)),
        query=query,
        states=STATES,
        orders=ORDERS,
        link=link,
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

    return _render(
        "status.html",
        title=status.name or f"The sweep of {progress_text.date_text(status.started)}",
        status=status,
        state=state,
        charts=curve_charts(status),
        ends=(low, high),
        place=place,
    )


def _render(template: str, **values: object) -> str:
    return render(template, words=progress_text, score=Metric.format, now=time.time(), **values)
