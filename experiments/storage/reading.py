"""A sweep's files, parsed."""

from pathlib import Path

import yaml

from experiments.analysis.saved import SavedSweep
from experiments.storage.folder import Files, read_record
from experiments.storage.migrations import FOLDER_FORMAT, upgraded_config
from experiments.storage.spreadsheet import from_csv
from mlpcore.errors import InputError

WORDS = ("diagnosis", "layer", "evidence", "log")  # columns of trials.csv that are text, besides the settings


def parse_sweep(files: Files) -> SavedSweep:
    config = yaml.safe_load(files["config.yaml"])
    if config["format"] > FOLDER_FORMAT:
        raise InputError("This sweep's folder was written by a newer release. Upgrade mlp-sweep to open it.")
    config = upgraded_config(config)
    settings = [*config["settings"], *config["factors"]]
    recorded = from_csv(files["trials.csv"], [*settings, *WORDS])
    return SavedSweep(config, recorded, from_csv(files["curves.csv"], settings), files)


def read_sweep(folder: Path) -> SavedSweep:
    """Files from disk may have been edited or cut short."""
    try:
        sweep = parse_sweep(read_record(folder))
        sweep.check()
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, yaml.YAMLError):
        raise InputError(
            f"The files in {folder} are damaged, or are not a sweep's.\n"
            "Run its sweep again to rewrite them; stored trials are not repeated."
        ) from None
    return sweep
