"""The keys of the built-in network, which `mlpcore.spec.Spec` declares."""

from dataclasses import fields
from typing import Any

from experiments.core.parameters import Parameters
from experiments.core.run_keys import CODE_KEYS
from experiments.core.trial import Settings
from mlpcore import keys
from mlpcore.spec import DEFAULTS, Spec

NETWORK_KEYS = {declared.name: declared for declared in fields(Spec)}


class MlpParameters(Parameters):
    defaults = DEFAULTS
    refused = CODE_KEYS
    epochs_key = "epochs"

    def canonical(self, key: str, value: Any) -> Any:
        return keys.canonical(NETWORK_KEYS[key], value)

    def is_integer(self, key: str) -> bool:
        return key in ("hidden", "epochs", "batch", "patience", "train_rows")

    def complete(self, values: Settings) -> Settings:
        return vars(Spec(**values))

    def format(self, value: Any) -> str:
        return keys.as_text(value)
