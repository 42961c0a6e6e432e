"""layers.csv: each layer's gradient, and its dead and saturated units, during training."""

from collections.abc import Mapping

import pandas as pd

from experiments.analysis.runs import Runs, names_of
from experiments.core.trial import Result, TrialRow
from experiments.objectives.mlp.trainer import snapshots_of
from experiments.storage.folder_publishing import Files
from experiments.storage.folder_reader import REWRITE
from experiments.storage.safe_csv import from_csv, to_csv
from mlpcore.errors import InputError

FILE = "layers.csv"
NUMBERS = ["seed", "examples", "layer", "gradient", "dead", "saturated"]


def layer_files(runs: Runs, rows: list[TrialRow], results: Mapping[str, Result]) -> Files:
    """A line for each layer of each snapshot. There is no file if no ranked trial has a snapshot."""
    lines = [
        (*labels, snapshot.examples, layer, *measured)
        for place, *labels in runs.table[[*runs.factors, "seed"]].itertuples()
        for snapshot in snapshots_of(results[rows[place].trial.digest])
        for layer, measured in enumerate(zip(snapshot.gradient, snapshot.dead, snapshot.saturated, strict=True), 1)
    ]
    return {FILE: to_csv(pd.DataFrame(lines, columns=[*runs.factors, *NUMBERS]))} if lines else {}


def read_layers(runs: Runs, content: bytes) -> dict[int, pd.DataFrame]:
    """The lines of each configuration that has any, by its number in `runs`."""
    numbers = {name: index for index, name in enumerate(runs.names)}
    try:
        table = from_csv(content, runs.factors)
        configurations = pd.Series([numbers[name] for name in names_of(table[runs.factors])])
        return dict(iter(table[NUMBERS].astype(float).groupby(configurations, observed=True)))
    except (KeyError, ValueError):
        raise InputError(f"This sweep's {FILE} is damaged.\n{REWRITE}") from None
