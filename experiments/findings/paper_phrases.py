"""Phrases that the findings on methods, on a shared setting and on ablations have in common."""

import math
from collections.abc import Iterator

import pandas as pd

from experiments.analysis.runs import Runs
from experiments.core.formatting import listed
from experiments.core.metric import Metric
from experiments.findings.gap_formatting import format_gap

PHRASES = {
    "better": "is better than",
    "worse": "scores worse than",
    "equivalent": "is equivalent to",
    "unclear": "cannot be told from",
}


def score_text(metric: Metric, scores: pd.Series) -> str:
    """A mean with its name and its interval. `scores` has the fields mean, low and high."""
    mean, low, high = (metric.format(scores[part]) for part in ("mean", "low", "high"))
    text = f"{mean} {metric.title}" if metric.percent else f"{metric.title} {mean}"
    return text if low == high else f"{text} (95% interval {low} to {high})"


def gap_text(runs: Runs, gap: float, low: float, high: float, sign: float = 1) -> str:
    """A difference and its interval, each multiplied by `sign`, such as "2.0 points, interval 1.1 to 2.9"."""
    text = format_gap(runs, sign * gap)
    if math.isnan(low) or low == high:
        return text
    low, high = sorted((sign * low, sign * high))
    return f"{text}, interval {format_gap(runs, low, unit=False)} to {format_gap(runs, high, unit=False)}"


def verdict_sentences(rivals: pd.DataFrame, details: list[str] | None = None) -> Iterator[str]:
    """A sentence for each verdict in these comparisons, whose subject is "It". `details` go in brackets."""
    if len(rivals) and rivals["low"].isna().all() and (rivals["verdict"] == "unclear").all():
        yield "The runs are too few to tell that lead from luck."
        return
    names = rivals["b"] + [f" ({detail})" for detail in details] if details else rivals["b"]
    for verdict, phrase in PHRASES.items():
        if len(own := names[rivals["verdict"] == verdict]):
            yield f"It {phrase} {listed(own, 4, 'or' if verdict == 'unclear' else 'and')}."


def on_problem(name: str, sentence: str) -> str:
    """Say which problem a finding is about, if there are several."""
    return f"On {name}: {sentence}" if name else sentence
