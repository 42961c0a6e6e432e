"""The command `mlp-sweep report`: report again on one sweep, on several together, or on any table of runs."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments.cli.argument_parser import new_parser
from experiments.cli.command_names import program
from experiments.core import shell
from experiments.core.run_keys import PLOT_FORMATS
from experiments.importers.lightning_folders import run_folders
from experiments.storage import folder_publishing
from mlpcore.errors import InputError

if TYPE_CHECKING:
    from experiments.findings.report import Report

ROLES = ("across", "compare", "test_metric", "ablate")  # flags that stand for the run keys of the same names


def main() -> None:
    arguments = _arguments()
    paths = list({path.resolve(): path for path in arguments.paths}.values())
    if missing := [path for path in paths if not path.exists()]:
        raise InputError(f"There is no {missing[0]}. Give a sweep's folder, or a CSV table of runs.")
    if arguments.margin is not None and not 0 <= arguments.margin < float("inf"):
        raise InputError(f"--margin {arguments.margin} is not allowed. It takes a number from 0 up.")
    path, *others = paths
    names_columns = arguments.factors or arguments.metric or arguments.replicate or arguments.minimize is not None
    is_sweep = path.is_dir() and not run_folders(path)
    if is_sweep and arguments.pruned:
        raise InputError("--pruned is for another tool's runs, and not for a sweep's folder. Leave it out.")
    is_rebuild = is_sweep and not names_columns and not others
    if arguments.pick and not (is_rebuild or others):
        raise InputError("--pick works only on a sweep's folder, without --metric or --factors. Leave it out.")
    out = arguments.out or (path if is_rebuild and not _roles(arguments) else _default_folder(paths))
    paper_files = folder_publishing.paper_files(arguments.across, arguments.compare, arguments.ablate)
    folder_publishing.check_writable(out, (*folder_publishing.REPORT, *paper_files), arguments.plot_format)
    if _roles(arguments) or not (is_rebuild and out.resolve() == path.resolve()):
        folder_publishing.check_no_sweep(out)
    if others:
        _check_mergeable(paths, arguments)

    # These are slow to import, so --help and bad flags are dealt with first.
    from experiments.reporting.terminal import show_report
    from experiments.sweeping.render_report import report_files

    report = _report(paths, arguments, is_sweep, is_rebuild)
    folder_publishing.publish(out, report_files(report, arguments.plot_format), keep=folder_publishing.RECORD)
    show_report(report, all_findings=arguments.findings == "all")
    print(f"Results: {out / 'report.html'}")


def _arguments() -> argparse.Namespace:
    parser = new_parser("report")
    parser.add_argument(
        "paths",
        type=Path,
        nargs="+",
        metavar="PATH",
        help="sweeps' folders, one table of runs, or one folder of Lightning logs",
    )
    parser.add_argument("--factors", metavar="a,b", help="the columns that were varied (default: guessed)")
    parser.add_argument("--metric", metavar="COLUMN", help="the column to compare")
    direction = parser.add_mutually_exclusive_group()
    direction.add_argument("--minimize", action="store_const", const=True, help="lower is better, as for a loss")
    direction.add_argument("--maximize", action="store_const", const=False, dest="minimize", help="higher is better")
    parser.add_argument(
        "--replicate", metavar="COLUMN", help="the column that pairs runs (default: any column of seeds)"
    )
    parser.add_argument("--across", metavar="KEY", help="the key whose values are problems, such as data sets")
    parser.add_argument("--compare", metavar="KEY", help="the key whose values are methods to tune and compare")
    parser.add_argument("--test-metric", metavar="COLUMN", help="a held-out score to report for what --metric picks")
    parser.add_argument("--ablate", action="store_true", help="give each change's effect against a baseline")
    parser.add_argument("--pick", choices=("last", "best"), help="which epoch gives each run of your code its scores")
    parser.add_argument(
        "--pruned", choices=("keep", "drop"), help="whether runs that ended early count (default: not if pruned)"
    )
    parser.add_argument(
        "--margin", type=float, metavar="X", help="a difference below this is equivalent (default: 0.005)"
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="default: the sweep's folder, A+B beside several, or PATH_report beside a table",
    )
    parser.add_argument("--findings", choices=("short", "all"), help="which are printed; findings.md always has all")
    parser.add_argument("--plot-format", choices=PLOT_FORMATS.words, help="also write each plot in this format")
    parser.add_argument("--encoding", help="the table's text encoding")
    parser.add_argument("--decimal", choices=("point", "comma"), help="the table's decimal mark, if it is ambiguous")
    return parser.parse_args()


def _roles(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in (*ROLES, "pick") if getattr(arguments, name)}


def _default_folder(paths: list[Path]) -> Path:
    """Where a report goes when it does not rebuild a sweep's own."""
    first, *others = paths
    if others:
        names = [path.resolve().name for path in paths]
        joined = "+".join(names)
        parent = first.parent if first.name == names[0] else first.resolve().parent  # "." has no name
        return parent / (joined if len(joined) <= 80 else f"{names[0][:60]}+{len(others)}_more")
    return first / "report" if first.is_dir() else first.with_name(f"{first.name.partition('.')[0]}_report")


def _check_mergeable(paths: list[Path], arguments: argparse.Namespace) -> None:
    if tables := [path for path in paths if not path.is_dir()]:
        raise InputError(
            f"{tables[0]} is a file, and only sweeps' folders can be joined. Report on one table at a time."
        )
    if logs := [path for path in paths if run_folders(path)]:
        raise InputError(f"{logs[0]} holds Lightning's logs. Give only one folder, which holds all the runs.")
    given = {"--replicate": arguments.replicate, "--encoding": arguments.encoding, "--decimal": arguments.decimal}
    given["--minimize" if arguments.minimize else "--maximize"] = arguments.minimize
    if flags := [flag for flag, value in given.items() if value is not None]:
        raise InputError(f"{flags[0]} is only for a table of runs, as sweeps record it themselves. Leave it out.")


def _report(paths: list[Path], arguments: argparse.Namespace, is_sweep: bool, is_rebuild: bool) -> "Report":
    # These are slow to import.
    from experiments.analysis.problems import Design
    from experiments.findings.import_notes import read_designed_runs
    from experiments.storage.folder_reader import read_sweep
    from experiments.sweeping.build_report import report_on_folder, report_on_folders, report_on_table

    path, *others = paths
    factors = [name.strip() for name in (arguments.factors or "").split(",") if name.strip()]
    metric, minimize, roles = arguments.metric, arguments.minimize, _roles(arguments)
    command = shell.join([*program("report"), *sys.argv[1:]])
    if others:
        return report_on_folders(paths, factors, metric, arguments.margin, command, roles)
    if is_rebuild:
        report = report_on_folder(path, arguments.margin, roles)
        return replace(report, command=command) if roles else report
    if is_sweep:  # its trials.csv is read like any table, and its config fills in what was not given
        sweep = read_sweep(path)
        path = path / "trials.csv"
        factors = factors or sweep.config["factors"]
        roles = {name: sweep.config["options"].get(name) for name in ROLES} | roles
        metric = metric or sweep.metric.name
        if minimize is None and metric == sweep.metric.name:
            minimize = sweep.metric.minimize
    margin = 0.005 if arguments.margin is None else arguments.margin
    runs, design, notes = read_designed_runs(
        Design(**roles, margin=arguments.margin),
        path,
        factors,
        metric,
        arguments.replicate,
        minimize,
        margin,
        arguments.encoding,
        arguments.decimal,
        arguments.pruned,
    )
    return report_on_table(runs, design, command, notes)
