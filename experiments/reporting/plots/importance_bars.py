"""The bar charts of hyperparameter importance."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiments.analysis.key_effects import total_shares, tuned_costs
from experiments.analysis.runs import Runs
from experiments.analysis.variance_shares import VarianceShares
from experiments.findings.gap_formatting import format_gap
from experiments.reporting.plots import style

MAX_TERMS = 9  # the smaller ones share one bar


def importance_bars(importance: VarianceShares, runs: Runs) -> Figure:
    """Draw the shares of the variance and, for a grid of several keys, what each key costs once the rest are tuned."""
    shares = importance.shares.set_index("term")["share"]
    terms = shares.drop("noise")
    shown = {**terms.head(MAX_TERMS)}
    if len(terms) > MAX_TERMS:
        shown["all other terms"] = terms.iloc[MAX_TERMS:].sum()
    shown["noise"] = shares["noise"]
    costs = tuned_costs(runs) if len(runs.varied) > 1 else {}
    title = f"Which keys matter for {style.shorten(runs.metric.title, 40)}"
    figure, panels = style.figure(9.6 if costs else 6.4, max(2.4, 1.1 + 0.32 * len(shown)), 1 + bool(costs), title)

    labels = {term: f"{share:.1%}" if share or term == "noise" else "no effect shown" for term, share in shown.items()}
    for key, total in total_shares(runs, importance).items():
        if key in shown and total - shown[key] >= 0.005:
            labels[key] += f" alone, {total:.0%} in all"
    colours = [style.INK if term in terms else style.GREY for term in shown]
    _draw_bars(panels[0], shown, list(labels.values()), colours, room=1.9)
    panels[0].set_xlabel("share of the variance")
    panels[0].set_xticks([tick for tick in panels[0].get_xticks() if tick <= min(1, panels[0].get_xlim()[1])])
    style.as_percent(panels[0].xaxis)
    if costs:
        largest = sorted(costs, key=costs.__getitem__, reverse=True)[:MAX_TERMS]
        unit = 100 if runs.metric.percent else 1
        gaps = [format_gap(runs, costs[key]) for key in largest]
        _draw_bars(panels[1], {key: unit * costs[key] for key in largest}, gaps, [style.COLOURS[0]], room=1.3)
        panels[0].set_title("over the whole grid")
        panels[1].set(title="once the other keys are tuned", xlabel="what the key's worst value costs")
    return figure


def _draw_bars(axes: Axes, sizes: dict[str, float], labels: list[str], colours: list[str], room: float) -> None:
    """A labelled bar for each size. The axis is `room` times as long as the longest bar."""
    axes.bar_label(axes.barh(range(len(sizes)), list(sizes.values()), 0.65, color=colours), labels, padding=4)
    axes.set_yticks(range(len(sizes)), [style.shorten(name, 32) for name in sizes])
    axes.set(xlim=(0, room * max(sizes.values()) or 1), ylim=(len(sizes) - 0.4, -0.6))
    axes.yaxis.grid(False)
