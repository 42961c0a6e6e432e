"""The entry point of `python -m experiments.report`."""

from experiments.cli.dispatch import run
from experiments.cli.report import main

if __name__ == "__main__":
    run(main)
