"""Which figures a report gets."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from matplotlib.figure import Figure

from experiments.analysis.report import Report
from experiments.analysis.runs import numeric
from experiments.views import curves, effects, style
from experiments.views.style import Picture

Drawing = tuple[str, str, str, Figure]  # name, section, caption


def draw_all(report: Report, more: Iterable[Drawing] = ()) -> list[Picture]:
    with style.styled():
        drawings = chain(_of_runs(report), more)
        return [Picture(name, section, caption, style.png(sheet)) for name, section, caption, sheet in drawings]


def _of_runs(report: Report) -> Iterator[Drawing]:
    runs, sweep, split = report.surveyed, report.sweep, report.importance
    keys = [term for term in split.shares["term"] if term in runs.varied]
    hue, names = effects.colour_key(runs, keys), set()
    inner = [(part.runs, key, f", where {part.scope}") for part in report.conditional for key in part.own]
    for view, key, scope in [*((runs, key, "") for key in keys), *inner]:
        name = "by_" + re.sub(r"\W+", "_", key, flags=re.ASCII)[:60]
        while name.lower() in names:
            name += "_"
        names.add(name.lower())
        shown = view.in_ranges() if key in view.sampled and numeric(view.table[key]) is None else view
        marks = (
            ""
            if key in view.sampled
            else " Bars mark the mean" + (" at the best of any other settings." if view.varied[1:] else ".")
        )
        sheet = effects.by_key(shown, key, hue if hue in view.varied else key)
        yield name, "Effects", f"By {key}{scope}. Each dot is a run.{marks}", sheet
    if not keys:
        yield ("by_seed", "Effects", "Each dot is a run, and the bar is their mean.", effects.by_key(runs, None, None))
    if len(keys) > 1:
        pair = max(split.real_pairs, key=split.real_pairs.__getitem__, default=keys[:2])
        caption = f"{pair[0]} against {pair[1]}" + (
            ", each cell at its best of the other settings." if keys[2:] or runs.sampled else "."
        )
        yield (
            "heatmap",
            "Interactions and importance",
            caption,
            effects.heat_map(runs.in_ranges() if runs.sampled else runs, *pair),
        )
    if keys:
        yield (
            "importance",
            "Interactions and importance",
            f"What mattered, by {split.method}.",
            effects.importance_bars(split),
        )
    if sweep and sweep.explored:
        yield (
            "search",
            "Search",
            "The best score so far, on the seeds used for exploring.",
            effects.search_progress(runs),
        )
    if sweep and len(sweep.curves):
        caption = "The mean over seeds, in a band from the lowest to the highest."
        if len(report.summary) > curves.MOST_CURVES:
            caption += f" Only the best configurations of each {hue} are drawn."
        yield "curves", "Learning curves", caption, curves.learning_curves(report.runs, sweep.curves, hue)
