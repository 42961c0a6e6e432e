"""Why a trial did poorly, from its own measurements alone. The first cause that fits is the one given."""

import math
from typing import NamedTuple

import numpy as np

from mlpcore import losses
from mlpcore.arrays import Array
from mlpcore.history import History
from mlpcore.spec import Spec

FITS_WELL = 0.95  # training accuracy above which idle or flat hidden nodes have done no harm


class Diagnosis(NamedTuple):
    cause: str
    layer: str = ""
    evidence: str = ""


def diagnose(history: History, n_watched: int, baseline: float, guessing: float = 0.0) -> Diagnosis:
    """`n_watched` rows lie behind the validation curve, which sets its noise.

    With no features, the best accuracy is `baseline`, and the best loss `guessing`.
    """
    if history.diverged:
        return Diagnosis("diverged", "", f"the loss stopped being finite within {history.examples:,} examples")
    found = from_layers(history, history.scores["train_acc"])
    return found or _from_curve(history, n_watched) or _from_score(history, baseline, guessing)


def from_layers(history: History, fit: float) -> Diagnosis | None:
    """`fit` is the training accuracy, or the share of a regression's variance that it explains."""
    *hidden, (_, first, output) = [
        (f"hidden layer {depth + 1}" if len(history.health_after) > 2 else "hidden layer", before, after)
        for depth, (before, after) in enumerate(zip(history.health_before, history.health_after, strict=True))
    ]
    poor = fit < FITS_WELL
    for name, before, after in hidden:
        if min(before.identical, after.identical) >= 0.5:
            return Diagnosis(
                "identical_units", name, f"{after.identical:.0%} of its nodes have the same weights as another"
            )
    if output.dead >= 0.1 and all(after.dead < 1 for *_, after in hidden):
        return Diagnosis("dead_units", "output layer", f"{output.dead:.0%} of its ReLUs never fire for their own class")
    for name, before, after in hidden:
        if poor and after.dead >= 0.5:
            return Diagnosis(
                "dead_units", name, f"{after.dead:.0%} of its ReLUs never fire, {before.dead:.0%} at the start"
            )
        # A network that has learnt its task is sure of itself, so the better it fits, the flatter it may be.
        if poor and after.saturated >= max(0.8, fit):
            evidence = f"{after.saturated:.0%} of its activations sit where the slope is flat"
            return Diagnosis("saturated", name, f"{evidence}, {before.saturated:.0%} at the start")
    if output.saturated >= 0.25:
        evidence = f"{output.saturated:.0%} of examples have a wrong output stuck where the slope is flat"
        return Diagnosis("saturated", "output layer", f"{evidence}, {first.saturated:.0%} at the start")
    return None


def _from_curve(history: History, n_watched: int) -> Diagnosis | None:
    split, name = ("val", "validation") if "val_acc" in history.curve else ("test", "test")
    accuracy, loss = np.array(history.curve[f"{split}_acc"]), np.array(history.curve[f"{split}_loss"])
    final, trained = history.scores[f"{split}_acc"], history.scores["train_acc"]
    noise = 2 * math.sqrt(max(final * (1 - final), 1 / n_watched) / n_watched)
    gap = trained - final - noise
    if gap > 0.1 or (gap > 0.015 and history.scores[f"{split}_loss"] > 1.15 * loss.min()):
        return Diagnosis("overfit", "", f"{trained:.1%} on the training rows, but {final:.1%} on {name}")
    if accuracy.max() - final > 0.03 + noise:
        return Diagnosis("unstable", "", f"{name} accuracy fell back from {accuracy.max():.1%} to {final:.1%}")
    third = max(1, len(accuracy) // 3)
    if len(accuracy) < 2:
        return None
    rising = accuracy[-third:].mean() - accuracy[-2 * third : -third].mean() > 0.03 + noise / 2
    creeping = trained < 0.8 and (np.diff(loss[-third - 1 :]) < 0).all() and loss[-1] < 0.99 * loss[-third - 1]
    if not (rising or creeping):
        return None
    change = f"loss fell from {loss[-third - 1]:.3g} to {loss[-1]:.3g}"
    if accuracy[-1] > accuracy[-third - 1]:
        change = f"accuracy rose from {accuracy[-third - 1]:.1%} to {accuracy[-1]:.1%}"
    return Diagnosis("undertrained", "", f"in the last stretch {name} {change}")


def guessing_loss(spec: Spec, counts: Array) -> float:
    """That of always giving each class's share of the rows. Where a class is rare, accuracy cannot show learning."""
    if spec.target == "scalar":
        return 0.0
    counts = np.ones(len(counts)) if spec.class_weight == "balanced" else counts.clip(1)
    shares = np.tile(counts / counts.sum(), (len(counts), 1))  # (true class, output)
    sums = np.log(shares if spec.output_activation == "softmax" else shares / (1 - shares))
    return losses.total(spec, sums, shares, np.eye(len(counts)), shares[0][:, None])


def _from_score(history: History, baseline: float, guessing: float) -> Diagnosis:
    """A network that has learnt nothing is not healthy, however well its nodes look."""
    trained, loss = history.scores["train_acc"], history.curve["train_loss"]
    if trained > min(baseline + 0.02, FITS_WELL) or history.scores["train_loss"] < 0.97 * guessing:
        return Diagnosis("healthy")
    cause = "unstable" if history.scores["train_loss"] > 1.2 * np.median(loss) else "undertrained"
    return Diagnosis(cause, "", f"its training accuracy, {trained:.1%}, is that of guessing the commonest class")
