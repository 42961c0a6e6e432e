"""From raw features to a network's inputs. Everything here is learnt from training rows alone."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from mlpcore.arrays import Array
from mlpcore.errors import InputError

ROBUST = ("robust", "piecewise")
SOFT_LIMIT = 3.0  # interquartile ranges
FAR = 1e6  # a soft limit is reached long before this, and its square cannot overflow
PIECES_A_COLUMN, MOST_PIECES = 16, 256  # a wide table's columns get fewer
QUANTILE_ROWS = 50_000  # enough to place the pieces


@dataclass(frozen=True)
class Scaling:
    """inputs = (raw - offset) * factor, after missing cells take `fill`; or, if `binary`, raw != 0.

    Attributes:
        fill, offset, factor: (features,), or (1,) if they are the same for all.
        target_mean, target_spread: a regression's network learns (target - mean) / spread.
        limit: unless it is 0, each input z becomes z / √(1 + (z / limit)²), which stays within it.
        pieces: (4, pieces) further inputs, each with a column, a low, a high and a mean. It rises from 0 to 1 as that
            column's input goes from low to high, less the mean. This is the piecewise-linear encoding of Gorishniy
            and others, "On Embeddings for Numerical Features in Tabular Deep Learning" (2022).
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
        """A table's columns are scaled one by one. Pixels share one scale, or rare ones would be huge."""
        if images and kind in ROBUST:
            raise InputError(f"inputs={kind} scales the columns of a table, and these are images. Use inputs=unit.")
        if not images:
            fitted = np.array([_fit(kind, column[rows]) for column in raw.T])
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
        """(rows, features) to (rows, features + pieces)."""
        if raw.dtype.kind == "f":
            raw = np.where(np.isnan(raw), self.fill, raw)
        if self.binary:
            return np.asarray(raw != 0, dtype=dtype)
        exact = np.result_type(raw.dtype, dtype)
        inputs = (raw - self.offset.astype(exact)) * self.factor.astype(exact)
        if self.limit:
            inputs = inputs.clip(-FAR, FAR)
            inputs /= np.sqrt(1 + (inputs / self.limit) ** 2)
        if self.pieces.size:
            column, low, high, mean = self.pieces.astype(exact)
            risen = ((inputs[:, column.astype(int)] - low) / (high - low)).clip(0, 1)
            inputs = np.hstack([inputs, risen - mean])
        return np.asarray(inputs, dtype=dtype)

    def in_target_units(self, standardised: Array) -> Array:
        """A regression's outputs or labels, as the target was given."""
        return standardised.astype(np.float64) * self.target_spread + self.target_mean


def _fit(kind: str, column: Array) -> tuple[float, float, float]:
    known = column[~np.isnan(column)]
    if not len(known):
        return 0.0, 0.0, 0.0
    fill = float(np.median(known)) if len(known) < len(column) else float(known.mean())
    low, high = float(known.min()), float(known.max())
    if kind in ("binary", "raw"):
        return fill, 0.0, 1.0
    if low == high:  # nothing can be learnt from it, so other values must not reach the network later
        return fill, low, 0.0
    if kind == "unit" or np.all((known == 0) | (known == 1)):  # a rare category would become a huge input
        return fill, low, 1 / (high - low)
    if kind in ROBUST:
        lower, median, upper = np.quantile(known.astype(np.float64), [0.25, 0.5, 0.75]).tolist()
        return median, median, 1 / (upper - lower or float(known.std()))
    return fill, float(known.mean()), 1 / float(known.std())


def _fit_pieces(inputs: Array) -> Array:
    """Cut each column that has more than two values at its quantiles."""
    numeric = [at for at, column in enumerate(inputs.T) if len(np.unique(column)) > 2]
    count = min(PIECES_A_COLUMN, MOST_PIECES // max(len(numeric), 1))
    pieces = []
    for at in numeric if count > 1 else ():
        # Rounding merges edges too close for single precision to tell apart.
        edges = np.unique(np.quantile(inputs[:, at], np.linspace(0, 1, count + 1)).round(4))
        for low, high in pairwise(edges):
            pieces.append((at, low, high, np.interp(inputs[:, at], (low, high), (0, 1)).mean()))
    return np.array(pieces).reshape(-1, 4).T


def most_inputs(kind: str, n_features: int) -> int:
    """The most inputs that this kind of scaling makes of so many features."""
    return n_features + (min(PIECES_A_COLUMN * n_features, MOST_PIECES) if kind == "piecewise" else 0)


def _fit_pixels(kind: str, pixels: Array) -> tuple[float, float, float]:
    if kind == "unit":
        offset = float(pixels.min())
        spread = float(pixels.max()) - offset
    else:
        offset = float(pixels.mean(dtype=np.float64))
        blocks = np.array_split(pixels, len(pixels) // 1024 + 1)  # `std` would copy all of it as float64
        spread = float(np.sqrt(sum(np.square(block - offset).sum() for block in blocks) / pixels.size))
    return 0.0, offset, 1 / spread if spread else 0.0
