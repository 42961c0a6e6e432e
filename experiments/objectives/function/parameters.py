"""The keys of a user's function, read from its signature."""

import inspect

from experiments.core.run_keys import TABLE_KEYS
from experiments.objectives.user_code.parameters import UserParameters, parameter_of
from experiments.objectives.user_code.serialization import UserCode
from mlpcore.errors import InputError


class FunctionParameters(UserParameters):
    """Each parameter but `seed` is a key. `takes_seed` says whether the function has that one."""

    refused = (*TABLE_KEYS, "recipe")

    def __init__(self, code: UserCode) -> None:
        try:
            declared = list(inspect.signature(code.target).parameters.values())
        except (TypeError, ValueError):
            raise InputError(
                f"objective={code.name} is neither a Python function nor a scikit-learn estimator."
            ) from None
        positional = [one.name for one in declared if one.kind == one.POSITIONAL_ONLY and one.default is one.empty]
        if positional:
            raise InputError(
                f"{code.name} takes {positional[0]} only by position. Make it take every parameter by name."
            )
        named = {one.name: one for one in declared if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)}
        defaults = {name: one.default for name, one in named.items() if name != "seed"}
        super().__init__(code.name, defaults, takes_any_key=any(one.kind == one.VAR_KEYWORD for one in declared))
        self.takes_seed = "seed" in named
        self._integers = {name for name, one in named.items() if one.annotation in (int, "int")}

    def is_integer(self, key: str) -> bool:
        return parameter_of(key) in self._integers
