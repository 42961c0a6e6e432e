"""The entry point of `python -m experiments.bench`."""

from experiments.cli.bench import main
from experiments.cli.dispatch import run

if __name__ == "__main__":
    run(main)
