"""Findings on how a search spent its compute, where its model finds good values, and what max_time left out."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs
from experiments.analysis.search_summary import has_one_finalist
from experiments.analysis.sweep_record import SweepRecord
from experiments.core.formatting import counted, format_duration, format_number, listed
from experiments.findings.finding import Finding, Priority
from experiments.findings.gap_formatting import format_gap


def search_findings(sweep: SweepRecord, runs: Runs) -> Iterator[Finding]:
    """What the search tried, what it learnt from, and whether it stopped any runs. Nothing for a grid."""
    if "search" not in sweep.config or (cost := sweep.column("compute")) is None:
        return
    trials = sweep.trials
    stages = trials["stage"]
    tried = trials[~stages.isin(["earlier", "confirm"])]
    n_configurations = len(tried.drop_duplicates(["step", *_problem_keys(sweep)]))
    sentences = [
        f"The search tried {counted(n_configurations, 'configuration')}, "
        f"at the cost of {format_number(round(cost.sum(), 1))} full training runs."
    ]
    if n_earlier := int((stages == "earlier").sum()):
        sentences.append(f"It also learnt from {counted(n_earlier, 'trial')} from earlier sweeps, at no cost.")
    pruning = _pruning_sentences(sweep, cost)
    sentences += pruning
    if has_one_finalist(sweep, runs):
        seeds = counted(int(runs.counts[0]), "seed")
        sentences.append(f"The winner's score is from {seeds} that played no part in choosing it.")
    # Pruning that was asked for and could not be done must not pass in silence.
    is_unmet = sweep.config["options"]["prune"] and not (trials["status"] == "pruned").any()
    short = " ".join(pruning) if is_unmet else ""
    yield Finding("Search", " ".join(sentences), priority=Priority.NEXT if short else None, short=short)


def good_region(sweep: SweepRecord, runs: Runs, keys: Collection[str]) -> Iterator[Finding]:
    """The values of `keys` that the search's model finds nearly as good as the winner's, each by itself."""
    if (model := sweep.model) is None or not has_one_finalist(sweep, runs):
        return
    winner = runs.configurations.iloc[0]
    profiles = {
        key: lines.reset_index(drop=True)
        for key, lines in model.groupby("key", sort=False, observed=True)
        if key in keys
    }
    places = {key: np.flatnonzero(lines["value"] == winner[key]) for key, lines in profiles.items()}
    if not profiles or not all(map(len, places.values())):
        return
    at_winner = next(profiles[key].iloc[place[0]] for key, place in places.items())
    loss = max(runs.metric.margin, float(f"{at_winner['high'] - at_winner['low']:.1g}"))
    clauses = []
    for key, lines in profiles.items():
        is_good = np.asarray(runs.sign * (lines["mean"] - at_winner["mean"]) >= -loss)
        if isinstance(sweep.config["settings"][key], dict):  # a range, of which only the winner's own stretch counts
            stretches = np.cumsum(~is_good)
            first, *rest = lines["value"][is_good & (stretches == stretches[places[key][0]])]
            clauses.append(f"{key} can be {first} to {rest[-1]}" if rest else f"{key} must be {first}")
        else:
            verb = "can" if is_good.sum() > 1 else "must"
            clauses.append(f"{key} {verb} be {listed(lines['value'][is_good], word='or')}")
    yield Finding(
        "Good values",
        f"The values below should score within {format_gap(runs, loss)} of the winner"
        f"{', if you change only one' if clauses[1:] else ''}. " + " ".join(f"{clause}." for clause in clauses),
        priority=Priority.CONTEXT,
    )


def time_findings(sweep: SweepRecord) -> Iterator[Finding]:
    """What was left out when max_time ran out."""
    if not (left_out := sweep.config.get("out_of_time")):
        return
    options, trials = sweep.config["options"], sweep.trials
    text = f"Time ran out (max_time={format_duration(options['max_time'])})"
    if "stage" not in trials:
        text += f", so {counted(left_out['trials'], 'trial')} did not run."
        if n := left_out["configurations"]:
            text += f" {counted(n, 'configuration')} got no trial at all."
    elif (trials["stage"] == "confirm").any():
        text += ", so the search ended early."
    else:
        text += " before the winner could be scored on new seeds."
    yield Finding("Time", f"{text} To continue, run it again:", sweep.config["command"])


def _problem_keys(sweep: SweepRecord) -> list[str]:
    """Each of their values has a search of its own, which numbers its steps from 1."""
    return [key for key in map(sweep.config["options"].get, ("across", "compare")) if key]


def _pruning_sentences(sweep: SweepRecord, cost: pd.Series) -> list[str]:
    is_pruned, pruning = sweep.trials["status"] == "pruned", sweep.config["search"]["pruning"]
    if is_pruned.any():
        saved = f"{(1 - cost[is_pruned]).sum() / (cost.sum() + (1 - cost[is_pruned]).sum()):.0%}"
        return [f"It stopped {counted(int(is_pruned.sum()), 'run')} that lagged, which saved {saved} of the compute."]
    if pruning == "unproved":
        return ["The search stopped no run early, because early scores did not predict final ones well enough."]
    if pruning == "no steps" and sweep.config["options"]["prune"]:
        return [f"The search could stop no run early, because none reported {sweep.metric.title} before its end."]
    return []
