"""What is compared."""

import math
from dataclasses import dataclass

from experiments.core.trial import Result


@dataclass(frozen=True)
class Metric:
    """A score, with all that is needed to rank on it and to write it.

    `name` is its column, and `title` its name in a sentence. A `percent` metric is a share from 0 to 1, whose
    differences are written in points. A difference below `margin`, in the metric's own units, counts as none.
    A diverged trial scores `diverged`, or, if that is None, the worst that any other trial did.
    """

    name: str
    title: str
    minimize: bool = False
    percent: bool = False
    margin: float = 0.0
    diverged: float | None = None

    @property
    def sign(self) -> int:
        """Times this, higher is better."""
        return -1 if self.minimize else 1

    def of(self, result: Result) -> float | None:
        """A trial's score. None if it failed or diverged."""
        value = result.scores.get(self.name, math.nan)
        return value if math.isfinite(value) else None


def amount(value: float, digits: int = 4) -> str:
    """To so many digits, and a large one as people write it: 182,400 rather than 1.824e+05."""
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.0f}" if 10**digits <= abs(rounded) < 1e12 else f"{value:.{digits}g}"
