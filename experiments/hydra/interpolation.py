"""Resolving OmegaConf's interpolations, such as ${lr}, in plain values."""

import re
from typing import Any

from omegaconf import DictConfig, OmegaConf

from experiments.core.run_keys import RUN_KEYS
from experiments.core.trial import Settings
from experiments.hydra.errors import CONFIG_ERRORS, as_input_error
from mlpcore.errors import InputError

REFERENCE = re.compile(r"(?<!\\)\$\{([\w.]+)\}")  # ${key}, unless a backslash escapes it
INNERMOST = re.compile(r"(?<!\\)\$\{(?!\.)[^${}]*\}")  # also a resolver's, but not a relative one such as ${.lr}
AS_TEXT = r"If ${...} is meant as text, put a backslash before it: \${...}"


def has_interpolation(value: Any) -> bool:
    return isinstance(value, str | list | dict) and "${" in str(value)


def resolve(values: dict[str, Any], others: dict[str, Any]) -> dict[str, Any]:
    """Fill in each ${key} in `values`. It may name another of them, or one of the `others`.

    Raises InputError for one that resolves to nothing.

    >>> resolve({"name": "lr_${lr}"}, {"lr": 0.2})
    {'name': 'lr_0.2'}
    """
    unresolved = [name for name, value in values.items() if has_interpolation(value)]
    if not unresolved:
        return values  # making an OmegaConf config takes longer than some trials
    try:
        config = OmegaConf.create(others | values, flags={"allow_objects": True})
        for name in unresolved:
            _refuse_empty(name, values[name], config)
        filled = {name: config[name] for name in unresolved}
        return values | {
            name: OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value
            for name, value in filled.items()
        }
    except CONFIG_ERRORS as error:
        raise InputError(f"{str(as_input_error(error)).splitlines()[0]}\n{AS_TEXT}") from None


def _refuse_empty(name: str, value: Any, config: DictConfig) -> None:
    """Inside a text, a null would be written as None. By itself it is a value, unless it is an unset run key's."""
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            _refuse_empty(name, item, config)
    elif isinstance(value, str):
        for interpolation in INNERMOST.findall(value):
            if interpolation == value and interpolation[2:-1] not in RUN_KEYS:
                continue
            config["(probe)"] = interpolation
            if config["(probe)"] is None:
                raise InputError(f"{name} contains {interpolation}, which has no value.\n{AS_TEXT}")


class SharedValues:
    """The values that every trial shares. A run key or a list of swept values can refer only to these.

    Args:
        unswept: the fixed values, for each combination of the swept config groups.
        defaults: of every key.
        swept: the swept keys.
    """

    def __init__(self, unswept: list[Settings], defaults: Settings, swept: list[str]) -> None:
        self.values, *others = unswept
        self.defaults = defaults
        names = dict.fromkeys(name for values in unswept for name in values)
        self.differing = [name for name in names if any(other.get(name) != self.values.get(name) for other in others)]
        self.varying = swept + self.differing

    def run_keys(self) -> Settings:
        """The run keys that are set, resolved."""
        if differing := [name for name in self.differing if name in RUN_KEYS]:
            raise InputError(f"The swept config files differ in {differing[0]}. Give it one value for them all.")
        return self.resolve({name: value for name, value in self.values.items() if name in RUN_KEYS})

    def resolve(self, values: Settings) -> Settings:
        """Fill in each ${key}. Raises InputError if one names a key that varies."""
        for name, value in values.items():
            references = REFERENCE.findall(str(value)) if isinstance(value, str | list) else []
            if varying := [key for key in references if key in self.varying]:
                raise InputError(
                    f"{name} has one value for the whole sweep, so it cannot refer to the swept {varying[0]}."
                )
        return resolve(values, self.defaults | self.values)
