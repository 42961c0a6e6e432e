"""The keys of a command: any name that is no run key."""

from typing import Any

from experiments.core.plain_values import MAX_ITEMS, is_plain
from experiments.core.run_keys import RUN_KEYS, RUN_PREFIX, TABLE_KEYS, YIELDING_KEYS, listed_name
from experiments.objectives.user_code.parameters import UserParameters, key_of, parameter_of
from mlpcore.errors import InputError


class CommandParameters(UserParameters):
    """A run key's plain name always means the run key. The program's option of that name is `params.NAME`."""

    refused = (*TABLE_KEYS, "recipe")
    takes_objects = False

    def __init__(self, name: str) -> None:
        super().__init__(name, {}, takes_any_key=True)

    def key_for(self, typed: str) -> str | None:
        name = parameter_of(typed)
        if listed_name(typed) in RUN_KEYS or typed.startswith(RUN_PREFIX) or name in ("seed", "trial_dir"):
            return None
        return f"params.{name}" if name in (*YIELDING_KEYS, "recipe") else key_of(name)

    def canonical(self, key: str, value: Any) -> Any:
        if not is_plain(value):
            raise InputError(
                f"{key} is given a {type(value).__name__}, which cannot be an argument of a command.\n"
                f"Give a number, a text, or a list of up to {MAX_ITEMS} of those."
            )
        return value
