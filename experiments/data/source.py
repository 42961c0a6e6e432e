"""A data set as it was read, before any scaling."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from experiments.core.limits import MAX_CLASSES
from mlpcore.arrays import Array
from mlpcore.dataset import hold_out
from mlpcore.errors import InputError

TEST_SHARE = 0.2


@dataclass(frozen=True)
class Source:
    raw: Array  # (rows, features), with the test rows last; NaN is a missing cell
    labels: Array  # class numbers
    classes: tuple[str, ...]
    n_test: int
    image_shape: tuple[int, ...] | None = None
    table: dict[str, Any] = field(default_factory=dict)  # how columns became features
    notes: tuple[str, ...] = ()  # what the reader decided, for the user to check

    @cached_property
    def fingerprint(self) -> str:
        """Depends on the content alone, not on the file's name, place or format."""
        shape = (self.raw.shape, self.raw.dtype.name, self.classes, self.n_test, self.image_shape)
        digest = hashlib.sha256(repr(shape).encode())
        digest.update(np.ascontiguousarray(self.raw).data)
        digest.update(self.labels.astype("<i8").data)
        return digest.hexdigest()[:32]

    @property
    def test_rows(self) -> tuple[Array, Array]:
        return self.raw[-self.n_test :], self.labels[-self.n_test :]

    @cached_property
    def commonest(self) -> int:
        return int(np.bincount(self.labels[: -self.n_test]).argmax())

    @cached_property
    def baseline(self) -> float:
        """The test accuracy of always guessing the commonest class."""
        return round(float(np.mean(self.test_rows[1] == self.commonest)), 6)

    def facts(self) -> dict[str, Any]:
        return {
            "fingerprint": self.fingerprint,
            "n_rows": len(self.raw),
            "n_test": self.n_test,
            "n_features": self.raw.shape[1],
            "n_classes": len(self.classes),
            "commonest_class": self.classes[self.commonest],
            "baseline_acc": self.baseline,
            "notes": list(self.notes),
        }


def check_classes(classes: tuple[str, ...], labels: Array, n_test: int, what: str, numeric: bool) -> None:
    """Refuse labels that cannot be learnt as classes. `n_test` is 0 if the test rows are yet to be drawn."""
    n_classes, counts = len(classes), np.bincount(labels[: len(labels) - n_test], minlength=len(classes))
    fractions = numeric and not all(name.lstrip("+-").isdigit() for name in classes)
    if numeric and n_classes > (5 if fractions else 20) and np.median(counts) < 3:
        raise InputError(
            f"{what} looks continuous: {n_classes:,} different numbers in {len(labels):,} rows.\n"
            f"Networks here learn up to {MAX_CLASSES:,} classes. Choose another label, or group it into ranges."
        )
    if n_classes > MAX_CLASSES:
        raise InputError(
            f"{what} has {n_classes:,} classes, and the limit is {MAX_CLASSES:,}.\n"
            "Choose another label, or merge classes (into ranges, if it is continuous)."
        )
    if n_classes < 2:
        found = f"a single class, {classes[0]!r}" if classes else "no values"
        raise InputError(f"{what} has {found}. There must be two classes or more to tell apart.")
    rarest, needed = int(counts.argmin()), 2 if n_test else 3
    if counts[rarest] == 0:
        raise InputError(f"{what}: class {classes[rarest]!r} is only in the test rows. Correct or remove them.")
    if counts[rarest] < needed:
        raise InputError(
            f"{what}: class {classes[rarest]!r} is too rare to split, with {counts[rarest]} of the {needed} rows "
            "that it needs.\nAdd rows, correct its spelling, merge it into another class, or remove it."
        )


def test_rows_last(labels: Array) -> tuple[Array, int]:
    """Draw a stratified test set. Gives the order that puts it last, and its size."""
    held = hold_out(labels, TEST_SHARE)
    return np.argsort(held, kind="stable"), int(held.sum())
