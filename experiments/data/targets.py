"""Whether a label is classes or amounts, and whether it can be learnt."""

from typing import Any, NamedTuple

import numpy as np

from experiments.core.limits import MAX_CLASSES
from mlpcore.arrays import Array
from mlpcore.errors import InputError

MANY_VALUES = 20
ROWS_TO_SPLIT = 3  # one each to train on, validate and test


class Target(NamedTuple):
    """What is to be learnt. A regression has no classes."""

    labels: Array  # (rows,) class numbers, or a regression's values
    classes: tuple[str, ...] = ()
    values: tuple[Any, ...] = ()  # the classes in the type that they came in


def is_continuous(classes: tuple[str, ...], labels: Array, n_test: int) -> bool:
    """Whether numbers are too many, and repeat too seldom, to be classes. The last `n_test` are a given test set."""
    counts = np.bincount(labels[: len(labels) - n_test], minlength=len(classes))
    seldom = bool(np.median(counts) < ROWS_TO_SPLIT) if classes else False
    if len(classes) > MANY_VALUES:
        return seldom or len(classes) > MAX_CLASSES or bool(counts.min() < ROWS_TO_SPLIT - bool(n_test))
    return seldom and len(classes) > 5 and not all(name.lstrip("+-").isdigit() for name in classes)


def check(target: Target, n_test: int, what: str) -> list[str]:
    """Refuse what cannot be learnt, and give notes on what hardly can. The last `n_test` rows are a given test set."""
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
            "Choose another label, merge classes, or, if they are amounts, use task=regression."
        )
    if len(classes) < 2:
        raise InputError(f"{what} has a single class, {classes[0]!r}. There must be two classes or more to tell apart.")
    counts = np.bincount(labels, minlength=len(classes))
    if not counts.all():
        raise InputError(
            f"{what}: class {classes[counts.argmin()]!r} is only in the test rows. Correct or remove them."
        )
    rare = np.flatnonzero(counts < ROWS_TO_SPLIT - bool(n_test))
    if 2 * counts[rare].sum() > len(labels):
        raise InputError(
            f"{what} has {len(classes):,} classes in {len(labels):,} rows, so most are too rare to split.\n"
            "Add rows, choose another label, or, if they are amounts, use task=regression."
        )
    if not len(rare):
        return []
    named = ", ".join(f"{classes[at]!r} ({counts[at]})" for at in rare[:8]) + (", ..." if len(rare) > 8 else "")
    return [f"classes with too few rows to be both learnt and scored: {named}; check their spelling, or merge them"]
