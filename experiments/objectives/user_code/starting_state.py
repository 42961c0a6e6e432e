"""Giving every trial the same starting state, by undoing what it did to the objects that the user's code can reach.

The objects are restored in place. Copies would cost more, and would part two names for one object.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from experiments.objectives.user_code.late_imports import late_imports_saved
from experiments.objectives.user_code.saved_objects import SavedObjects

READ_ONLY = re.compile(r"read-?only|write?able", re.IGNORECASE)  # in the errors of numpy, Cython and numba

T = TypeVar("T")


class StartingState:
    """The objects are saved at the first trial in each process."""

    def __init__(self) -> None:
        self._saved: SavedObjects | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return StartingState, ()

    def save(self, code: Iterable[Any], arguments: Iterable[Any] = ()) -> None:
        """Save all that these functions, modules and arguments reach. Only the first call counts."""
        self._saved = self._saved or SavedObjects(code, arguments)

    def run(self, trial: Callable[[], T], notify: Callable[[str], None]) -> T:
        """Call `trial`, and restore the objects. If it must write to a large array, it starts again with a backup."""
        assert self._saved
        try:
            with self._saved.restored(notify), late_imports_saved(self._saved):
                return trial()
        except Exception as error:
            if not (READ_ONLY.search(str(error)) and self._saved.back_up_large_arrays()):
                raise
        with self._saved.restored(notify), late_imports_saved(self._saved):
            return trial()
