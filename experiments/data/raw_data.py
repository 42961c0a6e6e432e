"""`RawData`, a loaded data set before any scaling, and the options for loading one."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from experiments.core.run_keys import Options
from experiments.data.splits import Splitter, strata_of
from experiments.data.targets import Target
from mlpcore.arrays import Array
from mlpcore.errors import InputError

if TYPE_CHECKING:
    import pandas as pd  # only for an annotation, to save start-up time


@dataclass(frozen=True)
class ReadOptions:
    """The settings that say how data is read. All but `as_frame` are keys of a sweep.

    Attributes:
        label: the table column to predict.
        encoding: a text file's encoding, or None to detect it.
        decimal: "point" or "comma", or None to detect it.
        task: "classification", "regression", or "auto" to decide from the labels.
        test: the fraction of rows to draw as the test set, if the data comes without one.
        group: a column whose equal values must stay on one side of every split.
        drop: columns that must not become features.
        as_frame: whether to fill in `RawData.frame`.
        time: a column of dates or numbers, in whose order the rows are split.
        dates: columns of dates that become features.
    """

    label: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    task: str = Options.task
    test: float = Options.test
    group: str | None = None
    drop: tuple[str, ...] = ()
    as_frame: bool = False
    time: str | None = None
    dates: tuple[str, ...] = ()


@dataclass(frozen=True)
class RawData:
    """A data set as unscaled features and labels. Each array has a row for each example, with the test rows last.

    Attributes:
        raw: (rows, features), with NaN for a missing cell, categories one-hot encoded, and images flattened.
        labels: (rows,) class indices, or a regression's targets.
        classes: the names of the classes. It is empty for a regression.
        n_test: the number of test rows.
        image_shape: (height, width) or (height, width, channels) if each row is a flattened image.
        table: how a table's columns became features, so that new rows can be encoded in the same way. It is empty for
            other data. `to_examples.read_table` lists its entries.
        notes: what the reader guessed or skipped, for the user to check.
        class_values: the classes in their original type, such as the integers 0 and 1.
        groups: (rows,) an integer code for each row's value in the `group` column.
        ids: (rows,) integer codes for each id column whose values could be on both sides of a split.
        frame: a table's feature columns before encoding, if `ReadOptions.as_frame` asked for them.
        times: (rows,) each row's place in the order of the `time` column. Rows of the same time share a place.
        dates: without `time`, (rows,) times for each column that holds dates, with NaN for a row that was not read.

    Example:
        >>> source = RawData(np.zeros((5, 2)), np.array([0, 1, 1, 0, 1]), classes=("no", "yes"), n_test=2)
        >>> source.n_fit, source.counts.tolist()
        (3, [1, 2])
    """

    raw: Array
    labels: Array
    classes: tuple[str, ...]
    n_test: int
    image_shape: tuple[int, ...] | None = None
    table: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    class_values: tuple[Any, ...] = ()
    groups: Array | None = None
    ids: dict[str, Array] = field(default_factory=dict)
    frame: "pd.DataFrame | None" = None
    times: Array | None = None
    dates: dict[str, Array] = field(default_factory=dict)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the content. It does not depend on the file's name, location or format."""
        shape = (self.raw.shape, self.raw.dtype.name, self.classes, self.n_test, self.image_shape)
        digest = hashlib.sha256(repr(shape).encode())
        digest.update(np.ascontiguousarray(self.raw).data)
        digest.update(self.labels.astype("<i8" if self.classes else "<f8").data)
        if self.groups is not None:
            digest.update(self.groups.astype("<i8").data)
        if self.times is not None:
            digest.update(b"times" + self.times.astype("<i8").tobytes())
        if self.frame is not None:
            digest.update(self.frame.to_csv(index=False, lineterminator="\n").encode(errors="replace"))
        return digest.hexdigest()[:32]

    @property
    def n_fit(self) -> int:
        """The number of training and validation rows, which come first."""
        return len(self.raw) - self.n_test

    @property
    def test_rows(self) -> tuple[Array, Array]:
        """The test set's (n_test, features) features and (n_test,) labels."""
        return self.raw[self.n_fit :], self.labels[self.n_fit :]

    @cached_property
    def counts(self) -> Array:
        """(classes,) the number of training and validation rows in each class."""
        return np.bincount(self.labels[: self.n_fit], minlength=len(self.classes))

    @cached_property
    def spread(self) -> float:
        """The standard deviation of a regression's target over the training and validation rows."""
        return float(self.labels[: self.n_fit].std())

    def splitter(self, val: float, folds: int | None) -> Splitter:
        """Make the `Splitter` that divides the first `n_fit` rows into training and validation rows.

        Args:
            val: the fraction to hold out for validation.
            folds: the number of cross-validation folds to use instead, or None.
        """
        groups = None if self.groups is None else self.groups[: self.n_fit]
        times = None if self.times is None else self.times[: self.n_fit]
        return Splitter(strata_of(self.labels[: self.n_fit], not self.classes), groups, val, folds, times)

    def in_time_order(self) -> "RawData":
        """Sort the rows by `times`, and then by their content. So the order of a file's rows changes no result."""
        if self.times is None:
            return self
        groups = () if self.groups is None else (self.groups,)
        is_test = np.arange(len(self.raw)) >= self.n_fit
        order = np.lexsort((*groups, self.labels, *self.raw.T, self.times, is_test))
        return replace(
            self,
            raw=self.raw[order],
            labels=self.labels[order],
            groups=None if self.groups is None else self.groups[order],
            ids={name: codes[order] for name, codes in self.ids.items()},
            frame=None if self.frame is None else self.frame.iloc[order].reset_index(drop=True),
            times=self.times[order],
        )


def order_test_rows_last(
    target: Target, n_given: int, share: float, groups: Array | None = None, times: Array | None = None
) -> tuple[Array, int]:
    """Choose the test rows.

    Args:
        target: the labels of all rows, by which the draw is stratified.
        n_given: the size of a test set that came with the data and is already last, or 0.
        share: the fraction of rows to draw if `n_given` is 0.
        groups: (rows,) group numbers. No group is split.
        times: (rows,) if given, the test rows are the latest.

    Returns:
        The rows' positions with the test rows last, and the number of test rows. With both `groups` and `times`, a row
        is left out if its time is on one side and its group on the other.
    """
    if n_given:
        if share != Options.test:
            raise InputError(f"test={share:g} draws test rows, and this data comes with its own. Leave it out.")
        return np.arange(len(target.labels)), n_given
    splitter = Splitter(strata_of(target.labels, not target.classes), groups, share, times=times)
    training, held = np.flatnonzero(splitter.training()), np.flatnonzero(splitter.held())
    if times is not None and share and not (len(training) and len(held)):
        raise InputError("With time and group, no test rows are both later and of other groups. Leave one of them out.")
    return np.concatenate([training, held]), len(held)
