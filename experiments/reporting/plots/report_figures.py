"""Which figures a report gets."""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from matplotlib import get_cachedir
from matplotlib.figure import Figure

from experiments.analysis.factor_levels import numeric_values
from experiments.analysis.runs import Runs
from experiments.core.formatting import listed
from experiments.findings.importance import why_no_shares
from experiments.findings.report import Report
from experiments.reporting.axis_limits import edge_of
from experiments.reporting.plots import forest_plot, key_effects, learning_curves, style
from experiments.reporting.plots.font_fallback import borrow_letters
from experiments.reporting.plots.style import Picture

Drawing = tuple[str, str, str, Figure]  # name, section, caption


def draw_all(report: Report, more: Iterable[Drawing] = ()) -> list[Picture]:
    """The figures that every report gets, and then `more`."""
    pictures, boxed = [], []
    with style.styled():
        general = ((name, "", caption, sheet) for name, caption, sheet in _of_runs(report))
        for name, section, caption, sheet in chain(general, more):
            if missing := borrow_letters(sheet):
                caption += f" No installed font has {style.short(missing, 12)}, so boxes stand in."
                boxed.append(f"plots/{name}.png")
            pictures.append(Picture(name, section, caption, style.png(sheet)))
    if boxed:
        print(
            f"Some letters in {listed(boxed)} are drawn as boxes, since no installed font has them.\n"
            f"Install one, such as Noto Sans CJK, delete {get_cachedir()}, and rebuild the report.",
            file=sys.stderr,
        )
    return pictures


def _of_runs(report: Report) -> Iterator[tuple[str, str, Figure]]:
    runs, sweep, split = report.surveyed, report.sweep, report.importance
    keys = [term for term in split.shares["term"] if term in runs.varied]
    hue, edge = key_effects.colour_key(runs, keys), edge_of(runs)
    if forest := forest_plot.forest(report):
        yield "verdicts", *forest_plot.forest_figure(forest)
    yield from _by_each_key(report, keys, hue)
    if len(keys) > 1:
        pair = max(split.significant_pairs, key=split.significant_pairs.__getitem__, default=keys[:2])
        cells = ", each cell at its best of the other settings" if keys[2:] or runs.sampled else ""
        beyond = "" if edge is None else f" Scores worse than {runs.metric.format(edge)} share a colour."
        shown = runs.in_ranges() if runs.sampled else runs
        yield (
            "heatmap",
            f"{pair[0]} against {pair[1]}{cells}.{beyond}",
            key_effects.heat_map(shown, pair[0], pair[1], edge),
        )
    if keys and not why_no_shares(runs, split):
        yield "importance", f"What mattered, by {split.method}.", key_effects.importance_bars(split)
    if sweep and sweep.explored:
        shown, beyond = _on_scale(runs)
        caption = f"The best score so far, on the seeds used for exploring.{beyond}"
        yield "search", caption, key_effects.search_progress(shown)
    if sweep and len(sweep.curves):
        caption = "The mean over seeds, in a band from the lowest to the highest."
        if (drawn := len(learning_curves.chosen_for_curves(report.runs, hue))) < len(report.summary):
            caption += f" {drawn} of {len(report.summary):,} configurations are drawn: the best, for each {hue}."
        yield "curves", caption, learning_curves.learning_curves(report.runs, sweep.curves, hue)


def _by_each_key(report: Report, keys: list[str], hue: str | None) -> Iterator[tuple[str, str, Figure]]:
    if not keys:
        runs, beyond = _on_scale(report.surveyed)
        yield "by_seed", f"Each dot is a run, and the bar is their mean.{beyond}", key_effects.by_key(runs, None, None)
    views = [(report.surveyed, key, "") for key in keys]
    views += [(part.runs, key, f", where {part.scope}") for part in report.conditional for key in part.own]
    names = set()
    for whole, key, scope in views:
        name = "by_" + re.sub(r"\W+", "_", key, flags=re.ASCII)[:60]
        while name.lower() in names:
            name += "_"
        names.add(name.lower())
        runs, beyond = _on_scale(whole)
        caption = f"By {key}{scope}. Each dot is a run."
        if key not in runs.sampled:
            caption += " Bars mark the mean" + (" at the best of any other settings." if runs.varied[1:] else ".")
        shown = runs.in_ranges() if key in runs.sampled and numeric_values(runs.table[key]) is None else runs
        sheet = key_effects.by_key(shown, key, hue if hue in runs.varied else key)
        if beyond:  # the file is also seen without its caption
            sheet.axes[0].set_title(beyond.strip(), fontsize=9)
        yield name, caption + beyond, sheet


def _on_scale(runs: Runs) -> tuple[Runs, str]:
    """The runs with any that blew up moved to the edge, and a sentence that says so."""
    if (edge := edge_of(runs)) is None:
        return runs, ""
    scores = runs.table[runs.metric.name]
    table = runs.table.assign(**{runs.metric.name: scores.mask(runs.sign * scores < runs.sign * edge, edge)})
    return replace(runs, table=table), f" Scores worse than {runs.metric.format(edge)} are drawn there."
