"""The argparse parser that each command but the sweep starts from."""

import argparse

from experiments.cli.command_names import COMMANDS, usage


def new_parser(command: str) -> argparse.ArgumentParser:
    """A parser with the command's name and description."""
    return argparse.ArgumentParser(prog=usage(command), description=COMMANDS[command])
