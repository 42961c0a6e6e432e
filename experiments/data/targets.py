"""The target to predict: telling classification from regression, and checking that the labels can be learnt."""

from typing import Any, NamedTuple

import numpy as np

from experiments.core.limits import MAX_CLASSES
from mlpcore.arrays import Array
from mlpcore.errors import InputError

MANY_VALUES = 20  # with more distinct numbers than this, one rare value is enough to make a regression
FEW_VALUES = 5  # this many distinct numbers or fewer are always classes
ROWS_TO_SPLIT = 3  # a class needs one row each for training, validation and test


class Target(NamedTuple):
    """The encoded labels of a data set.

    Attributes:
        labels: (rows,) class indices, or a regression's targets.
        classes: the names of the classes. It is empty for a regression.
        values: the classes in their original type, such as integers.
    """

    labels: Array
    classes: tuple[str, ...] = ()
    values: tuple[Any, ...] = ()


def is_continuous(classes: tuple[str, ...], labels: Array, n_test: int) -> bool:
    """Whether numeric labels are too many, and repeat too seldom, to be classes.

    Args:
        classes: the distinct numbers, as text.
        labels: (rows,) indices into `classes`.
        n_test: this many rows at the end are a test set that came with the data. They are not counted.
    """
    counts = np.bincount(labels[: len(labels) - n_test], minlength=len(classes))
    mostly_rare = bool(np.median(counts) < ROWS_TO_SPLIT) if classes else False
    if len(classes) > MANY_VALUES:
        return mostly_rare or len(classes) > MAX_CLASSES or bool(counts.min() < _rows_needed(n_test))
    all_integers = all(name.lstrip("+-").isdigit() for name in classes)
    return mostly_rare and len(classes) > FEW_VALUES and not all_integers


def _rows_needed(n_test: int) -> int:
    """The rows that a class needs, which is one fewer if the data came with its own test set."""
    return ROWS_TO_SPLIT - 1 if n_test else ROWS_TO_SPLIT


def check(target: Target, n_test: int, what: str) -> list[str]:
    """Raise `InputError` if the labels cannot be learnt, and return notes on any very rare classes.

    Args:
        target: the labels of all rows.
        n_test: this many rows at the end are a test set that came with the data.
        what: the name of the labels in error messages.
    """
    labels, classes = target.labels[: len(target.labels) - n_test], target.classes
    if not len(labels):
        raise InputError(f"{what} has no values. Fill it in, or choose another label.")
    if not classes:
        if not np.ptp(labels):
            raise InputError(f"{what} is {labels[0]:g} in every row, so there is nothing to learn. Choose another.")
        return []
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{what} has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}.\n"
            "Choose another label, merge classes, or, if they are quantities, use task=regression."
        )
    if len(classes) < 2:
        raise InputError(f"{what} has a single class, {classes[0]!r}. There must be two classes or more to tell apart.")
    counts = np.bincount(labels, minlength=len(classes))
    if not counts.all():
        raise InputError(
            f"{what}: class {classes[counts.argmin()]!r} is only in the test rows. Correct or remove them."
        )
    rare = np.flatnonzero(counts < _rows_needed(n_test))
    if 2 * counts[rare].sum() > len(labels):
        raise InputError(
            f"{what} has {len(classes):,} classes in {len(labels):,} rows, so most are too rare to split.\n"
            "Add rows, choose another label, or, if they are quantities, use task=regression."
        )
    if not len(rare):
        return []
    named = ", ".join(f"{classes[at]!r} ({counts[at]})" for at in rare[:8]) + (", ..." if len(rare) > 8 else "")
    return [f"classes with too few rows to be both learnt and scored: {named}; check their spelling, or merge them"]
