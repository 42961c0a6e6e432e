"""A figure for each group of claims."""

from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from experiments.analysis.factor_levels import as_factor
from experiments.analysis.runs import Runs
from experiments.analysis.sweep_record import SweepRecord
from experiments.core.metric import Metric
from experiments.reporting.plots import key_effects, learning_curves, style
from experiments.reporting.plots.style import Picture


class Group(NamedTuple):
    picture: Picture
    ids: list[str]


def draw_groups(sweeps: dict[str, SweepRecord]) -> list[Group]:
    def dots(*panels: tuple[str, str, str, str, str]) -> Figure:
        sheet, row = style.figure(11, 3.8, len(panels))
        for axes, (title, design, where, key, hue) in zip(row, panels, strict=True):
            runs = _runs(sweeps[design].trials.query(where), sweeps[design].config["factors"])
            key_effects.draw_by_key(axes, runs, key, hue)
            axes.set_title(title)
        return sheet

    def course(designs: list[str], target: str) -> Figure:
        trials, points = (
            pd.concat(getattr(sweeps[name], part).assign(**_fixed(sweeps[name])) for name in designs).query(
                "target == @target", local_dict={"target": target}
            )
            for part in ("trials", "curves")
        )
        return learning_curves.learning_curves(_runs(trials, ["act", "lr"]), points, "act")

    every = "seed >= 0"
    with style.styled():
        drawn = [
            ("activation", "Sigmoid and tanh", "1a 1b 1c 1d", dots(
                ("The program's tanh", "program_tanh", every, "tanh_grad", "tanh_grad"),
                ("init=alternating", "activation", "init == 'alternating'", "lr", "act"),
                ("init=glorot", "activation", "init == 'glorot'", "lr", "act"))),
            ("init", "Starting weights", "1e 1f 1g", dots(
                ("All three schemes", "init", every, "init", "init_scale"),
                ("The two that work", "init", "init != 'positive'", "init", "init_scale"))),
            ("width", "Hidden nodes", "1h 1j", dots(
                ("Width", "width", every, "hidden", "init"),
                ("With and without a hidden layer", "depth", every, "lr", "hidden"))),
            ("rate", "The learning rate", "1i 1k", dots(
                ("All rates", "rate", every, "lr", "schedule"),
                ("From 0.1 up", "rate", "lr not in ('0.004', '0.02')", "lr", "schedule"))),
            ("onehot", "Ten outputs", "2a 2b 2c 2d 2e", course(["relu", "sigmoid", "slow_sigmoid"], "onehot")),
            ("scalar", "One output", "2f 2g", course(["relu"], "scalar")),
        ]  # fmt: skip
        return [
            Group(Picture(f"claims_{name}", title, _caption(ids), style.png(sheet)), ids.split())
            for name, title, ids, sheet in drawn
        ]


def _runs(trials: pd.DataFrame, factors: list[str]) -> Runs:
    table = trials.reset_index(drop=True)
    metric = Metric("test_acc", "test accuracy", percent=True)
    return Runs(table.assign(**{factor: as_factor(table[factor]) for factor in factors}), factors, metric)


def _fixed(sweep: SweepRecord) -> dict[str, str]:
    """The keys that tell the second article's designs apart, where this one does not sweep them."""
    return {key: sweep.trials[key].iloc[0] for key in ("act", "lr", "target") if key not in sweep.config["factors"]}


def _caption(ids: str) -> str:
    if ids.startswith("1"):
        return "Each dot is a seed, and each bar a mean."
    return "After each epoch: the mean over seeds, in a band from the lowest to the highest."
