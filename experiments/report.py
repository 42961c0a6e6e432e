"""Rebuild a sweep's report, or analyse any table of runs."""

import argparse
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.storage import folder
from experiments.workflow import console
from mlpcore.errors import InputError

if TYPE_CHECKING:
    from experiments.analysis.report import Report


def main() -> None:
    parser = argparse.ArgumentParser(prog=console.usage("report"), description=__doc__)
    parser.add_argument("path", type=Path, help="a sweep's folder, or a table with a row for each run")
    parser.add_argument("--factors", metavar="a,b", help="the columns that were varied; a known export needs none")
    parser.add_argument("--metric", metavar="COLUMN", help="the column to compare")
    direction = parser.add_mutually_exclusive_group()
    direction.add_argument("--minimize", action="store_const", const=True, help="lower is better, as for a loss")
    direction.add_argument("--maximize", action="store_const", const=False, dest="minimize", help="higher is better")
    parser.add_argument(
        "--replicate", metavar="COLUMN", help="the column that pairs runs (default: any column of seeds)"
    )
    parser.add_argument(
        "--margin", type=float, metavar="X", help="a difference below this is equivalent (default: 0.005)"
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="default: the sweep's folder, or PATH_report beside a table"
    )
    parser.add_argument("--encoding", help="the table's text encoding")
    parser.add_argument(
        "--decimal", choices=("point", "comma"), help="the table's decimal mark, if it leaves that open"
    )
    arguments = parser.parse_args()
    path: Path = arguments.path
    if not path.exists():
        raise InputError(f"There is no {path}. Give a sweep's folder, or a CSV table of runs.")
    if arguments.margin is not None and not 0 <= arguments.margin < float("inf"):
        raise InputError(f"--margin {arguments.margin} is not allowed. It takes a number from 0 up.")
    told = arguments.factors or arguments.metric or arguments.replicate or arguments.minimize is not None
    own = path.is_dir() and not told
    beside = path / "report" if path.is_dir() else path.with_name(f"{path.name.partition('.')[0]}_report")
    out = arguments.out or (path if own else beside)
    folder.check_writable(out, folder.REPORT)
    if not (own and out.resolve() == path.resolve()):
        folder.check_no_sweep(out)
    report = _of_folder(path, arguments.margin) if own else _of_table(path, arguments)
    from experiments.views.terminal import show_report
    from experiments.workflow.rendering import report_files

    folder.publish(out, report_files(report), keep=folder.RECORD)
    show_report(report)
    print(f"Results: {out / 'report.html'}")


def _of_folder(path: Path, margin: float | None) -> "Report":
    from dataclasses import replace

    from experiments.storage.reading import read_sweep
    from experiments.workflow.rendering import report_on

    sweep = read_sweep(path)
    if sweep.runs is None:
        raise InputError(f"No trial in {path} has a score. Run its sweep again:\n{sweep.config['command']}")
    metric = sweep.metric if margin is None else replace(sweep.metric, margin=margin)
    return report_on(sweep, replace(sweep.runs, metric=metric))


def _of_table(path: Path, arguments: argparse.Namespace) -> "Report":
    from experiments.analysis.foreign import read_runs
    from experiments.analysis.report import of_table
    from experiments.storage.reading import read_sweep

    factors = [name.strip() for name in (arguments.factors or "").split(",") if name.strip()]
    metric, minimize = arguments.metric, arguments.minimize
    if path.is_dir():
        sweep = read_sweep(path)
        path, factors, metric = (path / "trials.csv", factors or sweep.config["factors"], metric or sweep.metric.name)
        if minimize is None and metric == sweep.metric.name:
            minimize = sweep.metric.minimize
    margin = 0.005 if arguments.margin is None else arguments.margin
    runs, notes = read_runs(
        path, factors, metric, arguments.replicate, minimize, margin, arguments.encoding, arguments.decimal
    )
    return of_table(runs, shlex.join([*console.program("report"), *sys.argv[1:]]), notes)


if __name__ == "__main__":
    console.run(main)
