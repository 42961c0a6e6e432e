"""The entry point of `python -m experiments.history`."""

from experiments.cli.dispatch import run
from experiments.cli.history import main

if __name__ == "__main__":
    run(main)
