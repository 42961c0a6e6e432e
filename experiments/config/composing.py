"""Hydra's config files: the main one, recipes and studies, composed into plain values."""

from pathlib import Path
from typing import Any, NamedTuple

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from experiments.core.options import OPTION_DEFAULTS
from experiments.objectives.mlp.objective import Mlp
from mlpcore.errors import InputError

CONF = Path(__file__).resolve().parents[2] / "conf"
CONFIG_ERRORS = (HydraException, OmegaConfBaseException, yaml.YAMLError)


class Composed(NamedTuple):
    values: dict[str, Any]  # only those that a file sets, with interpolations left open
    grid: dict[str, Any]  # what a study sweeps
    recipe: str | None


def new_loader() -> ConfigLoader:
    """One that is no part of Hydra's global state."""
    return ConfigLoaderImpl(create_config_search_path(str(CONF)))


def groups_of(loader: ConfigLoader) -> list[str]:
    return [group for group in loader.list_groups("") if group not in ("hydra", "keys")]


def show_defaults(run_keys_only: bool) -> None:
    """Put them into the config, for --cfg job. A sweep needs only what the files and the overrides set."""
    defaults = OPTION_DEFAULTS if run_keys_only else Mlp.defaults | OPTION_DEFAULTS
    ConfigStore.instance().store("shown", defaults, group="keys", package="_global_")


def adopt_study(argument: str) -> str:
    """Make study=path/to/mine.yaml an option of the config group, which Hydra knows only by name."""
    key, _, value = argument.partition("=")
    path = Path(value.strip("\"'")).expanduser()
    if key != "study" or path.suffix not in (".yaml", ".yml"):
        return argument
    if not path.is_file():
        raise InputError(f"{argument}: there is no such file. Give a study's name, or its file's path.")
    try:
        ConfigStore.instance().store("own_file", OmegaConf.load(path), group="study", package="_global_")
    except (UnicodeError, *CONFIG_ERRORS) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    return "study=own_file"


def compose(loader: ConfigLoader, arguments: list[str]) -> Composed:
    """`arguments` choose config groups and set Hydra's own keys."""
    try:
        config = loader.load_configuration("config", arguments, RunMode.RUN, from_shell=False)
    except CONFIG_ERRORS as error:
        raise explained(error) from None
    values: Any = OmegaConf.to_container(config)
    hydra = values.pop("hydra")
    values |= {f"params.{name}": value for name, value in values.pop("params", {}).items()}
    return Composed(values, hydra["sweeper"].get("params") or {}, hydra["runtime"]["choices"].get("recipe"))


def resolve(values: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """Fill in each ${key}, which may name one that has only its default."""
    unresolved = [name for name, value in values.items() if isinstance(value, str | list) and "${" in str(value)]
    if not unresolved:
        return values  # OmegaConf would take longer than some trials
    try:
        config = OmegaConf.create(defaults | values, flags={"allow_objects": True})
        resolved: Any = OmegaConf.to_container(config, resolve=True)
    except CONFIG_ERRORS as error:
        raise explained(error) from None
    return values | {name: resolved[name] for name in unresolved}


def explained(error: BaseException) -> InputError:
    lines = [line.strip() for line in f"{error}\n{error.__cause__ or ''}".splitlines() if line.strip()]
    return InputError("\n".join(list(dict.fromkeys(lines))[:4]))
