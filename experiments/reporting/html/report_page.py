"""report.html, and the summary that a notebook shows. Neither needs another file or the network."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments.analysis.runs import Runs, names_of
from experiments.core.formatting import counted, format_duration, listed
from experiments.findings.gap_formatting import format_gap, too_wide
from experiments.findings.importance import why_no_shares
from experiments.findings.intervals import gap_text
from experiments.findings.report import Report
from experiments.reporting.html.glossary import used_terms
from experiments.reporting.html.templating import render
from experiments.reporting.paper_table import paper_table
from experiments.reporting.ranking_table import Cell, Table, baseline_table, ranking

if TYPE_CHECKING:
    from experiments.reporting.plots.forest_plot import Pair
    from experiments.reporting.plots.style import RenderedFigure

ROWS_WITHOUT_SCRIPTS = 50  # of the ranking, for a browser that runs no JavaScript
NOTEBOOK_ROWS = 12


def report_page(
    report: Report,
    pictures: "list[RenderedFigure]",
    tables: Iterable[Table] = (),
    terms: Mapping[str, str] | None = None,
    downloads: Mapping[str, bytes] | None = None,
) -> str:
    """The HTML of a finished sweep's page.

    Args:
        report: what to show.
        pictures: the figures from `draw_all`.
        tables: further tables from the objective.
        terms: the objective's definitions of its keys and diagnoses, for the glossary.
        downloads: further files to offer, by name.
    """
    # These import matplotlib, which is slow to import and which `notebook_fragment` does not need.
    from experiments.reporting.html.chart_data import chart_data
    from experiments.reporting.plots.forest_plot import forest_data

    sections: dict[str, list[RenderedFigure]] = {}
    for picture in pictures:
        sections.setdefault(picture.section, []).append(picture)
    general = sections.pop("", [])
    of_paper = (report.paper.file_name, "profiles") if report.paper else ()
    terms = dict(terms or {})
    sweep = report.sweep
    all_crashed = names_of(report.runs.all_failed[report.runs.factors])
    data = None if report.spans_problems else chart_data(report)
    forest = forest_data(report)
    page = partial(
        render,
        "report.html",
        report=report,
        title=report.title,
        paper=report.paper and paper_table(report.paper),
        paper_pictures=[picture for picture in general if picture.name in of_paper],
        downloads=downloads or {},
        ranking=None if report.spans_problems else ranking(report, ROWS_WITHOUT_SCRIPTS),
        baseline_table=baseline_table(report),
        shares_hold=report.surveyed.varied
        and not report.paper
        and not why_no_shares(report.subsets[0].runs.on_one_score(), report.importance),
        search=_search_text(sweep.config) if sweep and "stage" in sweep.trials else "",
        forest=forest,
        lead=partial(_lead_cell, report.runs),
        general=[picture for picture in general if picture.name not in of_paper],
        sections=sections,
        tables=list(tables),
        baselines=sweep and sweep.files.get("baselines.csv"),
        failures=sweep.failures if sweep else [],
        n_failed=(sweep.recorded["status"] == "failed").sum() if sweep else 0,
        all_crashed=all_crashed and listed(all_crashed, ROWS_WITHOUT_SCRIPTS),
        about_keys={key: terms[key] for factor in report.runs.factors for key in factor.split("/") if key in terms},
        data=data,
    )
    used = used_terms(report, terms, _shown_text(page(terms={}, plotly=""), data))
    return page(terms=used, plotly=data and _plotly_script())


def notebook_fragment(report: Report, plots: dict[str, bytes]) -> str:
    """The HTML that a notebook shows for a result. `plots` holds the PNG files to include."""
    table = paper_table(report.paper) if report.paper else ranking(report, NOTEBOOK_ROWS)
    return render("notebook.html", report=report, table=table, plots=plots)


def _lead_cell(runs: Runs, pair: "Pair") -> Cell:
    """A lead and its interval, with the digits that the findings give them."""
    unit = 100 if runs.metric.percent else 1  # a pair holds a percentage's differences in points
    lead, low, high = pair.diff / unit, pair.low / unit, pair.high / unit
    if too_wide(runs, low, high):
        return Cell(format_gap(runs, lead, unit=False), "(too noisy for an interval)")
    text, bracket, interval = gap_text(runs, lead, low, high).replace(" points", "").partition("(")
    return Cell(text.strip(), bracket + interval)


def _shown_text(html: str, data: dict[str, Any] | None) -> str:
    """The words of a page, and those that its scripts will add to the ranking."""
    main = re.sub("<[^>]*>", " ", html.partition("<main>")[2].partition("</main>")[0])
    columns = data["configurations"].items() if data else ()
    remarks = {cell for name, cells in columns if name.startswith("interval_") for cell in cells}
    return " ".join([main, *remarks])


def _search_text(config: dict[str, Any]) -> str:
    """A search's method and limits, for the header."""
    options = config["options"]
    limits = [f"{options['compute']:g} full training runs"] if options["compute"] else []
    if "budget" in config["overridden"] or not limits:
        limits.append(counted(options["budget"], "configuration"))
    if options["max_time"]:
        limits.append(format_duration(options["max_time"]))
    return f"search={options['search']}, with a budget of {listed(limits, word='or')}"


def _plotly_script() -> str:
    """Read plotly.js from the installed package, since importing plotly takes longer than making the page."""
    script = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    return Path(str(script)).read_text("utf-8")
