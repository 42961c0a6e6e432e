"""The keys of a user's code. They take any value, and one whose name is taken is spelt `params.NAME`."""

import inspect
import re
from typing import Any

from experiments.core.parameters import Parameters
from experiments.core.plain_values import READS_AS_OTHER_TYPE, as_typed, is_plain
from experiments.core.run_keys import RUN_KEYS
from experiments.core.trial import Settings
from mlpcore.errors import InputError

REQUIRED = inspect.Parameter.empty  # stands for the default of a key that has none
OUR_COLUMNS = (
    "seed", "status", "seconds", "evidence", "diagnosis", "layer", "chance", "log", "stage", "step", "epoch", "fold",
    "n", "n_diverged", "could_be_best", "noise", "finalist", "examples", "versions",
)  # fmt: skip
TAKEN_NAMES = {*OUR_COLUMNS, *RUN_KEYS, "score", "study"}
MAX_LABEL = 80  # characters of an object's repr


def key_of(parameter: str) -> str:
    """The key for one of the user's parameters.

    >>> key_of("lr"), key_of("name")
    ('lr', 'params.name')
    """
    return f"params.{parameter}" if parameter in TAKEN_NAMES else parameter


def parameter_of(key: str) -> str:
    """The inverse of `key_of`."""
    return key.removeprefix("params.")


class UserParameters(Parameters):
    """The parameters of a function, an estimator or a Hydra app.

    Args:
        owner: the code's name, for messages.
        defaults: each parameter's default, or `REQUIRED`.
        takes_any_key: whether the code has `**kwargs`.
    """

    takes_objects = True

    def __init__(self, owner: str, defaults: dict[str, Any], takes_any_key: bool = False) -> None:
        self.owner = owner
        self.defaults = {key_of(parameter): default for parameter, default in defaults.items()}
        self.takes_any_key = takes_any_key
        self._labels: dict[int, tuple[str, Any]] = {}  # by an object's id. The object is kept, so its id stays its own

    def key_for(self, typed: str) -> str | None:
        key = key_of(parameter_of(typed))
        is_ours = typed in RUN_KEYS or key == "params.seed"
        return key if not is_ours and (key in self.defaults or self.takes_any_key) else None

    def canonical(self, key: str, value: Any) -> Any:
        """The command line has no tuples, so a list becomes one if the default is one."""
        return tuple(value) if type(value) is list and type(self.defaults.get(key)) is tuple else value

    def complete(self, values: Settings) -> Settings:
        settings = self.defaults | {key: self.canonical(key, value) for key, value in values.items()}
        if missing := [key for key, value in settings.items() if value is REQUIRED]:
            raise InputError(
                f"{self.owner} needs {parameter_of(missing[0])}, which has no default. Add {missing[0]}=VALUE."
            )
        return settings

    def format(self, value: Any) -> str:
        """Different values get different texts, since 1, 1.0 and "1" may mean three things to a user's code."""
        if not is_plain(value):
            return self._label(value)
        return value if isinstance(value, str) and not READS_AS_OTHER_TYPE.fullmatch(value) else as_typed(value)

    def non_default(self, settings: Settings) -> Settings:
        """The settings that differ from their defaults."""
        return {key: value for key, value in settings.items() if not _same(value, self.defaults.get(key, REQUIRED))}

    def _label(self, value: Any) -> str:
        """An object's name or repr. A second object with the same one gets "#2" after it."""
        if id(value) not in self._labels:
            label = getattr(value, "__name__", None) or " ".join(re.sub(r" at 0x\w+", "", repr(value)).split())
            label = label if len(label) <= MAX_LABEL else type(value).__name__
            n_alike = sum(known.partition(" #")[0] == label for known, _ in self._labels.values())
            self._labels[id(value)] = f"{label} #{n_alike + 1}" if n_alike else label, value
        return self._labels[id(value)][0]


def _same(value: Any, default: Any) -> bool:
    return value is default or (is_plain(value) and is_plain(default) and repr(value) == repr(default))
