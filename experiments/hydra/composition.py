"""Composing Hydra's config files (the main one, recipes and studies) into plain dicts."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_store import ConfigStore
from hydra.core.object_type import ObjectType
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from experiments.core.run_keys import RUN_KEYS, RUN_PREFIX
from experiments.hydra.errors import CONFIG_ERRORS, as_input_error
from mlpcore.errors import InputError

CONF = Path(__file__).resolve().parents[2] / "conf"
DEFAULTS_GROUP = "mlp_sweep_keys"  # every key's default, for --cfg job and for Hydra's own interpolations
OWN_STUDY = "own_file"  # the name under which Hydra is given study=FILE.yaml
WRAPPER = "mlp_sweep_main"  # a main config that joins ours and the user's
HYDRAS_OWN = ("hydra", "schema")  # the providers of the search path's first and last entries

_answers: dict[Hashable, Any] = {}


class Composed(NamedTuple):
    values: dict[str, Any]  # the keys that a file sets, with interpolations unresolved
    hydra: dict[str, Any]  # Hydra's own settings, also unresolved


@dataclass(frozen=True)
class Composer:
    """Composes config files without touching Hydra's global state.

    Attributes:
        loader: finds the files.
        main: the name of the main config file.
        overrides: of Hydra's own settings, such as hydra.searchpath.
        study_file: the content of study=FILE.yaml, if that was given.
    """

    loader: ConfigLoader
    main: str | None = "config"
    overrides: Sequence[str] = ()
    study_file: Any = field(default=None, repr=False)

    def compose(self, choices: Sequence[str]) -> Composed:
        """Compose with these choices of config groups, such as `recipe=modern`."""
        load = partial(self.loader.load_configuration, self.main, [*self.overrides, *choices], RunMode.RUN, False)
        values = self._answer(tuple(choices), lambda: OmegaConf.to_container(load()))
        hydra = values.pop("hydra")
        return Composed(flatten_prefixed(values), hydra)

    def values_of(self, choice: str, searchpath: list[str]) -> dict[str, Any]:
        """The keys that one choice, such as `recipe=modern`, sets by itself."""
        return replace(self, main=None, overrides=[f"hydra.searchpath={searchpath!r}"]).compose([f"+{choice}"]).values

    def groups(self) -> list[str]:
        return [name for name in self._listed("", ObjectType.GROUP) if name not in ("hydra", DEFAULTS_GROUP)]

    def options(self, group: str) -> list[str]:
        return self._listed(group, ObjectType.CONFIG)

    def _listed(self, group: str, kind: ObjectType) -> list[str]:
        ask = partial(self.loader.get_group_options, group, kind, self.main, list(self.overrides))
        return list(self._answer((group, kind), ask))

    def _answer(self, question: Hashable, ask: Callable[[], Any]) -> Any:
        """Hydra takes half of a small sweep's time. So answers from our own files are kept until a file changes."""
        places = [one.path for one in self.loader.get_search_path().get_path() if one.provider not in HYDRAS_OWN]
        with self._private_store():
            if places != [str(CONF)] or self.main == WRAPPER or self.overrides or self.study_file is not None:
                return ask()
            key = self.main, question, *((path, path.stat().st_mtime_ns) for path in CONF.rglob("*.yaml"))
            if key not in _answers:
                _answers[key] = ask()
            return deepcopy(_answers[key])

    @contextmanager
    def _private_store(self) -> Iterator[None]:
        """Hide the user's entries in Hydra's ConfigStore, which the whole process shares, and keep ours out of it."""
        store = ConfigStore.instance()
        shared = store.repo
        store.repo = {name: node for name, node in shared.items() if name.startswith(("hydra", "_", WRAPPER))}
        try:
            if self.study_file is not None:
                store_study(self.study_file)
            yield
        except CONFIG_ERRORS as error:
            raise as_input_error(error) from None
        finally:
            store.repo = shared


def new_loader(*folders: Path) -> ConfigLoader:
    """A config loader outside Hydra's global state. It looks in the `folders`, or by default in our `conf`."""
    first, *others = folders or [CONF]
    path = create_config_search_path(str(first))
    schema = path.get_path().pop()  # Hydra wants it last
    for folder in others:
        path.append("command-line", f"file://{folder}")
    path.get_path().append(schema)
    return ConfigLoaderImpl(path)


def read_study(value: Any) -> Any:
    """The content of a study that is given by its file's path, or None for one that is given by name."""
    path = Path(str(value)).expanduser()
    if path.suffix not in (".yaml", ".yml"):
        return None
    if not path.is_file():
        raise InputError(f"study={value}: there is no such file. Give a study's name, or its file's path.")
    return read_yaml(path)


def read_yaml(path: Path) -> DictConfig:
    """A config file, on its own."""
    try:
        content = OmegaConf.load(path)
    except (UnicodeError, *CONFIG_ERRORS) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(content, DictConfig):
        raise InputError(f"{path} is a list. Write a line key: value for each key.")
    return content


def store_study(content: Any) -> None:
    """Register a study file's content as an option of the group `study`, since Hydra takes options only by name."""
    ConfigStore.instance().store(OWN_STUDY, content, group="study", package="_global_")


def flatten_prefixed(config: dict[str, Any]) -> dict[str, Any]:
    """Hydra makes nested dicts of `params.NAME=1` and `run.NAME=1`. Our keys are the dotted names themselves."""
    flat = {key: value for key, value in config.items() if key != "params"}
    flat |= {f"params.{name}": value for name, value in config.get("params", {}).items()}
    run = config.get("run")
    if (
        isinstance(run, dict) and run and all(f"{RUN_PREFIX}{name}" in RUN_KEYS for name in run)
    ):  # else it is the user's
        flat |= {f"{RUN_PREFIX}{name}": value for name, value in flat.pop("run").items()}
    return flat
