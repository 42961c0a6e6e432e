"""The entry point of `python -m experiments.clean`."""

from experiments.cli.clean import main
from experiments.cli.dispatch import run

if __name__ == "__main__":
    run(main)
