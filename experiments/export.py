"""The entry point of `python -m experiments.export`."""

from experiments.cli.dispatch import run
from experiments.cli.export import main

if __name__ == "__main__":
    run(main)
