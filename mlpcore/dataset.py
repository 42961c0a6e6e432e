"""Train, validation and test splits, scaled and stored in the dense or sparse form that trains fastest."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlpcore.arrays import Array
from mlpcore.errors import InputError
from mlpcore.scaling import Scaling

SPARSE_BELOW = 0.35  # fraction of non-zero inputs; above it, dense matrix products are faster
BLOCK_CELLS = 2**18  # rows are scaled a cache-sized block at a time
PROBE_ROWS = 400  # the size of `Dataset.probe`
_MAX_SPARSE_COLUMNS = 2**16  # `SparseRows.columns` is uint16


@dataclass(frozen=True)
class SparseRows:
    """A matrix in compressed sparse row (CSR) form.

    Attributes:
        starts: (rows + 1,) row r is stored at `starts[r]:starts[r + 1]` of `columns` and `values`.
        columns: (non-zero cells,) the column of each cell.
        values: (non-zero cells,) the value of each cell.
        n_columns: the width of the dense matrix.
    """

    starts: Array
    columns: Array
    values: Array
    n_columns: int

    @classmethod
    def of(cls, dense: Array) -> "SparseRows":
        """Compress a dense (rows, columns) matrix."""
        n_rows, n_columns = dense.shape
        cells = np.flatnonzero(dense.astype(bool, copy=False))
        starts = np.searchsorted(cells, np.arange(n_rows + 1) * n_columns)
        columns = np.tile(np.arange(n_columns, dtype=np.uint16), n_rows).take(cells)
        return cls(starts, columns, dense.take(cells), n_columns)

    @classmethod
    def stack(cls, parts: list["SparseRows"]) -> "SparseRows":
        """Concatenate matrices vertically."""
        starts = np.concatenate([[0], *(np.diff(part.starts) for part in parts)]).cumsum()
        columns = np.concatenate([part.columns for part in parts])
        return cls(starts, columns, np.concatenate([part.values for part in parts]), parts[0].n_columns)

    @classmethod
    def of_ones(cls, starts: Array, columns: Array, n_columns: int, dtype: str) -> "SparseRows":
        """Build a binary matrix. Its `values` are a single 1, broadcast, and so take no memory."""
        return cls(starts, columns, np.broadcast_to(np.ones(1, dtype), len(columns)), n_columns)

    @property
    def are_ones(self) -> bool:
        """Whether this matrix was built by `of_ones`."""
        return self.values.strides == (0,) and self.values[:1].tolist() == [1]

    def __reduce__(self) -> tuple[Any, ...]:
        if self.are_ones:  # pickle would expand the broadcast array to its full size
            return SparseRows.of_ones, (self.starts, self.columns, self.n_columns, self.values.dtype.name)
        return SparseRows, (self.starts, self.columns, self.values, self.n_columns)

    def __getitem__(self, rows: Array) -> Array:
        """Return the rows with these indices as a dense (len(rows), n_columns) array."""
        begins = self.starts[rows]
        counts = self.starts[rows + 1] - begins
        # The ranges begin:begin + count of all the rows, concatenated without a Python loop.
        cells_before = counts.cumsum() - counts
        cells = np.arange(counts.sum()) + np.repeat(begins - cells_before, counts)
        dense = np.zeros(len(rows) * self.n_columns, self.values.dtype)
        row_starts = np.repeat(np.arange(len(rows)) * self.n_columns, counts)
        dense[row_starts + self.columns[cells]] = self.values[cells]
        return dense.reshape(len(rows), self.n_columns)


@dataclass(frozen=True)
class Examples:
    """The scaled inputs and the labels of one split.

    Attributes:
        inputs: (rows, inputs), dense or sparse. In both cases, `inputs[rows]` is a dense array.
        labels: (rows,) class indices, or a regression's standardised targets.
        class_weights: (classes,) the factor on the loss of each class's rows, or None for equal weights.
    """

    inputs: Array | SparseRows
    labels: Array
    class_weights: Array | None = None

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True)
class Dataset:
    """Data that is ready to train on, as `prepare` returns it. Training never writes to it.

    Attributes:
        splits: "train", and also "val" and "test" if they have any rows.
        probe: a small dense sample of the training rows, for `health.measure`.
        scaling: the transform that turned raw rows into these inputs.
        n_features: the number of inputs to the network.
        n_classes: the number of classes, or 0 for a regression.
        image_shape: (height, width) or (height, width, channels) if each row is a flattened image.
    """

    splits: dict[str, Examples]
    probe: Examples
    scaling: Scaling
    n_features: int
    n_classes: int
    image_shape: tuple[int, ...] | None

    def weighted(self, class_weights: Array) -> "Dataset":
        """Return the same data, with each row's loss multiplied by its entry in the (classes,) `class_weights`."""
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
    training: Array | None = None,
    train_rows: int | None = None,
) -> Dataset:
    """Split rows into train, validation and test sets, and scale them.

    Rows keep their order within each split. The scaling is fitted on the training rows alone.

    Args:
        raw: (rows, features), with NaN for a missing cell.
        labels: (rows,) class indices, or a regression's targets.
        n_classes: the number of classes, or 0 for a regression.
        n_test: this many rows at the end are the test set.
        val: the fraction of the other rows that is held out for validation.
        inputs: the kind of scaling: any value of `Spec.inputs` except "auto".
        dtype: the precision of the scaled inputs.
        image_shape: (height, width) or (height, width, channels) if each row is a flattened image.
        held: (rows - n_test,) a mask of the validation rows. If it is given, `val` is ignored.
        training: (rows - n_test,) a mask of the rows that may be trained on. By default, all that are not held out.
        train_rows: train on only this many of those rows, which `subsample` chooses.

    Returns:
        The data in the form that `training.train` takes.

    Example:
        >>> raw, labels = np.arange(24.0).reshape(12, 2), np.arange(12) % 2
        >>> data = prepare(raw, labels, n_classes=2, n_test=2, val=0.2, inputs="standard")
        >>> {name: len(split) for name, split in data.splits.items()}
        {'train': 8, 'val': 2, 'test': 2}
    """
    n_fit = len(raw) - n_test
    if held is None:
        held = hold_out(labels[:n_fit] if n_classes else np.zeros(n_fit, int), val)
        if val and not held.any():
            raise InputError("No class has enough rows to spare one for validation. Add rows, or use val=0.")
    if held.shape != (n_fit,) or held.dtype != bool or held.all():
        raise InputError(f"held must be true or false for each of {n_fit:,} rows, and leave some to train on.")
    if training is not None and (training.shape != held.shape or training.dtype != bool or held[training].all()):
        raise InputError(f"training must be true or false for each of {n_fit:,} rows, and leave some to train on.")
    trained = ~held if training is None else training & ~held
    rows = {"train": np.flatnonzero(trained), "val": np.flatnonzero(held), "test": np.arange(n_fit, len(raw))}
    if train_rows is not None:
        strata = labels[rows["train"]] if n_classes else np.zeros(len(rows["train"]), int)
        rows["train"] = rows["train"][subsample(strata, train_rows)]
    scaling = Scaling.fit(inputs, raw, rows["train"], images=image_shape is not None)
    if not n_classes:
        targets = labels[rows["train"]].astype(np.float64)
        spread = float(targets.std()) if np.ptp(targets) else 1.0
        scaling = replace(scaling, target_mean=float(targets.mean()), target_spread=spread)
        labels = (labels.astype(np.float64) - scaling.target_mean) / spread
    sample = np.random.default_rng(0).permutation(rows["train"])[:PROBE_ROWS]
    probe = Examples(scaling.apply(raw[sample], dtype), labels[sample])
    n_features = raw.shape[1] + scaling.pieces.shape[1]
    sparse = n_features <= _MAX_SPARSE_COLUMNS and np.mean(probe.inputs != 0) < SPARSE_BELOW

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


def subsample(labels: Array, n_rows: int) -> Array:
    """Choose a stratified sample that has every class. A larger sample of the same labels holds each smaller one.

    Args:
        labels: (rows,) the class index of each row.
        n_rows: the size of the sample.

    Returns:
        (n_rows,) row indices, in ascending order.

    Example:
        >>> labels = np.array([0] * 80 + [1] * 20)
        >>> np.bincount(labels[subsample(labels, 10)]).tolist()
        [8, 2]
    """
    counts = np.bincount(labels)
    if not (fewest := np.count_nonzero(counts)) <= n_rows <= len(labels):
        raise InputError(
            f"train_rows={n_rows} is not allowed, since there are {len(labels):,} training rows"
            f"{f' in {fewest:,} classes' if fewest > 1 else ''}.\n"
            f"It takes {fewest:,} to {len(labels):,} here, or null for all of them."
        )
    shuffled = np.random.default_rng(0).permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    # A row's turn is the share of its class that comes before it, so all classes fill at the same pace.
    turns = np.concatenate([np.arange(count) / count for count in counts if count])
    return np.sort(by_class[np.argsort(turns, kind="stable")[:n_rows]])


def hold_out(labels: Array, share: float) -> Array:
    """Choose a stratified hold-out set. The same arguments always choose the same rows.

    A class with two rows or more gets at least one row on each side. A class with one row is never held out.

    Args:
        labels: (rows,) the class index, or other stratum, of each row.
        share: the fraction of each class to hold out.

    Returns:
        (rows,) a mask of the held-out rows.

    Example:
        >>> labels = np.array([0] * 8 + [1] * 4)
        >>> np.bincount(labels[hold_out(labels, 0.25)]).tolist()
        [2, 1]
    """
    held = np.zeros(len(labels), bool)
    if not share:
        return held
    counts = np.bincount(labels)
    # Rounding the running total, rather than each class, keeps the overall share exact.
    quotas = np.diff(np.rint(counts.cumsum() * share), prepend=0).clip(1, counts - 1).astype(int)
    # Shuffling before grouping by class makes the split independent of how the classes are numbered.
    shuffled = np.random.default_rng(0).permutation(len(labels))
    by_class = np.split(shuffled[np.argsort(labels[shuffled], kind="stable")], counts.cumsum()[:-1])
    for members, quota in zip(by_class, quotas, strict=True):
        held[members[: max(quota, 0)]] = True
    return held
