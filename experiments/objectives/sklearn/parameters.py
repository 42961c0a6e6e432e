"""The keys of a scikit-learn estimator: its `get_params()`, and `data` and `val` as the network has them."""

from typing import Any

from experiments.core.trial import Settings
from experiments.objectives.mlp.parameters import NETWORK_KEYS
from experiments.objectives.sklearn.estimator_setup import instantiate, is_estimator
from experiments.objectives.user_code.parameters import UserParameters
from experiments.objectives.user_code.serialization import UserCode
from mlpcore import keys
from mlpcore.errors import InputError

DATA_KEYS = {name: NETWORK_KEYS[name] for name in ("data", "val")}


class EstimatorParameters(UserParameters):
    refused = ("recipe", "run.pick")

    def __init__(self, code: UserCode) -> None:
        try:
            own = instantiate(code.target).get_params()
        except TypeError as error:
            raise InputError(
                f"objective={code.name} cannot be made: {error}.\nGive an estimator, not its class."
            ) from None
        super().__init__(code.name, {name: declared.default for name, declared in DATA_KEYS.items()} | own)

    def add_keys_within(self, key: str, values: list[Any]) -> None:
        is_step = key in self.defaults or key.partition("__")[0] in self.defaults
        for step in (value for value in values if is_step and is_estimator(value) and not isinstance(value, type)):
            for name, default in step.get_params().items():
                self.defaults.setdefault(f"{key}__{name}", default)

    def canonical(self, key: str, value: Any) -> Any:
        return keys.canonical(DATA_KEYS[key], value) if key in DATA_KEYS else super().canonical(key, value)

    def complete(self, values: Settings) -> Settings:
        """An estimator has dozens of parameters, so only those that were set are kept for the tables."""
        return {key: value for key, value in super().complete(values).items() if key in values or key in DATA_KEYS}
