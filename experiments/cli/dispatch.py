"""Starting a command: choosing it by name, setting up the process, and turning errors into exit statuses."""

import gc
import importlib
import io
import sys
from collections.abc import Callable

from experiments.cli.command_names import COMMANDS, mark_started_by_script
from experiments.core import interrupts
from experiments.core.closed_pipes import ignore_closed_pipes
from experiments.core.process_tuning import mark_as_command
from experiments.core.stderr import exit_on_error
from mlpcore.errors import InputError, did_you_mean


def run(main: Callable[[], None]) -> None:
    """Run a command's `main` as the whole of this process."""
    mark_as_command()
    ignore_closed_pipes()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a class name that the terminal cannot show must not end the command
    with exit_on_error(), interrupts.reraised():
        main()
    gc.freeze()  # so that exiting does not scan every object


def run_script() -> None:
    """`mlp-sweep NAME ARGS` runs the command of that name, and `mlp-sweep ARGS` runs a sweep."""
    mark_started_by_script()
    run(_run_named_command)


def _run_named_command() -> None:
    command = "sweep"
    if sys.argv[1:] and sys.argv[1].isidentifier():  # an override has = in it, and a flag has a dash
        command = sys.argv.pop(1)
        if command not in COMMANDS:
            raise InputError(
                f"There is no command {command}.{did_you_mean(command, COMMANDS)}\n"
                f"The commands are {', '.join(COMMANDS)}. A sweep's keys are written key=value."
            )
    importlib.import_module(f"experiments.cli.{command}").main()
