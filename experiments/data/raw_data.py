"""A data set as it was read, before any scaling."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from experiments.core.options import Options
from experiments.data.splits import Splitter, strata_of
from experiments.data.targets import Target
from mlpcore.arrays import Array
from mlpcore.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class ReadOptions:
    """The run keys that say how data is read. `as_frame` asks for `RawData.frame`."""

    label: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    task: str = Options.task
    test: float = Options.test
    group: str | None = None
    drop: tuple[str, ...] = ()
    as_frame: bool = False


@dataclass(frozen=True)
class RawData:
    """Every array has a row for each example, with the `n_test` test rows last."""

    raw: Array  # (rows, features); NaN is a missing cell
    labels: Array  # class numbers, or a regression's values
    classes: tuple[str, ...]  # empty for a regression
    n_test: int
    image_shape: tuple[int, ...] | None = None
    table: dict[str, Any] = field(default_factory=dict)  # how columns became features
    notes: tuple[str, ...] = ()  # what the reader decided, for the user to check
    class_values: tuple[Any, ...] = ()  # the classes in the type that they came in, such as 0 and 1
    groups: Array | None = None  # numbers for the values of the column `group`
    ids: dict[str, Array] = field(default_factory=dict)  # the same, for each column of ids that could repeat
    frame: "pd.DataFrame | None" = None  # a table's feature columns, not encoded

    @cached_property
    def fingerprint(self) -> str:
        """Depends on the content alone, not on the file's name, place or format."""
        shape = (self.raw.shape, self.raw.dtype.name, self.classes, self.n_test, self.image_shape)
        digest = hashlib.sha256(repr(shape).encode())
        digest.update(np.ascontiguousarray(self.raw).data)
        digest.update(self.labels.astype("<i8" if self.classes else "<f8").data)
        if self.groups is not None:
            digest.update(self.groups.astype("<i8").data)
        if self.frame is not None:
            digest.update(self.frame.to_csv(index=False, lineterminator="\n").encode(errors="replace"))
        return digest.hexdigest()[:32]

    @property
    def n_fit(self) -> int:
        """The rows that train or validate."""
        return len(self.raw) - self.n_test

    @property
    def test_rows(self) -> tuple[Array, Array]:
        return self.raw[self.n_fit :], self.labels[self.n_fit :]

    @cached_property
    def counts(self) -> Array:
        """(classes,) how many of the `n_fit` rows each has."""
        return np.bincount(self.labels[: self.n_fit], minlength=len(self.classes))

    @cached_property
    def spread(self) -> float:
        """The standard deviation of a regression's target in those rows."""
        return float(self.labels[: self.n_fit].std())

    def splitter(self, val: float, folds: int | None) -> Splitter:
        """Says which of the first `n_fit` rows validate a seed."""
        groups = None if self.groups is None else self.groups[: self.n_fit]
        return Splitter(strata_of(self.labels[: self.n_fit], not self.classes), groups, val, folds)


def test_rows_last(target: Target, n_given: int, share: float, groups: Array | None = None) -> tuple[Array, int]:
    """The order that puts the test rows last, and their number. They are drawn, unless the last `n_given` are they."""
    if n_given:
        if share != Options.test:
            raise InputError(f"test={share:g} draws test rows, and this data comes with its own. Leave it out.")
        return np.arange(len(target.labels)), n_given
    held = Splitter(strata_of(target.labels, not target.classes), groups, share).held()
    return np.argsort(held, kind="stable"), int(held.sum())
