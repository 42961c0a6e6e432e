"""From a saved sweep to its report, and from a report to files."""

from experiments.analysis.report import Report, of_sweep
from experiments.analysis.runs import Runs
from experiments.analysis.saved import SavedSweep
from experiments.core.objective import Objective
from experiments.objectives.kinds import KINDS
from experiments.storage.folder import Files
from experiments.storage.spreadsheet import to_csv
from experiments.views.markdown import findings_markdown


def report_on(sweep: SavedSweep, runs: Runs) -> Report:
    return of_sweep(sweep, runs, KINDS[sweep.config["objective"]["kind"]].advisor())


def report_files(report: Report, figures: bool = True) -> Files:
    files = {
        "summary.csv": to_csv(report.summary),
        "comparisons.csv": to_csv(report.comparisons),
        "importance.csv": to_csv(report.importance.shares),
        "findings.md": findings_markdown(report).encode(),
    }
    if figures:
        from experiments.views.gallery import draw_all  # seaborn is slow to import
        from experiments.views.page import report_page

        kind = KINDS[report.sweep.config["objective"]["kind"]] if report.sweep else Objective
        pictures = draw_all(report, kind.figures(report))
        files |= {f"plots/{picture.name}.png": picture.png for picture in pictures}
        files["report.html"] = report_page(report, pictures, kind.tables(report), kind.terms).encode()
    return files
