"""List past and running sweeps, with their winners."""

import argparse
from pathlib import Path

from experiments.cli import console


def main() -> None:
    parser = argparse.ArgumentParser(prog=console.usage("history"), description=__doc__)
    parser.add_argument("results", type=Path, nargs="?", default=Path("results"), help="the root (default: results)")
    root = parser.parse_args().results.expanduser()
    from experiments.reporting.live.pages import show_list
    from experiments.storage.sweep_list import check_root, entries

    check_root(root)
    if found := entries(root):
        show_list(found)
    else:
        print(f"There are no sweeps in {root}.")


if __name__ == "__main__":
    console.run(main)
