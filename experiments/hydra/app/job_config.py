"""Composing the config that a job of a user's app will get, and finding the app's key for the seed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from hydra.core.object_type import ObjectType
from omegaconf import OmegaConf

from experiments.core import shell
from experiments.core.plain_values import as_typed
from experiments.core.trial import Settings
from experiments.hydra.app.parameters import RUN_KEY_PREFIX
from experiments.hydra.errors import CONFIG_ERRORS, as_input_error
from experiments.hydra.launcher.hydra_launcher import Sweeper
from experiments.objectives.user_code.parameters import key_of
from mlpcore.errors import InputError, did_you_mean


class JobConfig(NamedTuple):
    """What an app's overrides compose to.

    Attributes:
        overrides: all of them but the seed's.
        values: the config, with its interpolations unresolved.
        context: what else of Hydra's the app can see: the choice in each group, and the variables that Hydra sets.
    """

    overrides: list[str]
    values: dict[str, Any]
    context: dict[str, Any]


class JobConfigComposer:
    """Composes a job's config as the launcher will.

    Attributes:
        hydra_overrides: those of Hydra's own settings, with any ${...} as it was typed.
        spellings: each key as it was typed, such as `+optim.lr`, by its name in the tables.
        deletions: the overrides such as `~key`.
        swept: the values of each key that has a list of them.
        seed_key: the app's key for the seed, or None if it has none. `find_seed_key` sets it.
    """

    def __init__(self, sweeper: Sweeper) -> None:
        self.loader = sweeper.hydra_context.config_loader
        self.config = sweeper.config
        self.hydra_overrides: Any = OmegaConf.to_container(sweeper.config.hydra.overrides.hydra)
        self.spellings: dict[str, str] = {}
        self.deletions: list[str] = []
        self.swept: dict[str, list[Any]] = {}
        self.seed_key: str | None = None
        self._seed_spelling: str | None = None

    def group_options(self, group: str) -> list[str]:
        """The files of a config group. Empty if there is no such group."""
        main = self.config.hydra.job.config_name
        return self.loader.get_group_options(group, ObjectType.CONFIG, main, list(self.hydra_overrides))

    def compose(self, settings: Settings) -> JobConfig:
        """Compose with the seed 0. The values are sorted, so that the order of typing cannot change a digest."""
        try:
            return self._compose(settings)
        except CONFIG_ERRORS as error:
            missing = re.match(r"Could not override '(.+?)'", str(error))
            advice = missing and self._advice_on_when(key_of(missing[1]), settings)
            raise InputError(advice) if advice else as_input_error(error) from None

    def _advice_on_when(self, key: str, settings: Settings) -> str | None:
        """If the key exists under other choices of a swept config group, the condition that says so."""
        groups = [name for name in self.swept if name in settings and self._is_group(name)]
        for group in groups if key in settings else ():
            having = []
            for choice in self.swept[group]:
                with suppress(*CONFIG_ERRORS):
                    self._compose(
                        {name: settings[name] for name in settings if name == key or self._is_group(name)}
                        | {group: choice}
                    )
                    having.append(choice)
            if having:
                rule = f"{key}:{{{group}:{as_typed(having if having[1:] else having[0])}}}"
                return (
                    f"{group}={settings[group]} has no {key}. Say where that key applies:\n"
                    f"add {shell.quote(f'{RUN_KEY_PREFIX}when={{{rule}}}')}, or add {rule} to the when that you have."
                )
        return None

    def _is_group(self, key: str) -> bool:
        return bool(self.group_options(self.spellings[key].lstrip("+").partition("@")[0]))

    def _compose(self, settings: Settings) -> JobConfig:
        typed = {self.spellings[key]: as_typed(value) for key, value in settings.items()}
        groups = [self.spellings[key] for key in settings if self._is_group(key)]
        values = sorted(typed.keys() - groups, key=lambda key: key.lstrip("+"))
        overrides = [*self.deletions, *(f"{key}={typed[key]}" for key in (*groups, *values))]
        config = self.loader.load_sweep_config(self.config, overrides + self.seed_overrides(0))
        plain: Any = OmegaConf.to_container(config)
        hydra = plain.pop("hydra")
        choices = sorted((group, name) for group, name in hydra["runtime"]["choices"].items() if "hydra/" not in group)
        return JobConfig(overrides, plain, {"choices": choices, "env_set": hydra["job"]["env_set"]})

    def seed_overrides(self, seed: int) -> list[str]:
        """The override that gives a job its seed, or none if the app has no key for it."""
        return [f"{self._seed_spelling}={seed}"] if self._seed_spelling else []

    def find_seed_key(self, wanted: str | None, settings: Settings, spelling: str | None) -> None:
        """Set `seed_key`, or raise an InputError if it is not clear which key is the seed.

        Args:
            wanted: the value of hydra.sweeper.seed_key.
            settings: any configuration of the sweep.
            spelling: how the user typed that key, if they gave it values.
        """
        keys = [key for key, _ in leaves(self.compose(settings).values)]
        if wanted in keys or spelling:
            self.seed_key, self._seed_spelling = wanted, spelling or wanted
            return
        likely = [key for key in keys if key.lower().endswith(("seed", "random_state"))]
        if wanted == "seed" and likely:
            raise InputError(
                f"The app's config has no key seed, but it has {', '.join(likely)}. Say which is to vary:\n"
                f"add {RUN_KEY_PREFIX}seed_key={likely[0]}, or {RUN_KEY_PREFIX}seed_key=null "
                "to seed only the global generators."
            )
        if wanted not in ("seed", None):
            raise InputError(f"{RUN_KEY_PREFIX}seed_key: the app's config has no {wanted}.{did_you_mean(wanted, keys)}")


def leaves(config: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value of a nested config, with its dotted key."""
    for name, value in config.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
