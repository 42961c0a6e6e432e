"""A figure for each group of claims."""

from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from experiments.analysis.factor_levels import as_factor
from experiments.analysis.runs import Runs
from experiments.analysis.sweep_record import SweepRecord
from experiments.core.metric import Metric
from experiments.reporting.plots import learning_curves, strip_plot, style
from experiments.reporting.plots.style import RenderedFigure


class Group(NamedTuple):
    """A picture, and the ids of the claims that it illustrates."""

    picture: RenderedFigure
    ids: list[str]


class Panel(NamedTuple):
    """A plot of one design's test accuracy against `key`, coloured by `hue`. The query `where` selects the trials."""

    title: str
    design: str
    key: str
    hue: str
    where: str = "seed >= 0"  # every trial


def draw_groups(sweeps: dict[str, SweepRecord]) -> list[Group]:
    """Draw every figure. `sweeps` has a sweep for each name in `grids.DESIGNS`."""

    def dots(*panels: Panel) -> Figure:
        figure, row = style.figure(11, 3.8, len(panels))
        for axes, panel in zip(row, panels, strict=True):
            sweep = sweeps[panel.design]
            runs = _runs(sweep.trials.query(panel.where), sweep.config["factors"])
            strip_plot.draw_by_key(axes, runs, panel.key, panel.hue)
            axes.set_title(panel.title)
        return figure

    def curves(designs: list[str], target: str) -> Figure:
        chosen = [sweeps[name] for name in designs]
        trials = pd.concat(sweep.trials.assign(**_fixed_settings(sweep)) for sweep in chosen)
        points = pd.concat(sweep.curves.assign(**_fixed_settings(sweep)) for sweep in chosen)
        runs = _runs(trials[trials["target"] == target], ["act", "lr"])
        return learning_curves.learning_curves(runs, points[points["target"] == target], "act")

    with style.styled():
        activation = dots(
            Panel("The program's tanh", "program_tanh", "tanh_grad", "tanh_grad"),
            Panel("init=alternating", "activation", "lr", "act", where="init == 'alternating'"),
            Panel("init=glorot", "activation", "lr", "act", where="init == 'glorot'"),
        )
        init = dots(
            Panel("All three schemes", "init", "init", "init_scale"),
            Panel("The two that work", "init", "init", "init_scale", where="init != 'positive'"),
        )
        width = dots(
            Panel("Width", "width", "hidden", "init"),
            Panel("With and without a hidden layer", "depth", "lr", "hidden"),
        )
        rate = dots(
            Panel("All rates", "rate", "lr", "schedule"),
            Panel("From 0.1 up", "rate", "lr", "schedule", where="lr not in ('0.004', '0.02')"),
        )
        drawn = [
            ("activation", "Sigmoid and tanh", "1a 1b 1c 1d", activation),
            ("init", "Starting weights", "1e 1f 1g", init),
            ("width", "Hidden nodes", "1h 1j", width),
            ("rate", "The learning rate", "1i 1k", rate),
            ("onehot", "Ten outputs", "2a 2b 2c 2d 2e", curves(["relu", "sigmoid", "slow_sigmoid"], "onehot")),
            ("scalar", "One output", "2f 2g", curves(["relu"], "scalar")),
        ]
        return [
            Group(RenderedFigure(f"claims_{name}", title, _caption(ids), style.png(figure)), ids.split())
            for name, title, ids, figure in drawn
        ]


def _runs(trials: pd.DataFrame, factors: list[str]) -> Runs:
    table = trials.reset_index(drop=True)
    metric = Metric("test_acc", "test accuracy", percent=True)
    return Runs(table.assign(**{factor: as_factor(table[factor]) for factor in factors}), factors, metric)


def _fixed_settings(sweep: SweepRecord) -> dict[str, str]:
    """The values of act, lr and target that this sweep holds fixed. They tell the second article's designs apart."""
    return {key: sweep.trials[key].iloc[0] for key in ("act", "lr", "target") if key not in sweep.config["factors"]}


def _caption(ids: str) -> str:
    if ids.startswith("1"):
        return "Each dot is a seed, and each bar a mean."
    return "After each epoch: the mean over seeds, in a band from the lowest to the highest."
