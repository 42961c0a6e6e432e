"""Reading a folder of Lightning's CSV logs as a table with a row for each run."""

import csv
from pathlib import Path

import pandas as pd

from experiments.core.formatting import counted, listed
from experiments.data.tables.categorical import as_categories
from experiments.data.tables.reader import Sheet
from experiments.importers import column_names
from experiments.importers.export_formats import Export
from experiments.importers.hparams_file import read_hparams
from experiments.importers.lightning_folders import HPARAMS, METRICS, run_folders
from experiments.importers.log_rows import uneven_ends
from mlpcore.errors import InputError

GROUP = "folder"  # the setting that tells logs/resnet/version_0 from logs/vit/version_0


def read_logs(folder: Path) -> tuple[Sheet, Export]:
    """Each run's hyperparameters, and the last value that it logged of each score."""
    settings = {run: read_hparams(run / HPARAMS) for run in run_folders(folder)}
    notes = []
    if any(settings.values()) and (unknown := [run for run in settings if not settings[run]]):
        names = listed((str(run.relative_to(folder)) for run in unknown), 3)
        notes.append(f"left out {counted(len(unknown), 'run')} with no settings in {HPARAMS}: {names}")
        settings = {run: values for run, values in settings.items() if values}
    hparams = pd.DataFrame(list(settings.values()), range(len(settings)))
    if len({run.parent for run in settings}) > 1 and GROUP not in hparams:
        hparams[GROUP] = [(run.parent if run != folder else run).relative_to(folder).as_posix() for run in settings]
    if hparams.empty:
        raise InputError(
            f"No {HPARAMS} in {folder} holds any settings, so its runs cannot be told apart.\n"
            "Call self.save_hyperparameters() in the model, or write lines such as 'lr: 0.01' into each."
        )
    logged = pd.DataFrame([_last_values(run / METRICS) for run in settings], hparams.index)
    ends = pd.to_numeric(logged.get("epoch", pd.Series()), errors="coerce")
    notes.append(f"each run counts with the last score that it logged.{uneven_ends(ends)}".removesuffix("."))

    # A name can be in both: loss may be the kind of loss and its value, and lr may be logged as it decays.
    scores = [
        name
        for name in logged
        if not column_names.STEP.fullmatch(name) and (name not in hparams or column_names.is_score(name))
    ]
    if not scores:
        raise InputError(f"No {METRICS} in {folder} holds any scores. Train with CSVLogger, and call self.log.")
    hparams = hparams.rename(columns={name: f"hparams.{name}" for name in scores})
    cells = pd.DataFrame({name: as_categories(column) for name, column in hparams.join(logged[scores]).items()})
    export = Export("Lightning", list(hparams), sorted(scores, key=column_names.preference))
    return Sheet(str(folder), cells.set_axis(cells.index + 1), notes=notes), export


def _last_values(path: Path) -> dict[str, str]:
    """The last value in each column. A run that crashed before it logged has none."""
    last: dict[str, str] = {}
    if not path.exists():
        return last
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = csv.reader(file)
        header = next(rows, [])
        for row in filter(any, rows):
            if len(row) != len(header) or len(header) < 2:
                raise InputError(
                    f"{path}, line {rows.line_num}: {counted(len(row), 'cell')} between commas, under a header of "
                    f"{len(header)}. Correct the file, or move that run out of the folder."
                )
            values = {name: cell for name, cell in zip(header, row, strict=True) if cell}
            if any("test" in column_names.words(name) for name in values):
                values.pop("epoch", None)  # a test is logged an epoch after the training ends
            last |= values
    return last
