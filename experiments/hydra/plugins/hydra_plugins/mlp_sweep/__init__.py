"""Our Hydra plugin, which must find our package even if a user has one named `experiments`.

This folder is installed at the top level, since Hydra takes plugins only from there. Every Hydra app imports it as it
starts, so it must stay light and never raise.
"""

import importlib
import pickle
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any


def import_ours() -> None:
    """Import our package `experiments`, whatever else of that name is on the path."""
    spec = find_spec("mlpcore")
    assert spec
    assert spec.origin
    home = Path(spec.origin).parents[1]
    sys.path.insert(0, str(home))
    try:
        package = importlib.import_module("experiments")
    finally:
        sys.path.remove(str(home))
    place = Path(next(iter(getattr(package, "__path__", ())), None) or str(package.__file__))
    if place.resolve() != (home / "experiments").resolve():
        print(
            f"Error: Your code imports experiments, meaning {place}, and mlp-sweep has a package of the same name.\n"
            "One process cannot hold both. Rename yours.",
            file=sys.stderr,
        )
        sys.exit(2)


class PortableTask:
    """Wraps a task function, so that a job's process imports our package before it unpickles the function."""

    def __init__(self, task: Any) -> None:
        self.task, self.pickled = task, b""

    def __call__(self, config: Any) -> Any:
        return self.task(config)

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle  # every Hydra app imports this module, so it must load fast

        self.pickled = self.pickled or cloudpickle.dumps(self.task)  # once, though each job gets a copy
        return _unpickle, (self.pickled,)


def _unpickle(pickled: bytes) -> Any:
    import_ours()
    return pickle.loads(pickled)
