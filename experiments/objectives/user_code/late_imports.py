"""The user's modules that are first imported during a trial, and so were not there to be saved before it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from experiments.objectives.user_code.module_snapshot import is_users
from experiments.objectives.user_code.saved_objects import SavedObjects


@contextmanager
def late_imports_saved(saved: SavedObjects) -> Iterator[None]:
    """Save each such module as soon as it has run.

    One that changes something outside itself, such as a registry, is forgotten after the block instead. That change
    is undone with the trial's own, so the next trial must run the module again.
    """
    finder = _Finder(saved)
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        for name in finder.to_forget:
            package, _, last = name.rpartition(".")
            sys.modules.pop(name, None)
            getattr(sys.modules.get(package), "__dict__", {}).pop(last, None)


class _Finder:
    def __init__(self, saved: SavedObjects) -> None:
        self.saved = saved
        self.to_forget: list[str] = []

    def find_spec(self, name: str, *where: Any) -> ModuleSpec | None:
        """Python's import system calls this. The other finders do the finding."""
        others = sys.meta_path[sys.meta_path.index(self) + 1 :] if self in sys.meta_path else []
        specs = (finder.find_spec(name, *where) for finder in others if hasattr(finder, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec and isinstance(loader := spec.loader, SourceFileLoader) and is_users(spec.origin):
            vars(loader)["exec_module"] = lambda module: self._run(loader, module)
        return spec

    def _run(self, loader: SourceFileLoader, module: ModuleType) -> None:
        del loader.exec_module
        before = self._outside(None)
        loader.exec_module(module)
        if self._outside(len(before[0])) == before:
            self.saved.add([module])
        else:
            self.to_forget.append(module.__name__)

    def _outside(self, n_objects: int | None) -> tuple[list[int], dict[str, str], Path]:
        """`n_objects` leaves out the objects of modules that this one imported, which were saved meanwhile."""
        return self.saved.outline()[:n_objects], os.environ.copy(), Path.cwd()
