"""Diagnosing why a classifier trained poorly, from one trial's measurements. The first cause that fits is given."""

import math
from typing import NamedTuple

import numpy as np

from mlpcore import losses
from mlpcore.arrays import Array
from mlpcore.history import History
from mlpcore.spec import Spec

FITS_WELL = 0.95  # above this training accuracy, dead or saturated hidden nodes have done no harm
# From these shares on, the measures of `LayerHealth` count as a fault.
IDENTICAL_HIDDEN = 0.5
DEAD_HIDDEN = 0.5
DEAD_OUTPUTS = 0.1
SATURATED_HIDDEN = 0.8
SATURATED_OUTPUTS = 0.25
LATE_IN_TRAINING = "in the last stretch"  # marks the evidence of a score that was still improving, in stored tables too


class Diagnosis(NamedTuple):
    """What went wrong in one trial.

    Attributes:
        cause: a name such as "saturated" or "healthy". `glossary.DIAGNOSES` explains the names.
        layer: the layer at fault, such as "hidden layer 2". Empty if no single layer is.
        evidence: a clause with the measurements that show it.
    """

    cause: str
    layer: str = ""
    evidence: str = ""


def diagnose(history: History, n_held_out: int, acc_of_guessing: float, loss_of_guessing: float = 0.0) -> Diagnosis:
    """Look for a fault in the layers, then in the learning curve, and then in the final score.

    Args:
        history: what training measured.
        n_held_out: the number of rows on which the curve was scored. It sets how noisy the curve is.
        acc_of_guessing: the best accuracy that is possible without the features.
        loss_of_guessing: the best loss that is possible without the features.
    """
    if history.diverged:
        return Diagnosis("diverged", "", f"the loss stopped being finite within {history.examples:,} examples")
    found = from_layers(history, history.scores["train_acc"])
    return found or _from_curve(history, n_held_out) or _from_score(history, acc_of_guessing, loss_of_guessing)


def from_layers(history: History, fit: float) -> Diagnosis | None:
    """Look for identical, dead or saturated nodes. `fit` is the training accuracy, or a regression's training R²."""
    *hidden_layers, (output_before, output) = zip(history.health_before, history.health_after, strict=True)
    hidden = [
        (f"hidden layer {depth}" if len(hidden_layers) > 1 else "hidden layer", before, after)
        for depth, (before, after) in enumerate(hidden_layers, start=1)
    ]
    poor = fit < FITS_WELL
    for name, before, after in hidden:
        if min(before.identical, after.identical) >= IDENTICAL_HIDDEN:
            return Diagnosis(
                "identical_units", name, f"{after.identical:.0%} of its nodes have the same weights as another"
            )
    if output.dead >= DEAD_OUTPUTS and all(after.dead < 1 for *_, after in hidden):
        return Diagnosis("dead_units", "output layer", f"{output.dead:.0%} of its ReLUs never fire for their own class")
    for name, before, after in hidden:
        if poor and after.dead >= DEAD_HIDDEN:
            return Diagnosis(
                "dead_units", name, f"{after.dead:.0%} of its ReLUs never fire ({before.dead:.0%} before training)"
            )
        # A network that has learnt its task is confident, so the better it fits, the more saturation is normal.
        if poor and after.saturated >= max(SATURATED_HIDDEN, fit):
            evidence = f"{after.saturated:.0%} of its activations are on the flat part of the curve"
            return Diagnosis("saturated", name, f"{evidence} ({before.saturated:.0%} before training)")
    if output.saturated >= SATURATED_OUTPUTS:
        evidence = f"{output.saturated:.0%} of examples have a wrong output on the flat part of the curve"
        return Diagnosis("saturated", "output layer", f"{evidence} ({output_before.saturated:.0%} before training)")
    return None


def _from_curve(history: History, n_held_out: int) -> Diagnosis | None:
    """Look for overfitting, for a score that fell from its peak, and for a score that was still improving."""
    split, name = ("val", "validation") if "val_acc" in history.curve else ("test", "test")
    accuracy, loss = np.array(history.curve[f"{split}_acc"]), np.array(history.curve[f"{split}_loss"])
    final, trained = history.scores[f"{split}_acc"], history.scores["train_acc"]
    noise = 2 * math.sqrt(max(final * (1 - final), 1 / n_held_out) / n_held_out)  # two standard errors of an accuracy
    gap = trained - final - noise
    loss_rose_again = history.scores[f"{split}_loss"] > 1.15 * loss.min()
    if gap > 0.1 or (gap > 0.015 and loss_rose_again):
        return Diagnosis(
            "overfit", "", f"accuracy is {trained:.1%} on the training rows, but {final:.1%} on the {name} rows"
        )
    if accuracy.max() - final > 0.03 + noise:
        return Diagnosis("unstable", "", f"{name} accuracy fell back from {accuracy.max():.1%} to {final:.1%}")
    if len(accuracy) < 2:
        return None
    third = max(1, len(accuracy) // 3)
    late_gain = accuracy[-third:].mean() - accuracy[-2 * third : -third].mean()
    accuracy_rising = late_gain > 0.03 + noise / 2
    late_loss = loss[-third - 1 :]
    loss_falling = trained < 0.8 and (np.diff(late_loss) < 0).all() and late_loss[-1] < 0.99 * late_loss[0]
    if not (accuracy_rising or loss_falling):
        return None
    change = f"loss fell from {loss[-third - 1]:.3g} to {loss[-1]:.3g}"
    if accuracy[-1] > accuracy[-third - 1]:
        change = f"accuracy rose from {accuracy[-third - 1]:.1%} to {accuracy[-1]:.1%}"
    return Diagnosis("undertrained", "", f"{LATE_IN_TRAINING} {name} {change}")


def guessing_loss(spec: Spec, counts: Array) -> float:
    """The loss of always predicting each class's share of the rows. `counts` is (classes,) the rows of each class.

    Where a class is rare, a network can learn without beating the accuracy of guessing. Its loss still shows that.
    """
    if spec.target == "scalar":
        return 0.0
    counts = np.ones(len(counts)) if spec.class_weight == "balanced" else counts.clip(1)
    shares = np.tile(counts / counts.sum(), (len(counts), 1))  # (true class, output)
    logits = np.log(shares if spec.output_activation == "softmax" else shares / (1 - shares))
    return losses.total(spec, logits, shares, np.eye(len(counts)), shares[0][:, None])


def _from_score(history: History, acc_of_guessing: float, loss_of_guessing: float) -> Diagnosis:
    """A network that has learnt nothing is not healthy, however well its nodes look."""
    trained, loss = history.scores["train_acc"], history.curve["train_loss"]
    if trained > min(acc_of_guessing + 0.02, FITS_WELL) or history.scores["train_loss"] < 0.97 * loss_of_guessing:
        return Diagnosis("healthy")
    cause = "unstable" if history.scores["train_loss"] > 1.2 * np.median(loss) else "undertrained"
    return Diagnosis(cause, "", f"its training accuracy, {trained:.1%}, is that of guessing the commonest class")
