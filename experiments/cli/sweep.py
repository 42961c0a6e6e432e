"""The sweep command: --help, --version, tab completion, and otherwise a sweep under Hydra."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import takewhile
from pathlib import Path

from experiments.cli.command_names import SCRIPT, program
from experiments.core.process_tuning import is_command
from mlpcore import __version__

LARGE_DATA = 10**8  # bytes. Reading more takes longer than starting a worker, and needs the memory


def main() -> None:
    # Each branch imports only what it needs, so that the first worker starts before Hydra is loaded.
    arguments = sys.argv[1:]
    ours = set(takewhile("--".__ne__, arguments))  # what follows is the user's command
    if {"--help", "-h"} & ours:
        from experiments.cli.help_text import help_text

        print(help_text())
    elif "--version" in ours:
        print(SCRIPT, __version__)
    elif arguments[:1] == ["-sc"] and arguments[-1].startswith("query="):
        from experiments.cli.tab_completion import completions

        print(*completions(os.environ.get("COMP_LINE", "")), sep="\n")
    else:
        with _prestart_if_useful(arguments):
            from experiments.hydra.task_function import run_under_hydra

            run_under_hydra(arguments, program("sweep"))


def _prestart_if_useful(arguments: list[str]) -> AbstractContextManager[None]:
    """Start a worker for the network at once, if the command seems to want one. A wrong guess is harmless."""
    if not is_command() or any(map(_rules_out_prestart, arguments)):
        return nullcontext()
    from experiments.executors.local.prestart import prestarted_worker  # --version should not wait for these
    from experiments.objectives.mlp.trainer import KERNEL_KEYS, LOAD_DEFAULT_KERNEL, PRELOADS

    needs_other_kernel = any(argument.lstrip("+").partition("=")[0] in KERNEL_KEYS for argument in arguments)
    return prestarted_worker(PRELOADS if needs_other_kernel else (*PRELOADS, LOAD_DEFAULT_KERNEL))


def _rules_out_prestart(argument: str) -> bool:
    key, _, value = argument.lstrip("+").partition("=")
    if key == "data":
        with suppress(OSError):
            return Path(value).stat().st_size > LARGE_DATA
    is_flag = key.startswith("-") and key not in ("-m", "--multirun")
    return is_flag or key in ("objective", "scheduler", "engine") or key.startswith("hydra") or argument == "n_jobs=1"
