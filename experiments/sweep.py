"""Train a configuration or a grid, and report on it."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from experiments.cli import console
from mlpcore import __version__

PLUGINS = Path(__file__).parent / "hydra" / "plugins"
LARGE = 10**8  # bytes of data; reading more takes longer than starting a worker, and wants the memory


def main() -> None:
    arguments = sys.argv[1:]
    if {"--help", "-h"} & set(arguments):
        from experiments.cli.help_text import help_text

        print(help_text(console.usage, console.commands()))
    elif "--version" in arguments:
        print(console.SCRIPT, __version__)
    elif arguments[:1] == ["-sc"] and arguments[-1].startswith("query="):
        from experiments.cli.completion import completions

        print(*completions(os.environ.get("COMP_LINE", ""), console.commands()), sep="\n")
    else:
        if PLUGINS.is_dir():  # a checkout, which need not be installed
            sys.path.insert(0, str(PLUGINS))
        with _head_start(arguments):
            from experiments.hydra.task_function import run_under_hydra

            run_under_hydra(arguments)


def _head_start(arguments: list[str]) -> AbstractContextManager[None]:
    """Start a worker for the network at once, if the command looks as if it wants one. A wrong guess is harmless."""
    if not console.is_own_process() or any(map(_needs_no_spare, arguments)):
        return nullcontext()
    from experiments.executors.local import prestart
    from experiments.objectives.mlp.trainer import PRELOADS

    return prestart.started(PRELOADS)


def _needs_no_spare(argument: str) -> bool:
    key, _, value = argument.lstrip("+").partition("=")
    if key == "data":
        with suppress(OSError):
            return Path(value).stat().st_size > LARGE
    is_flag = key.startswith("-") and key not in ("-m", "--multirun")
    return is_flag or key in ("objective", "scheduler", "engine") or key.startswith("hydra") or argument == "n_jobs=1"


if __name__ == "__main__":
    console.run(main)
