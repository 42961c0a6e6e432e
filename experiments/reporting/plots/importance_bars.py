"""The bar chart of hyperparameter importance."""

from matplotlib.figure import Figure

from experiments.analysis.variance_shares import VarianceShares
from experiments.reporting.plots import style

MAX_TERMS = 9  # the smaller ones share one bar


def importance_bars(importance: VarianceShares) -> Figure:
    """Draw the share of the variance of each key, of each interaction and of noise."""
    shares = importance.shares.set_index("term")["share"]
    terms = shares.drop("noise")
    shown = {**terms.head(MAX_TERMS)}
    if len(terms) > MAX_TERMS:
        shown["all other terms"] = terms.iloc[MAX_TERMS:].sum()
    shown["noise"] = shares["noise"]
    figure, (axes,) = style.figure(height=max(2.2, 0.9 + 0.32 * len(shown)))
    colours = [style.INK if term in terms else style.GREY for term in shown]
    bars = axes.barh(range(len(shown)), list(shown.values()), 0.65, color=colours)
    labels = [f"{share:.1%}" if share or term == "noise" else "no effect shown" for term, share in shown.items()]
    axes.bar_label(bars, labels, padding=4)
    axes.set_yticks(range(len(shown)), [style.shorten(term, 32) for term in shown])
    axes.set(xlabel="share of the variance", xlim=(0, 1.15 * max(shown.values())), ylim=(len(shown) - 0.4, -0.6))
    axes.yaxis.grid(False)
    style.as_percent(axes.xaxis)
    return figure
