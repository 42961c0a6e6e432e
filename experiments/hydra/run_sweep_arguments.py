"""The arguments of `run_sweep`, as overrides for planning and as text for the report."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from experiments.core.limits import MAX_TRIALS, check_trials
from experiments.core.parameters import Parameters
from experiments.core.plain_values import is_plain
from experiments.hydra.overrides import Assignment, escape_unknown_references, quote_text_values
from mlpcore.errors import InputError


def as_grids(given: Any) -> list[dict[str, Any]]:
    """One grid or several, as a list. Each iterator becomes a list too, since it can be read only once."""
    grids = list(given) or [{}] if isinstance(given, list | tuple) else [{} if given is None else given]
    if not all(hasattr(grid, "items") for grid in grids):
        raise InputError("A grid is a dict, such as {'lr': [0.1, 0.01]}. Give run_sweep one, or a list of them.")

    def listed(values: Any) -> Any:
        if len(grids) == 1 or isinstance(values, str):
            return list(itertools.islice(values, MAX_TRIALS + 1)) if isinstance(values, Iterator) else values
        is_one = hasattr(values, "get_params") or not isinstance(values, Iterable)  # a pipeline can be iterated
        return [values] if is_one else list(map(_builtin, itertools.islice(values, MAX_TRIALS + 1)))

    return [{key: listed(values) for key, values in grid.items()} for grid in grids]


def joined(grids: list[dict[str, Any]]) -> dict[str, Any]:
    """One grid with every value that any of them gives a key."""
    if len(grids) == 1:
        return grids[0]
    union: dict[str, Any] = {}
    for key, values in (entry for grid in grids for entry in grid.items()):
        if not values:
            raise InputError(f"A grid gives {key} no values. Leave the key out of that grid.")
        if isinstance(values, str) or isinstance(union.get(key), str):
            if union.setdefault(key, values) != values:
                raise InputError(f"The grids give {key} different ranges. Give it lists, or the same text in each.")
        else:
            union[key] = [*union.get(key, ()), *values]
    return union


def names_command(grid: Mapping[str, Any], keywords: Mapping[str, Any]) -> bool:
    """Whether `command` is what to run. Beside an objective, which a study may name, it is a parameter of that."""
    has_objective = "objective" in grid or keywords.get("objective") is not None
    may_be_studys = "study" in keywords and not isinstance(keywords.get("command"), list | tuple)
    return "command" in keywords and not has_objective and not may_be_studys


def command_words(command: Any) -> list[str]:
    if not isinstance(command, list | tuple) or not all(isinstance(word, str | Path | Real) for word in command):
        raise InputError('command is a list of words, and is run without a shell: command=["python", "train.py"].')
    return list(map(str, command))


def as_given(key: str, value: Any, given: Any, parameters: Parameters) -> Any:
    """The one of a grid's `given` values that became this canonical `value`, or else the value as it is typed."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        text = parameters.format(value)
        for candidate in given:
            if parameters.format(parameters.canonical(key, _builtin(candidate))) == text:
                return candidate
    if isinstance(value, tuple) and not parameters.takes_objects:  # the network's hidden layers
        return value[0] if len(value) == 1 else list(value)
    return value


def as_overrides(grid: Mapping[str, Any], keywords: Mapping[str, Any]) -> list[str | Assignment]:
    """The swept keys of `grid`, and then the fixed ones of `keywords`."""
    if both := set(grid) & set(keywords):
        raise InputError(f"{both.pop()} is both in the grid and a keyword. Give it once.")
    swept = [_swept(key, values) for key, values in grid.items()]
    return swept + [_fixed(key, value) for key, value in keywords.items()]


def as_call(grids: list[dict[str, Any]], keywords: Mapping[str, Any]) -> str:
    """The call as its user might have written it.

    >>> as_call([{"lr": [0.1, 0.2]}], {"seeds": 3})
    "run_sweep({'lr': [0.1, 0.2]}, seeds=3)"
    """
    entries = [", ".join(f"{key!r}: {_values_text(values)}" for key, values in grid.items()) for grid in grids]
    swept = ", ".join(f"{{{text}}}" for text in entries)
    fixed = [f"{key}={_value_text(key, value)}" for key, value in keywords.items()]
    return f"run_sweep({', '.join([f'[{swept}]' if grids[1:] else swept, *fixed])})"


def _fixed(key: str, value: Any) -> str | Assignment:
    if key.startswith(("hydra.", "hydra/")):
        return f"{key}={value}"
    return Assignment(key, escape_unknown_references(key, value) if isinstance(value, str) else _builtin(value))


def _swept(key: str, values: Any) -> str | Assignment:
    if isinstance(values, str):
        return quote_text_values(f"{key}={values}")
    if not isinstance(values, Iterable):
        return _fixed(key, values)
    listed = list(itertools.islice(values, MAX_TRIALS + 1))
    if not listed:
        raise InputError(f"The grid gives {key} no values. For no hidden layer, write {{'hidden': [[]]}}.")
    check_trials(len(listed))
    return Assignment(key, list(map(_builtin, listed)), swept=True)


def _builtin(value: Any) -> Any:
    """A numpy scalar as a Python number, and a path as text."""
    if isinstance(value, np.generic):
        return value.item()
    return str(value) if isinstance(value, Path) else value


def _values_text(values: Any) -> str:
    if not isinstance(values, list | tuple | np.ndarray):
        return repr(values)
    return f"[{', '.join(getattr(value, '__name__', None) or repr(_builtin(value)) for value in values)}]"


def _value_text(key: str, value: Any) -> str:
    """An object cannot be written out, so its name stands for it, or else the key's."""
    if is_plain(_builtin(value)):
        return repr(_builtin(value))
    if key == "command" and isinstance(value, list | tuple):
        return repr(list(map(_builtin, value)))
    return str(getattr(value, "__name__", key)).replace("<lambda>", key)
