"""Train a configuration or a grid, and report on it."""

import os
import sys
from pathlib import Path

from experiments.workflow import console
from mlpcore import __version__

PLUGINS = Path(__file__).parent / "config" / "plugins"


def main() -> None:
    arguments = sys.argv[1:]
    if {"--help", "-h"} & set(arguments):
        from experiments.config.manual import help_text

        print(help_text(console.usage, console.commands()))
    elif "--version" in arguments:
        print(console.SCRIPT, __version__)
    elif arguments[:1] == ["-sc"] and arguments[-1].startswith("query="):
        from experiments.config.completion import completions

        print(*completions(os.environ.get("COMP_LINE", ""), console.commands()), sep="\n")
    else:
        if PLUGINS.is_dir():  # a checkout, which need not be installed
            sys.path.insert(0, str(PLUGINS))
        from experiments.workflow.jobs import run_under_hydra

        run_under_hydra(arguments)


if __name__ == "__main__":
    console.run(main)
