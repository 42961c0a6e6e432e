"""The type alias for numpy arrays that all signatures use."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
