"""A report as files: its CSV tables, findings.md, the plots and report.html."""

import importlib

from experiments.analysis.summary import with_all_failed
from experiments.findings.report import Report
from experiments.objectives.registry import reporter_for
from experiments.objectives.reporter import Reporter
from experiments.reporting.latex import latex_table
from experiments.reporting.markdown import findings_markdown
from experiments.reporting.paper_table import paper_table
from experiments.reporting.plots.seaborn_import import import_seaborn
from experiments.storage.folder_publishing import Files
from experiments.storage.safe_csv import to_csv


def report_files(report: Report, plot_format: str | None = None) -> Files:
    return table_files(report) | figure_files(report, plot_format)


def table_files(report: Report) -> Files:
    summary = with_all_failed(report.summary, report.runs)
    return _paper_files(report) | {
        "summary.csv": to_csv(report.sweep.with_empty_cells(summary) if report.sweep else summary),
        "comparisons.csv": to_csv(report.comparisons),
        "importance.csv": to_csv(report.importance.shares),
        "findings.md": findings_markdown(report).encode(),
    }


def _paper_files(report: Report) -> Files:
    if not (paper := report.paper):
        return {}
    latex = latex_table(paper_table(paper), paper.file_name)
    table = report.sweep.with_empty_cells(paper.table) if report.sweep else paper.table
    return {f"{paper.file_name}.csv": to_csv(table), f"{paper.file_name}.tex": latex.encode()}


def import_plotting() -> None:
    """The plotting libraries are slow to import, and report=false never needs them."""
    import_seaborn()
    for module in ("plots.report_figures", "html.report_page", "html.chart_data"):
        importlib.import_module(f"experiments.reporting.{module}")


def figure_files(report: Report, plot_format: str | None = None) -> Files:
    """The plots and the page. Each plot is a PNG, and also in `plot_format`, which by default is the sweep's own."""
    plot_format = plot_format or (report.sweep.config["options"]["plot_format"] if report.sweep else "png")
    import_plotting()
    from experiments.reporting.html.report_page import report_page
    from experiments.reporting.plots.report_figures import draw_all

    reporter = Reporter()
    if report.sweep and not report.spans_problems:  # an objective's figures are of one winner
        reporter = reporter_for(report.sweep.config["objective"]["kind"])
    pictures = draw_all(report, reporter.figures(report), plot_format)
    vectors = {f"plots/{picture.name}.{plot_format}": picture.vector for picture in pictures if picture.vector}
    page = report_page(report, pictures, reporter.tables(report), reporter.glossary, _paper_files(report))
    return {f"plots/{picture.name}.png": picture.png for picture in pictures} | vectors | {"report.html": page.encode()}
