"""A report as files."""

from experiments.analysis.report import Report
from experiments.storage.folder import Files
from experiments.storage.spreadsheet import to_csv
from experiments.views.markdown import findings_markdown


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

        pictures = draw_all(report)
        files |= {f"plots/{picture.name}.png": picture.png for picture in pictures}
        files["report.html"] = report_page(report, pictures).encode()
    return files
