"""The entry point of `python -m experiments.predict`."""

from experiments.cli.dispatch import run
from experiments.cli.predict import main

if __name__ == "__main__":
    run(main)
