"""A list of grids, as the values and the run keys `when` and `skip` of one space."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from experiments.core.conditions import Match, as_conditions
from experiments.core.parameters import Parameters
from experiments.core.run_keys import Options
from experiments.core.trial import Settings
from experiments.hydra.swept_values import Values
from experiments.objectives.user_code.parameters import REQUIRED
from mlpcore.errors import InputError


def with_grids(
    grids: list[Settings],
    swept: dict[str, Values],
    options: Options,
    parameters: Parameters,
    unswept: Settings,
    groups: Sequence[str],
) -> tuple[dict[str, Values], Options]:
    """The swept values and the run keys that try each grid, and nothing else.

    Args:
        grids: as the user gave them, with the keys as the tables spell them.
        swept: every value that any of them gives a key.
        options: the run keys.
        parameters: the keys of the objective.
        unswept: the value that each key has where no grid sets it.
        groups: the names of the config groups.
    """
    if clash := next((name for name in ("when", "zip", "ablate") if getattr(options, name)), None):
        raise InputError(f"A list of grids already says which values go together. Leave out {clash}, or give one grid.")
    if unlisted := [key for grid in grids for key in grid if key not in swept]:
        raise InputError(f"In a list of grids, {unlisted[0]} must be a key of the objective, with a list of values.")

    def levels(key: str, given: Any) -> list[Any]:
        if isinstance(given, str):  # it is the same in every grid. An interval counts as one level
            return values if isinstance(values := swept[key], list) else [values]
        return list(given) if key in groups else [parameters.canonical(key, value) for value in given]

    def default(key: str, grid: Match) -> Any:
        step, _, name = key.rpartition("__")
        own = grid[step][0].get_params() if hasattr(grid.get(step, [None])[0], "get_params") else {}
        value = own.get(name, unswept.get(key, REQUIRED))
        if value is REQUIRED or key in groups or not isinstance(values := swept[key], list):
            raise InputError(f"Only some grids have {key}, and no other key tells them apart. Give it in each.")
        value = parameters.canonical(key, value)
        swept[key] = [*values, value]
        return value

    swept = dict(swept)
    when, skip = as_conditions([{key: levels(key, given) for key, given in grid.items()} for grid in grids], default)
    return swept, replace(options, when=when or None, skip=(*options.skip, *skip))
