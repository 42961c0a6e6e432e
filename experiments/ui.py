"""The entry point of `python -m experiments.ui`."""

from experiments.cli.dispatch import run
from experiments.cli.ui import main

if __name__ == "__main__":
    run(main)
