"""The ways in that a user's own package named `experiments` cannot hide: the command, and Hydra's sweepers.

This folder is installed at the top level, since Hydra takes plugins only from there. Every Hydra app imports it as it
starts, so it must stay light and never raise.
"""

import sys
from importlib.util import find_spec
from pathlib import Path


def script() -> None:
    """The command `mlp-sweep`."""
    sys.path.insert(0, home := str(_home()))
    from experiments.workflow import console

    sys.path.remove(home)
    console.script()


def _home() -> Path:
    """The folder that holds our packages."""
    spec = find_spec("mlpcore")
    assert spec and spec.origin
    return Path(spec.origin).parents[1]
