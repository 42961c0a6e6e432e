"""A sweep's progress and times in words, for the pages and the terminal alike."""

import time

from experiments.core.formatting import counted
from experiments.core.status import Progress, Timing


def date_text(seconds: float) -> str:
    """A Unix time as a local date and time, to the minute."""
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def duration_text(seconds: float) -> str:
    """Write an estimated duration, coarsely.

    Example:
        >>> [duration_text(seconds) for seconds in (42.4, 600, 9000)]
        ['42 s', '10 min', '2.5 h']
    """
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


def trials_text(progress: Progress, state: str) -> str:
    """How many trials are done and, if the sweep was stopped, how many are left.

    Example:
        >>> trials_text(Progress(2, 6), "running"), trials_text(Progress(2, 6, open_ended=True), "stopped")
        ('2 of 6 trials done', '2 trials done, at least 4 left')
    """
    done, total = progress.done, progress.total
    at_least = "at least " if progress.open_ended else ""
    if state == "running" and total:
        return f"{done:,} of {at_least}{counted(total, 'trial')} done"
    if state == "running" and not done and not progress.open_ended:
        return "starting"
    if state == "stopped" and total and total > done:
        return f"{counted(done, 'trial')} done, {at_least}{total - done:,} left"
    if state in ("running", "stopped"):
        return f"{counted(done, 'trial')} done"
    if total and total > done:
        return f"{counted(done, 'trial')}; max_time left out {total - done:,} more"
    return counted(done, "trial")


def failures_text(progress: Progress) -> str:
    return f"{progress.n_failed:,} of {progress.done:,} failed" if progress.n_failed else ""


def time_left_text(progress: Progress, timing: Timing, now: float) -> str:
    """What can be said of when a running sweep ends. It is empty if nothing can."""
    end, deadline = timing.expected_end, timing.deadline
    if progress.done == progress.total:
        return f"working out {'what comes next' if progress.open_ended else 'the findings'}"
    is_overdue = timing.overdue_at is not None and now > timing.overdue_at
    if deadline and now < deadline and (is_overdue or not end or end > deadline):
        return f"at most {duration_text(deadline - now)} left"
    if is_overdue:
        return "slower than before, so the time left is not known"
    return f"{'at least' if progress.open_ended else 'about'} {duration_text(end - now)} left" if end else ""


def share_done(progress: Progress, timing: Timing, started: float, now: float) -> float | None:
    """How full a progress bar is, by the trials or by max_time, whichever is further. None if neither is known."""
    shares = [progress.done / progress.total] if progress.total else []
    if timing.deadline and timing.deadline > started:
        shares.append((now - started) / (timing.deadline - started))
    return round(min(1, max(shares)), 3) if shares else None
