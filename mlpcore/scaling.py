"""From raw features to a network's inputs. Everything here is learnt from training rows alone."""

from dataclasses import dataclass

import numpy as np

from mlpcore.arrays import Array


@dataclass(frozen=True)
class Scaling:
    """inputs = (raw - offset) * factor, after missing cells take `fill`; or, if `binary`, raw != 0.

    A regression's network learns (target - target_mean) / target_spread.
    """

    binary: bool
    fill: Array
    offset: Array
    factor: Array
    target_mean: float = 0.0
    target_spread: float = 1.0

    @classmethod
    def fit(cls, kind: str, raw: Array, rows: Array, images: bool) -> "Scaling":
        """A table's columns are scaled one by one. Pixels share one scale, or rare ones would be huge."""
        if not images:
            fitted = np.array([_fit(kind, column[rows]) for column in raw.T])
        elif kind in ("binary", "raw"):
            fitted = np.array([[0.0, 0.0, 1.0]])
        else:
            fitted = np.array([_fit_pixels(kind, raw[rows])])
        return cls(kind == "binary", *fitted.T.copy())

    def apply(self, raw: Array, dtype: str) -> Array:
        if raw.dtype.kind == "f":
            raw = np.where(np.isnan(raw), self.fill, raw)
        if self.binary:
            return np.asarray(raw != 0, dtype=dtype)
        exact = np.result_type(raw.dtype, dtype)
        return np.asarray((raw - self.offset.astype(exact)) * self.factor.astype(exact), dtype=dtype)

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
    return fill, float(known.mean()), 1 / float(known.std())


def _fit_pixels(kind: str, pixels: Array) -> tuple[float, float, float]:
    if kind == "unit":
        offset = float(pixels.min())
        spread = float(pixels.max()) - offset
    else:
        offset = float(pixels.mean(dtype=np.float64))
        blocks = np.array_split(pixels, len(pixels) // 1024 + 1)  # `std` would copy all of it as float64
        spread = float(np.sqrt(sum(np.square(block - offset).sum() for block in blocks) / pixels.size))
    return 0.0, offset, 1 / spread if spread else 0.0
