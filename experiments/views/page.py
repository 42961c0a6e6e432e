"""HTML that needs no other file and no network."""

import base64
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from experiments.analysis.report import Report
from experiments.analysis.wording import gap
from experiments.views.ranking import Table, ranking

if TYPE_CHECKING:
    from experiments.views.style import Picture

MOST_ROWS = 2000
MOST_COMPARISONS = 300


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["inline"] = lambda png: "data:image/png;base64," + base64.b64encode(png).decode()
    return environment.get_template(template).render(**values)


def report_page(report: Report, pictures: "list[Picture]", tables: Iterable[Table] = ()) -> str:
    sections: dict[str, list[Picture]] = {}
    for picture in pictures:
        sections.setdefault(picture.section, []).append(picture)
    return render(
        "report.html",
        report=report,
        title=report.title,
        ranking=ranking(report, MOST_ROWS),
        comparisons=report.comparisons.head(MOST_COMPARISONS).astype(object).where(lambda cells: cells.notna(), None),
        gap=partial(gap, report.runs, unit=False),
        sections=sections,
        tables=tables,
    )


def notebook_fragment(report: Report, plots: dict[str, bytes]) -> str:
    return render("notebook.html", report=report, ranking=ranking(report, 12), plots=plots)
