"""The project's Hydra configuration: its keys, its help, and composing it into plain values."""

import textwrap
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from experiments.core.options import Options
from mlpcore.errors import InputError
from mlpcore.keys import as_text
from mlpcore.spec import Spec

CONF = Path(__file__).resolve().parents[2] / "conf"
KEYS: dict[str, Field[Any]] = {declared.name: declared for declared in (*fields(Spec), *fields(Options))}
CONFIG_ERRORS = (HydraException, OmegaConfBaseException, yaml.YAMLError)

ConfigStore.instance().store("mlp_sweep_keys", {name: key.default for name, key in KEYS.items()})


def new_loader() -> ConfigLoader:
    """One that is no part of Hydra's global state."""
    return ConfigLoaderImpl(create_config_search_path(str(CONF)))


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


def compose(loader: ConfigLoader, arguments: list[str]) -> tuple[dict[str, Any], dict[str, str], str | None]:
    """The values with interpolations left open, the grid that a study asks for, and the recipe's name."""
    try:
        config = loader.load_configuration("config", arguments, RunMode.RUN, from_shell=False)
    except CONFIG_ERRORS as error:
        raise explained(error) from None
    values: Any = OmegaConf.to_container(config)
    hydra = values.pop("hydra")
    return values, hydra["sweeper"].get("params") or {}, hydra["runtime"]["choices"].get("recipe")


def resolve(values: dict[str, Any]) -> dict[str, Any]:
    if not any(isinstance(value, str) and "${" in value for value in values.values()):
        return values  # OmegaConf would take longer than some trials
    try:
        resolved: Any = OmegaConf.to_container(OmegaConf.create(values), resolve=True)
    except CONFIG_ERRORS as error:
        raise explained(error) from None
    return dict(resolved)


def explained(error: BaseException) -> InputError:
    lines = [line.strip() for line in f"{error}\n{error.__cause__ or ''}".splitlines() if line.strip()]
    return InputError("\n".join(list(dict.fromkeys(lines))[:4]))


def help_text() -> str:
    def entry(head: str, body: str) -> str:
        return textwrap.fill(body, 110, initial_indent=f"  {head:<22}", subsequent_indent=" " * 24)

    lines = []
    for title, settings in (("What a trial trains (each can be swept)", Spec), ("How it runs", Options)):
        lines.append(f"\n{title}:")
        for key in fields(settings):
            about = f"{key.metadata['about']}. Takes {key.metadata['rule'].allowed}"
            lines.append(entry(f"{key.name}={as_text(key.default)}", about))
    lines.append("\nrecipe=NAME sets several keys at once:")
    for path in sorted((CONF / "recipe").glob("*.yaml")):
        lines.append(entry(path.stem, path.read_text(encoding="utf-8").splitlines()[1].lstrip("# ")))
    lines.append("\nstudy=NAME runs a ready-made grid, and study=FILE.yaml one of your own:")
    for path in sorted((CONF / "study").glob("*.yaml")):
        lines.append(entry(path.stem, yaml.safe_load(path.read_bytes())["question"]))
    return "\n".join(lines)
