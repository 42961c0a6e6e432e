"""Choosing a report's figures, writing their captions, and rendering them as PNG files."""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from matplotlib import get_cachedir
from matplotlib.figure import Figure

from experiments.analysis.factor_levels import numeric_values
from experiments.analysis.kept_epochs import kept_epoch_rule, kept_points
from experiments.analysis.runs import Runs
from experiments.analysis.search_progress import compute_spent, pruned_at
from experiments.core.forking import parallel_map
from experiments.core.formatting import listed
from experiments.findings.importance import why_no_shares
from experiments.findings.report import Report
from experiments.reporting.axis_limits import axis_limit
from experiments.reporting.plots import forest_plot, learning_curves, strip_plot, style
from experiments.reporting.plots.font_fallback import add_fallback_fonts
from experiments.reporting.plots.front_plot import front_figure
from experiments.reporting.plots.heat_map import heat_map
from experiments.reporting.plots.importance_bars import importance_bars
from experiments.reporting.plots.paper_figures import paper_figures
from experiments.reporting.plots.search_progress import search_progress
from experiments.reporting.plots.style import RenderedFigure
from experiments.reporting.plots.titles import add_title

Drawing = tuple[str, str, str, Figure]  # a `RenderedFigure` before it is rendered: name, section, caption and figure
REDRAWN_BY_PAGE = ("by", "heatmap", "front", "search", "curves")  # as charts that it saves as SVG itself


def draw_all(report: Report, more: Iterable[Drawing] = (), plot_format: str = "png") -> list[RenderedFigure]:
    """Render the figures that every report gets, and then the objective's own, which are in `more`."""
    with style.styled():
        general = ((name, "", caption, figure) for name, caption, figure in _general_figures(report))
        pictures = parallel_map(partial(_rendered, plot_format=plot_format), [*general, *more])
    if with_missing_letters := [f"plots/{picture.name}.png" for picture in pictures if picture.has_boxes]:
        print(
            f"Some letters in {listed(with_missing_letters)} are drawn as boxes, since no installed font has them.\n"
            f"Install one, such as Noto Sans CJK, delete {get_cachedir()}, and rebuild the report.",
            file=sys.stderr,
        )
    return pictures


def _rendered(drawing: Drawing, plot_format: str) -> RenderedFigure:
    name, section, caption, figure = drawing
    add_title(figure, name, caption)
    if missing := add_fallback_fonts(figure):
        caption += f" No installed font has {style.shorten(missing, 12)}, so boxes stand in."
    png = style.png(figure)
    figure.set_layout_engine(None)  # the layout is the slow part, and it is done
    vector = b"" if plot_format == "png" else style.vector(figure, plot_format)
    is_redrawn = not section and name.partition("_")[0] in REDRAWN_BY_PAGE
    svg = b"" if is_redrawn else vector if plot_format == "svg" else style.vector(figure, "svg")
    return RenderedFigure(name, section, caption, png, vector, svg, bool(missing))


def _general_figures(report: Report) -> Iterator[tuple[str, str, Figure]]:
    """The name, the caption and the figure of each plot that does not depend on the objective."""
    runs, sweep, importance = report.subsets[0].compared.on_one_score(), report.sweep, report.importance
    if report.paper:
        yield from paper_figures(report.paper)
    if runs.diverged.all() or report.spans_problems:  # there is no score to draw, or no scale that they share
        return
    keys = [term for term in importance.shares["term"] if term in report.subsets[0].runs.varied]
    hue = strip_plot.colour_key(runs, keys)
    limit = axis_limit(runs)
    filled_in = " A run that diverged is drawn at its filled-in score." if runs.diverged.any() else ""
    if forest := forest_plot.forest_data(report):
        yield "verdicts", *forest_plot.forest_figure(forest)
    if report.runs.weighed_metrics:
        yield "front", *front_figure(report)
    is_ablation = report.paper and report.paper.design.ablate  # its own figure shows every key
    if not is_ablation:
        yield from ((name, caption + filled_in, figure) for name, caption, figure in _by_each_key(report, keys, hue))
    if len(keys) > 1 and not is_ablation:
        pair = max(importance.significant_pairs, key=importance.significant_pairs.__getitem__, default=keys[:2])
        cells = ", each cell at its best of the other settings" if len(runs.varied) > 2 or runs.sampled else ""
        limit_note = "" if limit is None else f" Scores worse than {runs.metric.format(limit)} share a colour."
        yield (
            "heatmap",
            f"{pair[0]} against {pair[1]}{cells}.{limit_note}",
            heat_map(runs, pair[0], pair[1], limit),
        )
    if keys and not report.paper and not why_no_shares(runs, importance):
        yield "importance", f"What mattered, by {importance.method}.", importance_bars(importance, runs)
    if sweep and sweep.explored:
        shown, limit_note = _clipped(sweep.explored)
        caption = f"The best score so far, during the search.{limit_note}"
        yield "search", caption, search_progress(shown, compute_spent(sweep, shown), pruned_at(sweep))
    if sweep and len(sweep.curves):
        caption = "A line is the mean over seeds, and its band runs from the lowest seed to the highest."
        n_drawn = len(learning_curves.chosen_for_curves(report.runs, hue))
        if n_drawn < len(report.summary):
            caption += f" {n_drawn} of {len(report.summary):,} configurations are drawn: the best, for each {hue}."
        if rule := kept_epoch_rule(sweep):
            caption += f" A ring marks the epoch that a run kept: the one with {rule}."
        yield "curves", caption, learning_curves.learning_curves(report.runs, sweep.curves, hue, kept_points(sweep))


def _by_each_key(report: Report, keys: list[str], hue: str | None) -> Iterator[tuple[str, str, Figure]]:
    if not keys:
        runs, limit_note = _clipped(report.surveyed)
        yield (
            "by_seed",
            f"Each dot is a run, and the bar is their mean.{limit_note}",
            strip_plot.by_key(runs, None, None),
        )
    overall, *conditional = report.subsets
    views = [(overall.compared, key, "") for key in keys]
    views += [(subset.compared, key, f", where {subset.scope}") for subset in conditional for key in subset.own]
    names = set()
    for unclipped, key, scope in views:
        name = "by_" + re.sub(r"\W+", "_", key, flags=re.ASCII)[:60]
        while name.lower() in names:  # some file systems ignore case
            name += "_"
        names.add(name.lower())
        runs, limit_note = _clipped(unclipped.on_one_score())
        caption = f"By {key}{scope}. Each dot is a run."
        if key not in runs.sampled:
            caption += " Bars mark the mean" + (" at the best of any other settings." if len(runs.varied) > 1 else ".")
        shown = runs.in_ranges() if key in runs.sampled and numeric_values(runs.table[key]) is None else runs
        figure = strip_plot.by_key(shown, key, hue if hue in runs.varied else key)
        if limit_note:  # the file is also seen without its caption
            figure.axes[0].set_title(limit_note.strip(), fontsize=9)
        yield name, caption + limit_note, figure


def _clipped(runs: Runs) -> tuple[Runs, str]:
    """The runs with any score that blew up moved to the axis limit, and a sentence for the caption that says so."""
    if (limit := axis_limit(runs)) is None:
        return runs, ""
    scores = runs.table[runs.metric.name]
    table = runs.table.assign(**{runs.metric.name: scores.mask(runs.sign * scores < runs.sign * limit, limit)})
    return replace(runs, table=table), f" Scores worse than {runs.metric.format(limit)} are drawn there."
