"""Resolving OmegaConf's interpolations, such as ${lr}, in plain values."""

import re
from typing import Any

from omegaconf import OmegaConf

from experiments.core.run_keys import RUN_KEYS
from experiments.core.trial import Settings
from experiments.hydra.errors import CONFIG_ERRORS, as_input_error
from mlpcore.errors import InputError

REFERENCE = re.compile(r"(?<!\\)\$\{([\w.]+)\}")  # ${key}, unless a backslash escapes it


def resolve(values: dict[str, Any], others: dict[str, Any]) -> dict[str, Any]:
    """Fill in each ${key} in `values`. It may name another of them, or one of the `others`.

    >>> resolve({"name": "lr_${lr}"}, {"lr": 0.2})
    {'name': 'lr_0.2'}
    """
    unresolved = [name for name, value in values.items() if isinstance(value, str | list | dict) and "${" in str(value)]
    if not unresolved:
        return values  # making an OmegaConf config takes longer than some trials
    try:
        config = OmegaConf.create(others | values, flags={"allow_objects": True})
        filled = {name: config[name] for name in unresolved}
        return values | {
            name: OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value
            for name, value in filled.items()
        }
    except CONFIG_ERRORS as error:
        raise as_input_error(error) from None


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
                raise InputError(f"{name} is settled once for the sweep, so it cannot name {varying[0]}, which varies.")
        return resolve(values, self.defaults | self.values)
