"""The sentences on the saved winner: its threshold, the columns that it relies on, and why it was not saved."""

from collections.abc import Iterator
from typing import Any

from experiments.core.formatting import listed
from experiments.findings.finding import Finding, Priority
from experiments.objectives.supervised.metric_definitions import SHARES, TITLES

MOST_NAMED = 4  # columns


def threshold_finding(evaluation: dict[str, Any], asked: str | float | None) -> Iterator[Finding]:
    """The threshold, with the recall and precision that it gives on each split. `asked` is the run key."""
    if not (decision := evaluation.get("decision")):
        return
    text = f"The saved winner predicts {decision['class']!r} when its probability is at least {decision['threshold']:g}"
    text += f". That gives the best {TITLES[asked]} on the validation rows." if isinstance(asked, str) else "."
    for split, (hits, picked, present) in decision["counts"].items():
        if present:
            precision = f"precision {hits / picked:.0%}" if picked else "no precision"
            text += f" On the {split} rows it finds {hits:,} of {present:,}: recall {hits / present:.0%}, {precision}."
    how = "The predict command uses this threshold, unless you give it --threshold."
    yield Finding("Threshold", f"{text} {how}", priority=Priority.NEXT, short=text)


def columns_finding(evaluation: dict[str, Any]) -> Iterator[Finding]:
    """The columns whose shuffling clearly lowers the score, and the others."""
    if "columns_left_out" in evaluation:
        yield Finding("Columns", "Time ran out before the columns' importance could be measured.")
    if not (columns := evaluation.get("columns")):
        return
    title, is_share = TITLES[columns["measure"]], columns["measure"] in SHARES
    clear = [loss for loss in columns["losses"] if loss[2] > 0]
    if not clear:
        yield Finding("Columns", f"Shuffling any one column does not clearly worsen the winner's {title}.")
        return

    def amount(value: float) -> str:
        return f"{100 * value:.1f}" if is_share else f"{value:.3f}"

    named = [f"{name} {amount(loss)} ({amount(low)} to {amount(high)})" for name, loss, low, high in clear[:MOST_NAMED]]
    text = f"The winner relies most on {clear[0][0]}."
    text += f" Shuffling a column shows how much {title} depends on it{', in points' if is_share else ''}."
    text += f" The costs are {listed(named, MOST_NAMED)}."
    if more := [name for name, *_ in clear[MOST_NAMED:]]:
        text += f" It also relies on {listed(more)}."
    if unclear := [name for name, _, low, _ in columns["losses"] if low <= 0]:
        text += f" It does not clearly rely on {listed(unclear, word='or')}."
    yield Finding("Columns", text)


def unsaved_findings(evaluation: dict[str, Any], winner_alone: str) -> Iterator[Finding]:
    """What is missing of the saved winner, and why. `winner_alone` is the command that trains only the winner."""
    if n := evaluation.get("folds_left_out"):
        text = f"max_time ran out, so best.npz lacks the networks of {n} of the folds. To save them all:"
        yield Finding("Warning", text, winner_alone)
    if names := evaluation.get("unimportable"):
        text = f"The predict command cannot load best.skops, which uses {listed(names)}. Define that in a module."
        yield Finding("Warning", text)
    if cause := evaluation.get("unsaved"):
        yield Finding("Warning", f"The winner is not saved: {cause.rstrip('.')}.")
    elif "unsaved" in evaluation:
        text = "The winner is not saved, since max_time ran out before it could be trained again. To save it:"
        yield Finding("Warning", text, winner_alone)
