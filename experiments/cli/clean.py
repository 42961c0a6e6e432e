"""The command `mlp-sweep clean`: delete the trials' own folders, but for those of winners and unfinished trials."""

import shutil
from pathlib import Path

from experiments.cli.argument_parser import new_parser


def main() -> None:
    parser = new_parser("clean")
    parser.add_argument("results", type=Path, help="the folder that holds trials.db")
    parser.add_argument("--dry-run", action="store_true", help="list the folders, and delete nothing")
    given = parser.parse_args()
    root = given.results.expanduser()
    # --help should not wait for these.
    from experiments.core.formatting import counted
    from experiments.core.trial_folder import PARENT, size_of, size_text
    from experiments.storage.folder_cleaning import losers_folders
    from experiments.storage.sweep_list import check_root

    check_root(root)
    losers = losers_folders(root)
    n_kept = len(list(root.glob(f"{PARENT}/*"))) - len(losers)
    amount = f"the folders of {counted(len(losers), 'trial')} ({size_text(sum(map(size_of, losers)))})"
    for folder in losers:
        if given.dry_run:
            print(folder)
        else:
            shutil.rmtree(folder)
    if given.dry_run:
        print(f"This would delete {amount}, and keep {n_kept:,}.")
    else:
        print(f"Deleted {amount}, and kept {n_kept:,}. Every score is still in the store.")
