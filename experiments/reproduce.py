"""The entry point of `python -m experiments.reproduce`."""

from experiments.cli.dispatch import run
from experiments.cli.reproduce import main

if __name__ == "__main__":
    run(main)
