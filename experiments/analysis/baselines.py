"""baselines.csv beside the winner: each baseline's scores, and the winner's lead over it on both splits."""

import io
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from experiments.analysis.comparisons import against_best, compare
from experiments.analysis.factor_levels import as_factor
from experiments.analysis.runs import Runs
from experiments.analysis.summary import summarise
from experiments.analysis.sweep_record import SweepRecord

TITLES = {"boosting": "boosted trees", "linear": "a linear model"}
WINNER = "winner"


class Baseline(NamedTuple):
    """One baseline against the winner.

    Attributes:
        name: a key of `TITLES`.
        scores: its row as summary.csv would have it.
        leads: for each column of scores that can be compared fairly, the winner's row of comparisons.csv against it.
            It also has the `winner`'s mean. The first decides.
        verdict: on the winner: better, worse, equivalent or unclear.
        is_flattered: whether only a score that the winner's epoch was picked on could be compared.
    """

    name: str
    scores: pd.Series
    leads: dict[str, dict[str, Any]]
    verdict: str
    is_flattered: bool


def baseline_trials(sweep: SweepRecord | None) -> pd.DataFrame:
    """baselines.csv. It has no rows if the sweep has no baselines."""
    content = sweep.files.get("baselines.csv") if sweep else None
    return pd.read_csv(io.BytesIO(content or b"baseline,status"))


def picked_its_epoch(sweep: SweepRecord, runs: Runs) -> bool:
    """Whether the winning network kept the epoch that did best on its validation rows, which flatters it there."""
    trial = runs.winner_runs.iloc[0]
    is_network = sweep.config["objective"]["kind"] == "mlp"
    return bool(is_network and (trial.get("keep_best") == "true" or str(trial.get("patience")).isdigit()))


def baselines_of(sweep: SweepRecord | None, runs: Runs) -> list[Baseline]:
    """The baselines that were fitted, best first."""
    trials = baseline_trials(sweep).query("status == 'ok'")
    if not sweep or trials.empty:
        return []
    winner = runs.winner_runs.assign(baseline=WINNER)
    metrics = [metric for metric in sweep.metrics if metric.name in trials and trials[metric.name].notna().all()]
    compared, is_flattered = metrics, False
    if picked_its_epoch(sweep, runs):
        if (unpicked := _at_other_folds_epoch(sweep, runs)) is not None:
            winner[runs.metric.name] = unpicked
        else:
            compared, is_flattered = metrics[-1:], len(metrics) == 1
    both = pd.concat([winner, trials], ignore_index=True)

    def runs_of(*names: str) -> Runs:
        table = both[both["baseline"].isin(names)]
        table = table.assign(baseline=as_factor(table["baseline"]))
        return Runs(table, ["baseline"], runs.metric, folds=runs.folds, validation_set=runs.validation_set)

    baselines = []
    summary = summarise(runs_of(*TITLES), sweep.metrics)
    for _, scores in summary.iterrows():
        pair, leads = replace(runs_of(WINNER, scores["baseline"]), alpha=runs.alpha / len(summary)), {}
        for metric in compared:
            if metric.name != runs.metric.name:  # every fold has the same test rows
                tested = replace(metric, margin=runs.metric.margin)
                pair = replace(pair, metric=tested, folds=None, validation_set=sweep.held_out(metric.name))
            lead = against_best(compare(pair), "baseline", WINNER).iloc[0].to_dict()
            leads[metric.name] = lead | {WINNER: winner[metric.name].mean()}
        first, last = leads[compared[0].name], leads[compared[-1].name]
        # The winner was chosen on the validation rows, so a lead there must show on the test rows too.
        if first["verdict"] == "better" and (is_flattered or runs.sign * last["diff"] <= 0):
            first["verdict"] = "unclear"
        baselines.append(Baseline(scores["baseline"], scores, leads, first["verdict"], is_flattered))
    return baselines


def _at_other_folds_epoch(sweep: SweepRecord, runs: Runs) -> pd.Series | None:
    """Each winning run's validation score at the epoch that is best on the other folds of its shuffle.

    Those folds validate on other rows, so the score is not picked. None if no run has such a fold.
    """
    winner, metric, curves = runs.winner_runs, runs.metric, sweep.curves
    if not runs.folds or metric.name not in curves:
        return None
    labels = [name for name in (*runs.factors, "stage") if name in curves]
    curves = curves[(curves[labels].astype(str) == winner[labels].iloc[0].astype(str)).all(axis=1)]
    curves = curves[curves["seed"].isin(winner["seed"][winner["status"] == "ok"])]
    by_epoch = curves.assign(epoch=curves.groupby("seed", observed=True).cumcount()).pivot(
        index="epoch", columns="seed"
    )
    if by_epoch.empty:
        return None
    scores = by_epoch[metric.name].ffill()  # a run that stopped early stays at its last score
    costs = by_epoch["val_loss"].ffill() if winner["keep_best"].iloc[0] == "true" else -metric.sign * scores
    seeds, unpicked = scores.columns.to_numpy(), {}
    for seed in seeds:
        # Another shuffle's folds share rows with this one, so they serve only a run that is alone in its shuffle.
        others = seeds[seeds % runs.folds != seed % runs.folds]
        same_shuffle = others[others // runs.folds == seed // runs.folds]
        if not len(others):
            return None
        unpicked[seed] = scores[seed].iloc[np.argmin(costs[same_shuffle if len(same_shuffle) else others].mean(axis=1))]
    return winner["seed"].map(unpicked).fillna(winner[metric.name])
