"""Scaled, read-only splits, in the form that trains fastest."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlpcore.arrays import Array
from mlpcore.errors import InputError
from mlpcore.scaling import Scaling

SPARSE_BELOW = 0.35  # share of non-zero inputs; above it, dense matrix products win
BLOCK_CELLS = 2**18  # rows are scaled a cache-sized block at a time
PROBE_ROWS = 400


@dataclass(frozen=True)
class SparseRows:
    """Only the non-zero cells of a matrix. Row r is at starts[r]:starts[r + 1] of the other two."""

    starts: Array
    columns: Array
    values: Array
    n_columns: int

    @classmethod
    def of(cls, dense: Array) -> "SparseRows":
        n_rows, n_columns = dense.shape
        cells = np.flatnonzero(dense.astype(bool, copy=False))
        starts = np.searchsorted(cells, np.arange(n_rows + 1) * n_columns)
        columns = np.tile(np.arange(n_columns, dtype=np.uint16), n_rows).take(cells)
        return cls(starts, columns, dense.take(cells), n_columns)

    @classmethod
    def stack(cls, parts: list["SparseRows"]) -> "SparseRows":
        starts = np.concatenate([[0], *(np.diff(part.starts) for part in parts)]).cumsum()
        columns = np.concatenate([part.columns for part in parts])
        return cls(starts, columns, np.concatenate([part.values for part in parts]), parts[0].n_columns)

    @classmethod
    def of_ones(cls, starts: Array, columns: Array, n_columns: int, dtype: str) -> "SparseRows":
        """Cells that are all 1, whose values take no memory."""
        return cls(starts, columns, np.broadcast_to(np.ones(1, dtype), len(columns)), n_columns)

    @property
    def are_ones(self) -> bool:
        """Whether it was made by `of_ones`."""
        return self.values.strides == (0,) and self.values[:1].tolist() == [1]

    def __reduce__(self) -> tuple[Any, ...]:
        if self.are_ones:  # pickle would write out each of them
            return SparseRows.of_ones, (self.starts, self.columns, self.n_columns, self.values.dtype.name)
        return SparseRows, (self.starts, self.columns, self.values, self.n_columns)

    def __getitem__(self, rows: Array) -> Array:
        """These rows, dense again."""
        begins = self.starts[rows]
        counts = self.starts[rows + 1] - begins
        cells = np.arange(counts.sum()) + np.repeat(begins - (counts.cumsum() - counts), counts)
        dense = np.zeros(len(rows) * self.n_columns, self.values.dtype)
        row_starts = np.repeat(np.arange(len(rows)) * self.n_columns, counts)
        dense[row_starts + self.columns[cells]] = self.values[cells]
        return dense.reshape(len(rows), self.n_columns)


@dataclass(frozen=True)
class Examples:
    inputs: Array | SparseRows  # either way, `inputs[rows]` is dense
    labels: Array  # class numbers, or a regression's standardised targets
    class_weights: Array | None = None  # (classes,) how much the loss of each one's rows counts

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True)
class Dataset:
    splits: dict[str, Examples]  # train, and val and test where there are such rows
    probe: Examples  # a few training rows, dense, on which health is measured
    scaling: Scaling
    n_features: int  # the network's inputs
    n_classes: int  # 0 for a regression
    image_shape: tuple[int, ...] | None

    def weighted(self, class_weights: Array) -> "Dataset":
        """The same rows, with the loss of each multiplied by the weight of its class."""
        splits = {name: replace(examples, class_weights=class_weights) for name, examples in self.splits.items()}
        return replace(self, splits=splits)


def prepare(
    raw: Array,
    labels: Array,
    *,
    n_classes: int,
    n_test: int = 0,
    val: float = 0.0,
    inputs: str = "raw",
    dtype: str = "float32",
    image_shape: tuple[int, ...] | None = None,
    held: Array | None = None,
) -> Dataset:
    """Split and scale rows, which keep their order. Scaling is learnt from the training rows alone.

    Args:
        raw: (rows, features), with NaN for a missing cell.
        labels: (rows,) class numbers, or a regression's targets.
        n_classes: 0 for a regression.
        n_test: this many of the last rows are the test set.
        val: the share of the others that is held out for validation.
        inputs: the kind of scaling, as in `Spec` but not `auto`.
        dtype: the precision of the inputs.
        image_shape: what a row unfolds to, if it is an image.
        held: (rows - n_test,) true for the validation rows, in place of `val`.
    """
    n_fit = len(raw) - n_test
    if held is None:
        held = hold_out(labels[:n_fit] if n_classes else np.zeros(n_fit, int), val)
        if val and not held.any():
            raise InputError("No class has enough rows to spare one for validation. Add rows, or use val=0.")
    if held.shape != (n_fit,) or held.dtype != bool or held.all():
        raise InputError(f"held must be true or false for each of {n_fit:,} rows, and leave some to train on.")
    rows = {"train": np.flatnonzero(~held), "val": np.flatnonzero(held), "test": np.arange(n_fit, len(raw))}
    scaling = Scaling.fit(inputs, raw, rows["train"], images=image_shape is not None)
    if not n_classes:
        targets = labels[rows["train"]].astype(np.float64)
        spread = float(targets.std()) if np.ptp(targets) else 1.0
        scaling = replace(scaling, target_mean=float(targets.mean()), target_spread=spread)
        labels = (labels.astype(np.float64) - scaling.target_mean) / spread
    sample = np.random.default_rng(0).permutation(rows["train"])[:PROBE_ROWS]
    probe = Examples(scaling.apply(raw[sample], dtype), labels[sample])
    n_features = raw.shape[1] + scaling.pieces.shape[1]
    sparse = n_features <= 2**16 and np.mean(probe.inputs != 0) < SPARSE_BELOW

    def scaled(chosen: Array) -> Array | SparseRows:
        step = BLOCK_CELLS // n_features + 1
        blocks = [slice(at, at + step) for at in range(0, len(chosen), step)]
        if sparse:
            kind = "bool" if scaling.binary else dtype
            cells = SparseRows.stack([SparseRows.of(scaling.apply(raw[chosen[block]], kind)) for block in blocks])
            return SparseRows.of_ones(cells.starts, cells.columns, n_features, dtype) if scaling.binary else cells
        dense = np.empty((len(chosen), n_features), dtype)
        for block in blocks:
            dense[block] = scaling.apply(raw[chosen[block]], dtype)
        return dense

    splits = {name: Examples(scaled(chosen), labels[chosen]) for name, chosen in rows.items() if len(chosen)}
    return Dataset(splits, probe, scaling, n_features, n_classes, image_shape)


def hold_out(labels: Array, share: float) -> Array:
    """Mark that share of each class, the same rows every time, leaving each class a row on both sides."""
    held = np.zeros(len(labels), bool)
    if not share:
        return held
    counts = np.bincount(labels)
    # Rounding the running total, rather than each class, keeps the overall share exact.
    quotas = np.diff(np.rint(counts.cumsum() * share), prepend=0).clip(1, counts - 1).astype(int)
    # Rows are drawn before they are grouped, so the split does not depend on what the classes are called.
    shuffled = np.random.default_rng(0).permutation(len(labels))
    by_class = np.split(shuffled[np.argsort(labels[shuffled], kind="stable")], counts.cumsum()[:-1])
    for members, quota in zip(by_class, quotas, strict=True):
        held[members[: max(quota, 0)]] = True
    return held
