"""The entry point of `python -m experiments.sweep`."""

from experiments.cli.dispatch import run
from experiments.cli.sweep import main

if __name__ == "__main__":
    run(main)
