"""The keys of a user's Hydra app: those that its command line overrides."""

from collections.abc import Iterable
from typing import Any

from experiments.core.plain_values import as_typed, is_plain
from experiments.core.run_keys import TABLE_KEYS
from experiments.core.trial import Settings
from experiments.objectives.user_code.parameters import REQUIRED, UserParameters, key_of

RUN_KEY_PREFIX = "hydra.sweeper."  # an app's run keys are typed as hydra.sweeper.seeds=5


class AppParameters(UserParameters):
    """Hydra checks the values when it composes a job's config."""

    refused = (*TABLE_KEYS, "objective", "n_jobs", "scheduler", "timeout", "run.keep_going", "run.gpus", "run.per_gpu")
    run_key_prefix = RUN_KEY_PREFIX
    keeps_interpolations = True

    def __init__(self, script: str, keys: Iterable[str]) -> None:
        super().__init__(script, dict.fromkeys(keys, REQUIRED))

    def key_for(self, typed: str) -> str | None:
        return key_of(typed) if key_of(typed) in self.defaults else None

    def complete(self, values: Settings) -> Settings:
        """A key that does not apply is left out, so it is not overridden."""
        return {key: values[key] for key in self.defaults if key in values}

    def format(self, value: Any) -> str:
        return super().format(value) if is_plain(value) else as_typed(value)  # a long list is still typed text
