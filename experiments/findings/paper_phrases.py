"""Phrases that the findings on methods, on a shared setting and on ablations have in common."""

from collections.abc import Iterator

import pandas as pd

from experiments.core.metric import Metric
from experiments.findings import intervals
from experiments.findings.names import few_listed

PHRASES = {
    "better": "It clearly beats {}.",
    "worse": "It scores worse than {}.",
    "equivalent": "It is equivalent to {}.",
    "unclear": "Its lead over {} could be chance.",
}


def score_text(metric: Metric, scores: pd.Series) -> str:
    """A mean with its name and its interval. `scores` has the fields mean, low and high."""
    return intervals.score_text(metric, pd.DataFrame([scores[["mean", "low", "high"]]]))


def best_label(rivals: pd.DataFrame) -> str:
    """How a sentence introduces the leader of these comparisons."""
    return "Best so far" if (rivals["verdict"] == "unclear").any() else "Best"


def verdict_sentences(rivals: pd.DataFrame, details: list[str] | None = None) -> Iterator[str]:
    """A sentence for each verdict in these comparisons, whose subject is "It". `details` follow the rivals' names."""
    if len(rivals) and rivals["low"].isna().all() and (rivals["verdict"] == "unclear").all():
        yield "There are too few runs to tell whether its lead is chance."
        return
    names = rivals["b"].astype(str)
    if "factor" in rivals:  # "It beats 0" would read as a score
        names = names.mask(names.str.fullmatch(r"[-\d.e]+|true|false"), rivals["factor"] + "=" + names)
    if details:
        names += [f" {detail}" for detail in details]
    for verdict, phrase in PHRASES.items():
        if len(own := names[rivals["verdict"] == verdict]):
            yield phrase.format(few_listed(own, words=18))


def on_problem(name: str, sentence: str) -> str:
    """Say which problem a finding is about, if there are several."""
    return f"On {name}: {sentence}" if name else sentence
