"""Train a configuration or a grid, and report on it."""

import os
import sys
from pathlib import Path
from typing import Any

from experiments.workflow import console

PLUGINS = Path(__file__).parent / "config" / "plugins"
TAKE_A_VALUE = ("--cfg", "-c", "--package", "-p", "--config-path", "-cp", "--config-name", "-cn", "--config-dir", "-cd",
                "--experimental-rerun")  # fmt: skip


def task(config: Any) -> float | None:
    from hydra.core.global_hydra import GlobalHydra
    from hydra.core.hydra_config import HydraConfig
    from hydra.types import RunMode
    from omegaconf import OmegaConf

    from experiments.workflow import jobs

    hydra = HydraConfig.get()
    with console.explained():  # before Hydra adds words of its own
        if hydra.mode == RunMode.MULTIRUN:  # under a stock sweeper; any other launcher has its own workers
            parallel = hydra.runtime.choices["hydra/launcher"] == "basic"
            return jobs.one_job(OmegaConf.to_container(config), parallel)
        overrides: Any = OmegaConf.to_container(hydra.overrides.task)  # as typed, with ${...} left open
        jobs.whole_sweep(GlobalHydra.instance().config_loader(), overrides)
    return None


def split(arguments: list[str]) -> tuple[list[str], list[str]]:
    """The overrides and the flags. Hydra's parser wants the overrides in one piece."""
    overrides: list[str] = []
    flags: list[str] = []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        is_flag = (
            argument.startswith("-") or before in TAKE_A_VALUE or (before in ("--info", "-i") and "=" not in argument)
        )
        (flags if is_flag else overrides).append(argument)
    return overrides, flags


def main() -> None:
    sys.path.insert(0, str(PLUGINS))  # for a checkout that is not installed
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that errors reach us, and Hydra prints no traceback
    import hydra
    from omegaconf import OmegaConf

    from experiments.config import composing
    from experiments.config.groups import check_group
    from experiments.config.manual import help_text
    from experiments.config.overrides import assignment, literal, parse
    from experiments.workflow import jobs

    jobs.typed_arguments[:] = sys.argv[1:]
    overrides, flags = split(sys.argv[1:])
    overrides = [literal(composing.adopt_study(override)) for override in overrides]
    parsed = [parse(override) for override in overrides]
    loader = composing.new_loader()
    if not any(flag.startswith(("--config-", "-cd", "-cp", "-cn")) for flag in flags):
        for override in parsed:
            if override.key_or_group in composing.groups_of(loader):
                check_group(assignment(str(override.input_line), loader), loader)
    if any(flag.startswith(("--cfg", "--info")) or flag in ("-c", "-i") for flag in flags):
        composing.show_defaults(any(override.key_or_group == "objective" for override in parsed))
    # Which keys there are depends on the objective, so the plan checks them, and Hydra takes any.
    overrides = [
        f"++{line}" if line[0] not in "+~" and not line.startswith(("hydra.", "hydra/", "recipe=", "study=")) else line
        for line in overrides
    ]
    if not flags and any(override.is_sweep_override() for override in parsed):
        flags = ["-m"]
    sys.argv[1:] = [*overrides, *flags]
    OmegaConf.register_new_resolver("manual", lambda: help_text(console.usage, console.commands()))
    try:
        hydra.main(config_path=str(composing.CONF), config_name="config", version_base="1.3")(task)()
    except composing.CONFIG_ERRORS as error:
        raise composing.explained(error) from None


if __name__ == "__main__":
    console.run(main)
