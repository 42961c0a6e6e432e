"""Imputation and scaling of raw features, fitted on the training rows alone."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from mlpcore.arrays import Array
from mlpcore.errors import InputError

ROBUST = ("robust", "piecewise")  # the kinds of scaling that use the median and the interquartile range
SOFT_LIMIT = 3.0  # their `Scaling.limit`, in interquartile ranges
FAR = 1e6  # inputs are first clipped here: far beyond the soft limit, but small enough to square without overflow
PIECES_A_COLUMN, MOST_PIECES = 16, 256  # piecewise-linear bins per column and in all; a wide table gets fewer each
QUANTILE_ROWS = 50_000  # a sample of this size is enough to place the bins


@dataclass(frozen=True)
class Scaling:
    """A fitted transform from raw features to network inputs: `(raw - offset) * factor`.

    `fill`, `offset` and `factor` have the shape (features,), or (1,) if all features share one value.

    Attributes:
        binary: if true, the inputs are `raw != 0` instead.
        fill: replaces missing cells before anything else is done.
        offset: is subtracted from each feature.
        factor: then multiplies each feature.
        target_mean: a regression's network learns `(target - target_mean) / target_spread`.
        target_spread: the standard deviation of a regression's target.
        limit: unless it is 0, each input z is softly clipped to ±limit, as z / √(1 + (z / limit)²).
        pieces: (4, pieces) the column, low edge, high edge and mean of each extra input. The extra input rises from 0
            to 1 as its column goes from low to high, and then has its mean subtracted. This is the piecewise-linear
            encoding of Gorishniy and others, "On Embeddings for Numerical Features in Tabular Deep Learning" (2022).

    Example:
        >>> raw = np.array([[0.0], [2.0], [8.0]])
        >>> scaling = Scaling.fit("unit", raw, rows=np.arange(3), images=False)
        >>> scaling.apply(np.array([[2.0], [4.0]]), "float32").tolist()
        [[0.25], [0.5]]
    """

    binary: bool
    fill: Array
    offset: Array
    factor: Array
    target_mean: float = 0.0
    target_spread: float = 1.0
    limit: float = 0.0
    pieces: Array = field(default_factory=lambda: np.zeros((4, 0)))

    @classmethod
    def fit(cls, kind: str, raw: Array, rows: Array, images: bool) -> "Scaling":
        """Fit a scaling to the training rows.

        Args:
            kind: any value of `Spec.inputs` except "auto".
            raw: (rows, features), with NaN for a missing cell.
            rows: the indices of the training rows.
            images: if true, all pixels share one scale, because a pixel that is rarely lit would otherwise become a
                huge input. If false, each column is scaled separately.
        """
        if images and kind in ROBUST:
            raise InputError(f"inputs={kind} scales the columns of a table, and these are images. Use inputs=unit.")
        if not images:
            fitted = np.array([_fit_column(kind, column[rows]) for column in raw.T])
        elif kind in ("binary", "raw"):
            fitted = np.array([[0.0, 0.0, 1.0]])
        else:
            fitted = np.array([_fit_pixels(kind, raw[rows])])
        fill, offset, factor = fitted.T.copy()
        scaling = cls(kind == "binary", fill, offset, factor, limit=SOFT_LIMIT if kind in ROBUST else 0.0)
        if kind != "piecewise":
            return scaling
        sample = rows[:: len(rows) // QUANTILE_ROWS + 1]
        return replace(scaling, pieces=_fit_pieces(scaling.apply(raw[sample], "float64")))

    def apply(self, raw: Array, dtype: str) -> Array:
        """Transform (rows, features) raw rows to (rows, features + pieces) inputs of type `dtype`."""
        if raw.dtype.kind == "f":
            raw = np.where(np.isnan(raw), self.fill, raw)
        if self.binary:
            return np.asarray(raw != 0, dtype=dtype)
        precision = np.result_type(raw.dtype, dtype)
        inputs = (raw - self.offset.astype(precision)) * self.factor.astype(precision)
        if self.limit:
            inputs = inputs.clip(-FAR, FAR)
            inputs /= np.sqrt(1 + (inputs / self.limit) ** 2)
        if self.pieces.size:
            column, low, high, mean = self.pieces.astype(precision)
            ramps = ((inputs[:, column.astype(int)] - low) / (high - low)).clip(0, 1)
            inputs = np.hstack([inputs, ramps - mean])
        return np.asarray(inputs, dtype=dtype)

    def in_target_units(self, standardised: Array) -> Array:
        """Undo the standardisation of a regression's outputs or labels."""
        return standardised.astype(np.float64) * self.target_spread + self.target_mean


def _fit_column(kind: str, column: Array) -> tuple[float, float, float]:
    """Return the fill, offset and factor of one column."""
    known = column[~np.isnan(column)]
    if not len(known):
        return 0.0, 0.0, 0.0
    fill = float(np.median(known)) if len(known) < len(column) else float(known.mean())
    low, high = float(known.min()), float(known.max())
    if kind in ("binary", "raw"):
        return fill, 0.0, 1.0
    if low == high:  # a constant column teaches nothing, so a factor of 0 hides any later values from the network
        return fill, low, 0.0
    if kind == "unit" or np.all((known == 0) | (known == 1)):  # standardising a rare 0/1 category would make it huge
        return fill, low, 1 / (high - low)
    if kind in ROBUST:
        lower, median, upper = np.quantile(known.astype(np.float64), [0.25, 0.5, 0.75]).tolist()
        return median, median, 1 / (upper - lower or float(known.std()))
    return fill, float(known.mean()), 1 / float(known.std())


def _fit_pieces(inputs: Array) -> Array:
    """Cut each column that has more than two values into quantile bins. Returns `Scaling.pieces`."""
    numeric = [at for at, column in enumerate(inputs.T) if len(np.unique(column)) > 2]
    count = min(PIECES_A_COLUMN, MOST_PIECES // max(len(numeric), 1))
    if count <= 1:  # too many columns to give each of them two bins
        numeric = []
    pieces = []
    for at in numeric:
        # Rounding merges edges too close for single precision to tell apart.
        edges = np.unique(np.quantile(inputs[:, at], np.linspace(0, 1, count + 1)).round(4))
        for low, high in pairwise(edges):
            pieces.append((at, low, high, np.interp(inputs[:, at], (low, high), (0, 1)).mean()))
    return np.array(pieces).reshape(-1, 4).T


def most_inputs(kind: str, n_features: int) -> int:
    """Return an upper bound on the number of network inputs that scaling of this `kind` makes from `n_features`."""
    return n_features + (min(PIECES_A_COLUMN * n_features, MOST_PIECES) if kind == "piecewise" else 0)


def _fit_pixels(kind: str, pixels: Array) -> tuple[float, float, float]:
    """Return the fill, offset and factor that all pixels share."""
    if kind == "unit":
        offset = float(pixels.min())
        spread = float(pixels.max()) - offset
    else:
        offset = float(pixels.mean(dtype=np.float64))
        blocks = np.array_split(pixels, len(pixels) // 1024 + 1)  # `std` would copy all of it as float64
        spread = float(np.sqrt(sum(np.square(block - offset).sum() for block in blocks) / pixels.size))
    return 0.0, offset, 1 / spread if spread else 0.0
