"""The command `mlp-sweep bench`: measure training, whole sweeps and searches beside the installed peers."""

from collections.abc import Callable
from pathlib import Path

from experiments.benchmark.timing import Measurement
from experiments.cli.argument_parser import new_parser
from experiments.core.stderr import print_note
from experiments.storage import folder_publishing
from mlpcore.errors import InputError, require_extra

PARTS = ("training", "sweep", "overhead", "growth", "cluster", "search", "bayes", "curves", "tables")
TAKE_A_FOLDER = ("curves", "tables")
REPEATS = {"curves": 20, "search": 10, "bayes": 5, "growth": 1}  # by default. The other parts have three
ROWS = 10_000


def main() -> None:
    parser = new_parser("bench")
    parser.add_argument("part", nargs="?", choices=PARTS, default="training", help="default: training")
    parser.add_argument("folder", nargs="?", type=Path, metavar="DIR", help="the data of the parts curves and tables")
    parser.add_argument("--rows", type=int, default=ROWS, help="MNIST rows in a timed epoch (10000; at most 60000)")
    parser.add_argument(
        "--repeats", type=int, help="repeats for each figure (3; curves 20, search 10, bayes 5, growth 1)"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: results/bench-PART")
    parser.add_argument("--yardstick", type=Path, metavar="FILE.c", help="a C program to time beside per-example SGD")
    arguments = parser.parse_args()
    repeats = REPEATS.get(arguments.part, 3) if arguments.repeats is None else arguments.repeats
    if not 256 <= arguments.rows <= 60_000 or repeats < 1:
        raise InputError("--rows takes 256 to 60000, and --repeats a whole number from 1 up.")
    if (arguments.part in TAKE_A_FOLDER) != (arguments.folder is not None):
        raise InputError(f"The parts curves and tables, and no others, take a folder: {parser.prog} tables DIR")
    if arguments.yardstick and arguments.part != "training":
        raise InputError(f"--yardstick belongs to the part training, not {arguments.part}. Leave one of them out.")
    if arguments.rows != ROWS and arguments.part != "training":
        print_note(f"--rows belongs to the part training. It has no effect on {arguments.part}.")
    if arguments.part in ("search", "bayes", "curves"):
        require_extra("optuna", "search", "This benchmark")
    out = arguments.out or Path("results", f"bench-{arguments.part}")
    folder_publishing.check_writable(out, ("bench.csv", "bench.png"))
    folder_publishing.check_no_sweep(out)
    # These are slow to import, so --help and bad flags are dealt with first.
    import pandas as pd

    from experiments.benchmark import (
        bayes_checks,
        plot,
        recorded_curves,
        search_quality,
        second_sweep,
        table_accuracy,
        training_speed,
        whole_sweeps,
    )
    from experiments.reporting.terminal import show_table
    from experiments.storage.safe_csv import to_csv

    parts: dict[str, Callable[[int], list[Measurement]]] = {
        "training": lambda repeats: training_speed.measure(arguments.rows, repeats, arguments.yardstick),
        "sweep": lambda repeats: whole_sweeps.sweeps(repeats) + second_sweep.measure(repeats),
        "overhead": whole_sweeps.overheads,
        "growth": whole_sweeps.growth,
        "cluster": whole_sweeps.cluster,
        "search": search_quality.measure,
        "bayes": bayes_checks.measure,
        "curves": lambda repeats: recorded_curves.measure(arguments.folder, repeats),
        "tables": lambda repeats: table_accuracy.measure(arguments.folder, repeats),
    }
    table = pd.DataFrame(parts[arguments.part](repeats))
    table.insert(5, "ratio", table["value"] / table.groupby("work", observed=True)["value"].transform("first"))
    picture = plot.plot_searches(table) if arguments.part == "curves" else plot.plot_ratios(table)
    folder_publishing.publish(out, {"bench.csv": to_csv(table), "bench.png": picture})
    if arguments.part in ("curves", "bayes"):  # a regret or a bias may be zero, so a ratio of two says nothing
        table["ratio"] = None
    shown = table.assign(
        work=table["work"].mask(table["work"] == table["work"].shift(), ""),
        value=table["value"].map("{:.4g} ".format) + table["unit"],
        error=table["error"].map("± {:.2g}".format, na_action="ignore"),
        ratio=table["ratio"].map(lambda ratio: f"{ratio:.{3 if ratio < 0.2 else 2}f} x", na_action="ignore"),
        accuracy=table["accuracy"].map("{:.2%}".format, na_action="ignore"),
    )[["work", "contender", "value", "error", "ratio", "accuracy"]].dropna(axis=1, how="all")
    show_table(list(shown), shown.fillna("").to_numpy().tolist())
    print(f"\nResults: {out}")
