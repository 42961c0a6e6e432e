"""Checking the sweep's command line, and rewriting it into the arguments that Hydra needs."""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra._internal.utils import get_args_parser
from hydra.core.config_store import ConfigStore

from experiments.core.plain_values import is_plain
from experiments.core.run_keys import OPTION_DEFAULTS
from experiments.hydra.composition import (
    CONF,
    DEFAULTS_GROUP,
    OWN_STUDY,
    WRAPPER,
    Composer,
    new_loader,
    read_yaml,
    store_study,
)
from experiments.hydra.config_groups import GroupSelection
from experiments.hydra.overrides import is_hydra_setting, parse, quote_text_values, quoted
from experiments.hydra.planning import named_objective
from experiments.objectives.registry import objective_for
from mlpcore.errors import InputError

ONLY_IN_MULTIRUN = ("hydra/launcher", "hydra.launcher", "hydra/sweeper", "hydra.sweep")
TAKE_A_PATH = ("--config-dir", "-cd", "--config-path", "-cp")


@dataclass(frozen=True)
class CommandLine:
    """A command line that has been checked.

    Attributes:
        overrides: what the user typed, for planning.
        argv_for_hydra: what `hydra.main` is to see instead.
        main: the name of the main config file.
        hydra_arguments: the flags and settings of Hydra that a suggested command must repeat.
        command: the words after `--`, if there is one.
    """

    overrides: list[str]
    argv_for_hydra: list[str]
    main: str
    hydra_arguments: tuple[str, ...]
    command: list[str] | None = None


def read_command_line(arguments: list[str]) -> CommandLine:
    """Check the arguments. This also fills Hydra's global ConfigStore, so only our own command may call it."""
    command = None
    if "--" in arguments:
        arguments, command = arguments[: arguments.index("--")], arguments[arguments.index("--") + 1 :]
    overrides, flags = split_flags(arguments)
    given = _parsed_flags(flags)
    overrides = [quote_text_values(override) for override in (*overrides, *given.overrides)]
    if "hydra/sweeper=mlp_sweep" in overrides:
        raise InputError("hydra/sweeper=mlp_sweep is for a Hydra app of your own. Here, leave it out.")
    own_folder = given.config_path or given.config_dir
    folders = [CONF, Path(own_folder).resolve()] if own_folder else [CONF]
    if given.config_path:  # the user's folder is searched first, but ours is still needed
        folders.reverse()
        flags += ["--config-path", str(folders[0]), "--config-dir", str(CONF)]
    main = _main_config(given.config_name or "config", folders)
    selection = GroupSelection(Composer(new_loader(*folders), main), overrides)
    # Composing is slow, and the main file and the recipes set neither `objective` nor `results`.
    from_files = selection.compose({}).values if _uses_other_files(selection) else {}
    named, is_shown = named_objective(selection, from_files), given.cfg or given.info
    # A command has no defaults, and a user's code is imported for its own only if they are shown.
    _store_defaults(objective_for(named).parameters.defaults if command is None and (is_shown or not named) else {})
    if selection.composer.study_file is not None:
        store_study(selection.composer.study_file)

    for_hydra = [_for_hydra(override, selection) for override in overrides]
    for_hydra += _expanded_results(selection, from_files)
    if not any(_modes(given)) and any(map(_needs_multirun, overrides)):
        flags.append("--multirun")
    hydra_arguments = [f"--config-dir={own_folder}"] if own_folder else []
    return CommandLine(
        overrides,
        [*for_hydra, *flags, "--config-name", main],
        main,
        (*hydra_arguments, *hydra_setup_overrides(overrides)),
        command,
    )


def split_flags(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Separate the overrides from the flags, since Hydra's parser allows no flag between two overrides."""
    overrides: list[str] = []
    flags: list[str] = []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        is_flag = argument.startswith("-") or before in TAKE_A_PATH or not ("=" in argument or argument.startswith("~"))
        (flags if is_flag else overrides).append(argument)
    return overrides, flags


def hydra_setup_overrides(overrides: list[str]) -> list[str]:
    """The overrides that configure Hydra itself, other than its sweeper."""
    return [one for one in overrides if is_hydra_setting(one) and not one.lstrip("+~").startswith("hydra.sweeper.")]


def _parsed_flags(flags: list[str]) -> argparse.Namespace:
    given, unknown = get_args_parser().parse_known_args(flags)
    if unknown:
        raise InputError(f"There is no flag {unknown[0]}. A key is written key=value, and --help lists the keys.")
    if sum(map(bool, _modes(given))) > 1:
        raise InputError("Give only one of --run, --multirun, --cfg and --info.")
    if given.resolve and not (given.cfg or given.help):
        raise InputError("--resolve goes with --cfg job.")
    if getattr(given, "experimental_rerun", None):
        raise InputError("--experimental-rerun is not supported. Run the same command again: it resumes.")
    if given.config_path and given.config_dir:
        raise InputError("Give either --config-path or --config-dir. hydra.searchpath adds further folders.")
    for folder in filter(None, (given.config_path, given.config_dir)):
        if not Path(folder).is_dir():
            raise InputError(f"There is no folder of config files at {folder}.")
    return given


def _modes(given: argparse.Namespace) -> tuple[object, ...]:
    return given.run, given.multirun, given.cfg, given.info


def _main_config(name: str, folders: list[Path]) -> str:
    """The main config to give Hydra. If the user's file does not include ours, this stores one that joins the two."""
    name = name.removesuffix(".yaml")
    if not (found := [path for folder in folders if (path := folder / f"{name}.yaml").is_file()]):
        raise InputError(f"There is no config file {name}.yaml. Name its folder with --config-dir.")
    if found[0].parent == CONF:
        return name
    theirs, ours = read_yaml(found[0]), read_yaml(CONF / "config.yaml")
    if any(entry in ("config", "/config") for entry in theirs.get("defaults", ())):
        return name
    if "searchpath" in theirs.get("hydra", ()):  # Hydra reads it only from the main file
        ours.hydra.searchpath = theirs.hydra.pop("searchpath")
    ours.defaults.insert(ours.defaults.index({"study": None}) + 1, f"{WRAPPER}_own")
    ConfigStore.instance().store(f"{WRAPPER}_own", theirs)
    ConfigStore.instance().store(WRAPPER, ours)
    return WRAPPER


def _store_defaults(defaults: dict[str, Any]) -> None:
    """Give Hydra the objective's defaults, and those of the run keys."""
    plain = {name: value for name, value in (defaults | OPTION_DEFAULTS).items() if is_plain(value) and "." not in name}
    plain = json.loads(json.dumps(plain))  # tuples become lists, since OmegaConf 2.4 lets only a tuple replace a tuple
    ConfigStore.instance().store("all", plain, group=DEFAULTS_GROUP, package="_global_")


def _expanded_results(selection: GroupSelection, from_files: dict[str, Any]) -> list[str]:
    """An override with the ~ in `results` expanded, if it has one. Hydra would make a folder named ~ for its jobs."""
    typed = selection.assignments.get("results")
    results = typed.value if typed else from_files.get("results")
    is_in_home = isinstance(results, str) and results.startswith("~")
    return [f"++results={quoted(str(Path(str(results)).expanduser()))}"] if is_in_home else []


def _uses_other_files(selection: GroupSelection) -> bool:
    """Whether any config file is chosen besides our main one and a recipe."""
    chosen_groups = selection.assignments.keys() & set(selection.groups)
    return selection.composer.main != "config" or bool(chosen_groups - {"recipe"})


def _for_hydra(override: str, selection: GroupSelection) -> str:
    """Prefix ++, so that Hydra accepts any key. The valid ones depend on the objective, so planning checks them."""
    name = parse(override).key_or_group
    if name == "study" and selection.composer.study_file is not None:
        return f"study={OWN_STUDY}"
    if name in selection.groups and selection.assignments[name].value is None:
        return f"~{name}"
    if is_hydra_setting(override) or name in selection.groups or override.startswith("~"):
        return override
    return f"++{override.lstrip('+')}"


def _needs_multirun(override: str) -> bool:
    return override.lstrip("+").startswith(ONLY_IN_MULTIRUN) or parse(override).is_sweep_override()
