"""Time training beside the installed peers, or measure whole sweeps."""

import argparse
from collections.abc import Callable
from pathlib import Path

from experiments.benchmark.timing import Row
from experiments.storage import folder
from experiments.workflow import console
from mlpcore.errors import InputError

PARTS = ("training", "sweep", "overhead", "growth", "cluster", "search", "tables")


def main() -> None:
    parser = argparse.ArgumentParser(prog=console.usage("bench"), description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS, default="training", help="default: training")
    parser.add_argument("tables", nargs="?", type=Path, metavar="DIR", help="for tables: NAME.train.csv, NAME.test.csv")
    parser.add_argument("--rows", type=int, default=10_000, help="MNIST rows in a timed epoch (10000; at most 60000)")
    parser.add_argument("--repeats", type=int, default=3, help="turns behind a median time (3; tables takes one)")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: results/bench-PART")
    arguments = parser.parse_args()
    if not 256 <= arguments.rows <= 60_000 or arguments.repeats < 1:
        raise InputError("--rows takes 256 to 60000, and --repeats a whole number from 1 up.")
    if (arguments.part == "tables") != (arguments.tables is not None):
        raise InputError(f"The part tables, and no other, takes a folder: {parser.prog} tables DIR")
    out = arguments.out or Path("results", f"bench-{arguments.part}")
    folder.check_writable(out, ("bench.csv", "bench.png"))
    folder.check_no_sweep(out)
    import pandas as pd

    from experiments.benchmark import commands, plot, searching, tables, training
    from experiments.storage.spreadsheet import to_csv
    from experiments.views.terminal import show_table

    parts: dict[str, Callable[[int], list[Row]]] = {
        "training": lambda repeats: training.measure(arguments.rows, repeats),
        "sweep": commands.sweeps,
        "overhead": commands.overheads,
        "growth": commands.growth,
        "cluster": commands.cluster,
        "search": searching.measure,
        "tables": lambda _: tables.measure(arguments.tables),
    }
    table = pd.DataFrame(parts[arguments.part](arguments.repeats))
    table["ratio"] = table["value"] / table.groupby("work")["value"].transform("first")
    folder.publish(out, {"bench.csv": to_csv(table), "bench.png": plot.ratios(table)})
    shown = table.assign(
        work=table["work"].mask(table["work"].duplicated(), ""),
        median=table["value"].map("{:.4g} ".format) + table["unit"],
        ratio=table["ratio"].map("{:.2f} x".format),
        accuracy=table["accuracy"].map("{:.2%}".format, na_action="ignore").fillna(""),
    )[["work", "contender", "median", "ratio", "accuracy"]]
    show_table(list(shown), shown.to_numpy().tolist())
    print(f"\nResults: {out}")


if __name__ == "__main__":
    console.run(main)
