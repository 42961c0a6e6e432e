"""From a saved sweep to its report, and from a report to files."""

from experiments.analysis.runs import Runs
from experiments.analysis.sweep_record import SweepRecord
from experiments.cli import console
from experiments.core.objective import Objective
from experiments.findings.report import Report, of_sweep
from experiments.objectives.registry import KINDS
from experiments.reporting.markdown import findings_markdown
from experiments.storage.safe_csv import to_csv
from experiments.storage.sweep_folder import Files


def report_on(sweep: SweepRecord, runs: Runs) -> Report:
    return of_sweep(sweep, runs, KINDS[sweep.config["objective"]["kind"]].advisor())


def report_files(report: Report) -> Files:
    return report_tables(report) | report_figures(report)


def report_tables(report: Report) -> Files:
    return {
        "summary.csv": to_csv(report.summary),
        "comparisons.csv": to_csv(report.comparisons),
        "importance.csv": to_csv(report.importance.shares),
        "findings.md": findings_markdown(report).encode(),
    }


def report_figures(report: Report) -> Files:
    """The plots and the page."""
    console.import_seaborn()
    from experiments.reporting.html.report_page import report_page
    from experiments.reporting.plots.report_figures import draw_all

    kind = KINDS[report.sweep.config["objective"]["kind"]] if report.sweep else Objective
    pictures = draw_all(report, kind.figures(report))
    page = report_page(report, pictures, kind.tables(report), kind.terms)
    return {f"plots/{picture.name}.png": picture.png for picture in pictures} | {"report.html": page.encode()}
