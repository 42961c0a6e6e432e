"""The command `mlp-sweep bench`: time training beside the installed peers, or measure whole sweeps."""

from collections.abc import Callable
from pathlib import Path

from experiments.benchmark.timing import Measurement
from experiments.cli.argument_parser import new_parser
from experiments.storage import folder_publishing
from mlpcore.errors import InputError

PARTS = ("training", "sweep", "overhead", "growth", "cluster", "search", "tables")


def main() -> None:
    parser = new_parser("bench")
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
    folder_publishing.check_writable(out, ("bench.csv", "bench.png"))
    folder_publishing.check_no_sweep(out)
    # These are slow to import, so --help and bad flags are dealt with first.
    import pandas as pd

    from experiments.benchmark import plot, search_quality, table_accuracy, training_speed, whole_sweeps
    from experiments.reporting.terminal import show_table
    from experiments.storage.safe_csv import to_csv

    parts: dict[str, Callable[[int], list[Measurement]]] = {
        "training": lambda repeats: training_speed.measure(arguments.rows, repeats),
        "sweep": whole_sweeps.sweeps,
        "overhead": whole_sweeps.overheads,
        "growth": whole_sweeps.growth,
        "cluster": whole_sweeps.cluster,
        "search": search_quality.measure,
        "tables": lambda _: table_accuracy.measure(arguments.tables),
    }
    table = pd.DataFrame(parts[arguments.part](arguments.repeats))
    table["ratio"] = table["value"] / table.groupby("work")["value"].transform("first")
    folder_publishing.publish(out, {"bench.csv": to_csv(table), "bench.png": plot.plot_ratios(table)})
    shown = table.assign(
        work=table["work"].mask(table["work"].duplicated(), ""),
        median=table["value"].map("{:.4g} ".format) + table["unit"],
        ratio=table["ratio"].map("{:.2f} x".format),
        accuracy=table["accuracy"].map("{:.2%}".format, na_action="ignore").fillna(""),
    )[["work", "contender", "median", "ratio", "accuracy"]]
    show_table(list(shown), shown.to_numpy().tolist())
    print(f"\nResults: {out}")
