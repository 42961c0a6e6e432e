"""Diagnosing why a regression trained poorly. The causes are those of a classifier, but are read from the RMSE."""

import math

import numpy as np

from experiments.core.formatting import format_number
from experiments.objectives.mlp.classification_diagnosis import LATE_IN_TRAINING, Diagnosis, from_layers
from experiments.objectives.mlp.trainer import BLOWN_UP
from mlpcore.history import History

NO_GAIN = 0.97  # a network has learnt nothing if its error is above this share of the error of guessing


def diagnose_regression(history: History, n_held_out: int, spread: float) -> Diagnosis:
    """Look for a fault in the layers, then in the learning curve, and then in the final error.

    Args:
        history: what training measured.
        n_held_out: the number of rows on which the curve was scored. It sets how noisy the curve is.
        spread: the RMSE of always guessing the mean.
    """
    if history.diverged:
        evidence = f"the error passed {BLOWN_UP} times that of guessing the mean within {history.examples:,} examples"
        return Diagnosis("diverged", "", evidence)
    trained = history.scores["train_rmse"]
    if found := from_layers(history, 1 - (trained / spread) ** 2):
        return found
    own = f"its training RMSE, {format_number(trained)}"
    guessed = f"the {format_number(spread)} of guessing the mean"
    if trained > 1.1 * spread and trained > 1.1 * min(history.curve["train_rmse"]):
        return Diagnosis("unstable", "", f"{own}, has risen above {guessed}")
    if found := _from_curve(history, n_held_out, spread):
        return found
    if trained > NO_GAIN * spread:
        return Diagnosis("undertrained", "", f"{own}, shows little or no gain on {guessed}")
    return Diagnosis("healthy")


def _from_curve(history: History, n_held_out: int, spread: float) -> Diagnosis | None:
    split, name = ("val", "validation") if "val_rmse" in history.curve else ("test", "test")
    errors = np.array(history.curve[f"{split}_rmse"])
    final, trained = history.scores[f"{split}_rmse"], history.scores["train_rmse"]
    noise = 2 * final / math.sqrt(2 * n_held_out)  # two standard errors of an RMSE
    gap = final - trained - noise
    relapse = final - errors.min()  # how far the error has risen from its lowest point
    if gap > 0.25 * spread or (gap > 0.03 * spread and relapse > 0.07 * final):
        evidence = f"RMSE is {format_number(trained)} in training, but {format_number(final)} on the {name} rows"
        return Diagnosis("overfit", "", evidence)
    if relapse > max(0.1 * final, 0.03 * spread) + noise / 2:
        evidence = f"{name} RMSE rose again from {format_number(errors.min())} to {format_number(final)}"
        return Diagnosis("unstable", "", evidence)
    if len(errors) < 2:
        return None
    jump = np.diff(errors[len(errors) // 3 :]).max()
    # If nothing was learnt, even a small jump shows that the rate is too high: a rate that is too low makes no jumps.
    tolerance = 0.03 if trained > NO_GAIN * spread else 0.25
    if jump > tolerance * spread:
        return Diagnosis("unstable", "", f"{name} RMSE jumps up by as much as {format_number(jump, 3)} along its curve")
    stretch = errors[-max(1, len(errors) // 3) - 1 :]
    falling = (np.diff(stretch) < 0).all() and stretch[0] - stretch[-1] > max(0.01 * stretch[0], 0.005 * spread)
    change = f"{name} RMSE fell from {format_number(stretch[0])} to {format_number(stretch[-1])}"
    return Diagnosis("undertrained", "", f"{LATE_IN_TRAINING} {change}") if falling else None
