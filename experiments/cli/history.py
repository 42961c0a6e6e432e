"""The command `mlp-sweep history`: list past and running sweeps, with their winners."""

from pathlib import Path

from experiments.cli.argument_parser import new_parser


def main() -> None:
    parser = new_parser("history")
    parser.add_argument("results", type=Path, nargs="?", default=Path("results"), help="the root (default: results)")
    root = parser.parse_args().results.expanduser()
    # --help should not wait for these.
    from experiments.reporting.live.terminal_list import show_list
    from experiments.storage.sweep_list import check_root, list_sweeps

    check_root(root)
    if found := list_sweeps(root):
        show_list(found)
    else:
        print(f"There are no sweeps in {root}.")
